"""What a request is searched by. The embedding model reads only the start of a text, so a long one goes in parts."""

from hotwash.host_text import is_bare_reply, typed_text
from hotwash.redaction import both_ends
from workers.judgement.pasted import own_paragraphs

MAX_QUERY_LENGTH = 10_000
_PART_LENGTH, _MAX_PARTS = 600, 4


def masked_query(text: str) -> str:
    """Mask a query and cut it to length, keeping both of its ends."""
    return both_ends(text, MAX_QUERY_LENGTH)


def query_parts(query: str) -> list[str]:
    """Return the texts to search by: the whole query, and of a long one its writer's own opening and closing words.

    A bare "yes" has none.
    """
    query = typed_text(query)
    if is_bare_reply(query):
        return []
    own = " ".join(own_paragraphs(query)) if "\n" in query else query
    pieces = [own[:_PART_LENGTH], own[-_PART_LENGTH:]]
    if len(own) > _PART_LENGTH:
        pieces.append(own.rstrip(".?! ").rpartition(". ")[2][-_PART_LENGTH:])
    return list(dict.fromkeys([query, *(it for it in pieces if not is_bare_reply(it))]))[:_MAX_PARTS]
