"""Read a Markdown note with front matter as one lesson: its guidance, not the story that it opens with."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, get_args

import yaml
from pydantic import TypeAdapter, ValidationError

from hotwash.errors import HotwashError
from hotwash.fields import DEFAULT_CATEGORY, MAX_NAME_LENGTH, Category, fold
from workers.lessons.files.instructions import Piece, pieces_of
from workers.lessons.files.items import Contents, Item, ItemStatus, Remark
from workers.lessons.files.labels import is_rule, is_sign, undecorated
from workers.lessons.files.records import as_occasion, status_meant

_FRONT_MATTER = re.compile(
    r"(?s)\s*---[ \t]*\n(\s*(?:#[^\n]*\n\s*)*[\w\"'][^\n:]*:.*?\n|\s*)(?:---|\.\.\.)[ \t]*(?:\n|$)"
)
_OPENS_AS_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n\s*[\w-]+:")
_MAX_FRONT_MATTER_LENGTH, _ENOUGH = 20_000, 1200
_GUIDANCE = re.compile(
    r"(?i)^\W*(?:the |key |our )?(?:guidance|lessons?|rules?|takeaways?|recommendations?|advice|tl;dr)\b"
)
_REMEDY = re.compile(
    r"(?i)^\W*(?:the |our )?(?:solution|fix|resolution|decision|workaround|prevention"
    r"|how to|what to do|next time|do\b|always|never)"
)
_STORY = re.compile(
    r"(?i)\W*(?:the )?(?:context|background|problem|symptoms?|what happened|timeline|investigation|root cause|why\b"
    r"|what (?:did(?:n.t| not) work|we tried)|failed|attempts?|alternatives?|related|references|see also|examples?)"
)
_MISLEADS = re.compile(r"(?i)\W*(?:what (?:did(?:n.t| not) work|we tried)|failed|attempts?|alternatives?|rejected)")
_OCCASION = re.compile(r"(?i)^\W*(?:when to (?:apply|use)|applies when|triggers?)\b")
_CATEGORY: TypeAdapter[str] = TypeAdapter(Category)


class Split(NamedTuple):
    """A Markdown file's front matter, by folded names, and the rest of it."""

    fields: dict[str, Any] | None
    body: str
    first_line: int


def split_front_matter(text: str) -> Split:
    """Take the front matter off a text, or raise a `HotwashError` that says what is wrong with it."""
    if not (found := _FRONT_MATTER.match(text[:_MAX_FRONT_MATTER_LENGTH])):
        if _OPENS_AS_FRONT_MATTER.match(text[:_MAX_FRONT_MATTER_LENGTH]):
            raise HotwashError(f"its front matter has no closing --- within {_MAX_FRONT_MATTER_LENGTH:,} characters")
        return Split(None, text, 1)
    try:
        # Every value stays text, so that `title: No` and `id: 010` are what they look like.
        fields = yaml.load(found[1], Loader=yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        mark, before = getattr(error, "problem_mark", None), text.count("\n", 0, found.start(1))
        where = f" at line {before + mark.line + 1}" if mark else ""
        raise HotwashError(f"its front matter is not valid YAML{where}; put quotes around a value with ': '") from None
    if not isinstance(fields, dict):
        raise HotwashError("its front matter is not a list of `name: value` lines")
    return Split({fold(name): it for name, it in fields.items()}, text[found.end() :], found[0].count("\n") + 1)


def field_of(fields: Mapping[str, Any], *names: str) -> str | None:
    """Return the first of these fields that holds a text or a list of texts, as one text."""
    values = (as_occasion(fields.get(fold(name))) for name in names)
    return next((it.strip() for it in values if isinstance(it, str) and it.strip() not in ("", "null", "~")), None)


def read_note(note: Split) -> Contents:
    """Return a note's one lesson, or the reason why it has none."""
    fields, pieces = note.fields or {}, pieces_of(note.body, first_line=note.first_line, is_note=True)
    title = field_of(fields, "title", "name") or next((it.headings[0] for it in pieces if it.headings), None)
    summary = field_of(fields, "description", "summary")
    text = field_of(fields, "rule", "guidance", "lesson") or _guidance(pieces, title) or summary
    text = text or (title if title and is_rule(title) else None)
    if not text:
        return Contents(skipped=[Remark(1, "it gives no guidance: no rule, and no section such as Guidance or Fix")])
    stated = field_of(fields, "when_to_use", "applies_when", "when", "trigger", "trigger_condition")
    stated = stated or "; ".join(it.text for it in _in_section(pieces, _OCCASION))
    about = [title, summary if summary != text else None, field_of(fields, "symptoms")]
    item = Item(
        text=text,
        when_to_use=stated or ". ".join(it.rstrip(".") for it in about if it) or None,
        title=title,
        old_id=field_of(fields, "id"),
        category=_category(field_of(fields, "category")),
        tags=[it.strip()[:MAX_NAME_LENGTH] for it in re.split("[;,]", field_of(fields, "tags") or "") if it.strip()],
    )
    status = field_of(fields, "status") or "active"
    # A note's status is as often that of its incident, such as "resolved".
    meant = status_meant(status.split()[0])
    item.status = next((it for it in get_args(ItemStatus) if it == meant), "active")
    return Contents([item], is_note=True)


def _category(name: str | None) -> str:
    try:
        return _CATEGORY.validate_python(name or DEFAULT_CATEGORY)
    except ValidationError:
        raise HotwashError(f"its category must be one line of at most {MAX_NAME_LENGTH} characters") from None


def _in_section(pieces: Sequence[Piece], named: re.Pattern[str], title: str | None = None) -> list[Piece]:
    return [it for it in pieces if any(named.match(one) for one in it.headings if one != title)]


def _guidance(pieces: Sequence[Piece], title: str | None) -> str:
    """Return the section that says what to do, or else the note's rules, in whole pieces."""
    pieces = [it for it in pieces if not any(_MISLEADS.match(one) for one in (it.text, *it.headings) if one != title)]
    outside = [
        it for it in pieces if not any(_STORY.match(one) or _OCCASION.match(one) for one in it.headings if one != title)
    ]
    labelled = [it for it in pieces if ":" in it.text[:30] and (_GUIDANCE.match(it.text) or _REMEDY.match(it.text))]
    chosen = (
        _in_section(outside, _GUIDANCE, title)
        or _in_section(outside, _REMEDY, title)
        or [it for it in outside if it in labelled or (it.is_rule and not _STORY.match(it.text))]
        or labelled
    )
    texts: list[str] = []
    for piece in chosen:
        if sum(map(len, texts)) < _ENOUGH:
            # Within the guidance, a subheading is often the advice itself.
            heading = undecorated(piece.headings[-1]) if len(piece.headings) > 1 else ""
            is_news = is_rule(heading) and not is_sign(heading) and heading not in "\n".join([*texts, piece.text])
            texts.append(f"{heading}: {piece.text}" if is_news else piece.text)
    return "\n".join(texts)
