"""Words as recall and the duplicate check see them."""

import hashlib
import re
import unicodedata
from functools import lru_cache

from hotwash.first_masking import MASK
from workers.judgement import scripts
from workers.judgement.language import is_english
from workers.judgement.small_words import ALSO_ENGLISH, OTHER_LANGUAGES, word_set

STOP_WORDS = word_set(
    """a about after again all also am an and any are as at be because been before being both but by can could did do
    does doing done each for from had has have having he her here him his how i if in into is it its itself just me
    more most my no nor not now of off on once only or other our out over own s same she should so some such t than
    that the their them then there these they this those through to too under until up us very was we were what when
    where which while who whom why will with would you your"""
)

# A run of each of these is a token, as they put no space between words, or none after a word in Latin letters.
_RUNS = (scripts.HAN, scripts.HIRAGANA, scripts.KATAKANA, scripts.HANGUL, scripts.SOUTH_EAST_ASIAN)
_WORD = rf"(?:[^\W{''.join(_RUNS)}]+|[{scripts.MARKS}])++"
_TOKEN = re.compile("|".join([rf"{_WORD}(?:(?:[.-]|::){_WORD})*+", *(f"[{it}]+" for it in _RUNS)]))
_PART = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")
_JOINT = re.compile(r"[\d_.:-]")
_IDENTIFIER = re.compile(
    r"""(?=.*[A-Za-z])(?=.*\d)(?!\d+[A-Za-z]{1,3}$).{4,}  # ORA-00942 and E0277, but not 10am
      | \w+_\w.* | \w{2,}(?:\.|::)\w{2,}.*                # max_retries, asyncio.gather
      | .*[a-z]{2}[A-Z][a-z]+[A-Z].* | \w+(?:Error|Exception) | [a-z]{2,}[A-Z][a-z]{2}\w*
      | [A-Z]{6,}                                         # ECONNRESET
    """,
    re.VERBOSE | re.DOTALL,
)
_STATUS_CODE = re.compile(r"(?i)\b(?:http|status|error|errno|code|exit|sqlstate)[ :#]{1,2}(\d{3,6})\b")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_CODE = re.compile(r"`([^`\n]{1,200})`")
_FLAG = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*")
# "One" is left out, as it is mostly a pronoun.
NUMBER_WORDS = {
    word: str(number)
    for number, word in enumerate(["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], 2)
}
_PLACEHOLDER = re.compile(
    r"""(?:n/?a|no|private|nil|null|unknown|tbd|not\ applicable|[-–.…?]*
      | (?:none|nothing)(?:\ (?:new|yet|so\ far|notable|of\ note|to\ \w+|\w+ed|found|this\ time|here))*
      | no\ (?:\w+\ ){1,3}(?:identified|found|noted|observed|learned|to\ report)
      | no\ (?:new\ )?(?:lessons?|findings?|changes?|issues?|predictions?))""",
    re.VERBOSE,
)
_PIECE = re.compile(r"(?s).{1,250}[^\x00-\x7f]{0,250}")
_MAX_TOKEN_LENGTH = 80
_QUOTES = str.maketrans("", "", "`\"'‘’“”")


def plain_forms(text: str) -> str:
    """Normalise a text to NFKC, in pieces, as that is quadratic in a run of accents.

    A cut before an ASCII character changes nothing in the result.
    """
    return text if text.isascii() else "".join(unicodedata.normalize("NFKC", it) for it in _PIECE.findall(text))


@lru_cache(maxsize=100_000)
def _terms_of(token: str) -> tuple[str, ...]:
    if token.lower() in OTHER_LANGUAGES and not (token.isascii() and token.isupper()):
        return ()
    if (of_a_run := scripts.terms_of_a_run(token)) is not None:
        return tuple(of_a_run)
    is_one_foreign_word = not token.isascii() and not _JOINT.search(token)
    parts = [token.lower()] if is_one_foreign_word else [part.lower() for part in _PART.findall(token)]
    stems = [scripts.stem(part) for part in parts if part not in STOP_WORDS]
    return (*stems, _exact(token)) if len(parts) > 1 or _IDENTIFIER.fullmatch(token) else tuple(stems)


def _exact(token: str) -> str:
    return f"={token.lower()}"


def _tokens(text: str) -> list[str]:
    # Two masks may hide anything, so they are no word in common.
    return [token[:_MAX_TOKEN_LENGTH] for token in _TOKEN.findall(plain_forms(text).replace(MASK, " "))]


def _telling_tokens(text: str) -> list[str]:
    """Return a text's tokens, without those that are small words in its language though not in English."""
    tokens = _tokens(text)
    if ALSO_ENGLISH.isdisjoint(map(str.lower, tokens)) or is_english(text):
        return tokens
    return [it for it in tokens if it.lower() not in ALSO_ENGLISH]


def terms(text: str) -> list[str]:
    """Return a text's search terms: its stems, without stop words.

    `max_retries` gives its parts' stems, and itself behind a `=`.
    """
    return [term for token in _telling_tokens(text) for term in _terms_of(token)]


def spellings(text: str) -> dict[str, str]:
    """Map each of a text's terms to the word that it first came from."""
    return {term: token for token in reversed(_tokens(text)) for term in _terms_of(token)}


def identifiers(text: str) -> set[str]:
    """Return the terms for error codes and names from code, which match exactly or not at all."""
    return {_exact(token) for token in _tokens(text) if _IDENTIFIER.fullmatch(token)} | set(_STATUS_CODE.findall(text))


def numbers(text: str) -> set[str]:
    """Return the numbers in a text, in digits, with the small ones that it spells out."""
    spelled_out = {NUMBER_WORDS[word] for word in map(str.lower, _tokens(text)) if word in NUMBER_WORDS}
    return {number.replace(",", "") for number in _NUMBER.findall(text)} | spelled_out


def _names_from_code(text: str) -> set[str]:
    quoted = {token.lower() for code in _CODE.findall(text) for token in _tokens(code)}
    return {*quoted, *(term.removeprefix("=") for term in identifiers(text)), *map(str.lower, _FLAG.findall(text))}


def particulars(text: str) -> set[str]:
    """Return a text's numbers, identifiers and flags."""
    return numbers(text) | _names_from_code(text)


def share_particulars(a: str, b: str) -> bool:
    """Whether two texts have the same numbers, identifiers and flags.

    Texts that differ in one never say the same thing, however alike they are. A mask may hide such a difference.
    """
    if MASK in a or MASK in b:
        return normalise(a) == normalise(b)
    words_a, words_b = ({*map(str.lower, [*_tokens(text), *_FLAG.findall(text)])} for text in (a, b))
    return numbers(a) == numbers(b) and _names_from_code(a) <= words_b and _names_from_code(b) <= words_a


def normalise(text: str) -> str:
    """Return a text without what does not make it another one: case, spacing, quotes and the final stop.

    Symbols such as `<` stay.
    """
    return " ".join(plain_forms(text).casefold().translate(_QUOTES).split()).rstrip(".! ")


def is_placeholder(text: str) -> bool:
    """Whether a text is only filler such as "None" or "N/A", which models put in a field with no answer."""
    return len(text) < 80 and bool(_PLACEHOLDER.fullmatch(normalise(text).strip("()[]")))


def digest(*parts: str) -> str:
    """Return the SHA-256 of these parts together, in hex."""
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def belief_id(claim: str) -> str:
    """Return the id of the belief with this claim, whatever its case and spacing.

    Other tools' logs hold these, so the form is fixed.
    """
    return f"sha256:{digest('claim:' + ' '.join(claim.split()).lower())}"


def cited_belief(text: str) -> str:
    """Return the id of the belief that a text names, by that id or by its claim."""
    return text.lower() if re.fullmatch(r"sha256:[0-9a-f]{64}", text.lower()) else belief_id(text)
