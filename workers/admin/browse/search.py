"""What a search box means: words and quoted phrases that must all be there, in any letter case."""

import json
import re
import unicodedata
from collections import defaultdict
from functools import cache
from itertools import islice
from typing import NamedTuple

from sqlalchemy import ColumnElement, and_, func, or_

_TERM = re.compile(r'"(\s*[^"\s][^"]*)"|(\S+)')
_PART = re.compile(r"(?P<space>\s+)|(?P<sharp_s>ss|[ßẞ])|.", re.IGNORECASE)
_LIKE_ESCAPE = "/"
_LAST_CASED_LETTER = 0x1E943
_SHARP_S = "(?:[sS][sS]|[ßẞ])"
# JSON never holds a control character. With these two escapes out of the way, each quote opens or closes a string.
_STAND_INS = {"\\\\": "\x01", '\\"': "\x02"}
_LETTERS_OF_ESCAPES = "bfnrtu"
_REST_OF_A_VALUE = r'[^"]*"[\],}]'  # A key ends in a colon instead.


@cache
def _letter_cases() -> dict[str, str]:
    """Return every form of each letter that has more than one, under its folded form."""
    forms: dict[str, str] = defaultdict(str)
    for letter in map(chr, range(_LAST_CASED_LETTER + 1)):
        if letter.lower() != letter.upper():
            forms[letter.casefold()] += letter
    return dict(forms)


class _Part(NamedTuple):
    """One character of a term, or a run that counts as one."""

    literal: str | None
    """What LIKE can look for. None where the part has forms that LIKE does not know to be the same."""
    pattern: str
    pattern_in_json: str


def _read_part(found: re.Match[str]) -> _Part:
    if found["space"]:
        return _Part(None, r"\s+", r"(?:\s|\\[fnrt])+")
    if found["sharp_s"]:
        return _Part(None, _SHARP_S, _SHARP_S)
    character = found[0]
    if forms := _letter_cases().get(character.casefold()):
        return _Part(character if character.isascii() else None, f"[{forms}]", f"[{forms}]")
    in_json = _as_json(character)
    return _Part(character, re.escape(character), re.escape(_STAND_INS.get(in_json, in_json)))


def _as_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


class Term:
    """One word or phrase of a search.

    LIKE ignores the case of ASCII letters only, on SQLite and under PostgreSQL's C locale. So LIKE narrows the rows
    down quickly, and where that is not exact, a regular expression that lists each letter's forms decides.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self._parts = [_read_part(it) for it in _PART.finditer(text)]
        self.pattern = "".join(it.pattern for it in self._parts)

    def is_in(self, text: ColumnElement[str]) -> ColumnElement[bool]:
        """Build the condition that a text holds this term."""
        is_likely = _is_like(text, [it.literal for it in self._parts])
        return is_likely if all(it.literal for it in self._parts) else is_likely & text.regexp_match(self.pattern)

    def may_be_in_json(self, document: ColumnElement[str]) -> ColumnElement[bool]:
        """Build a quick condition that holds wherever a JSON text has this term, and for some other texts too."""
        is_likely = _is_like(document, [it.literal and _as_json(it.literal) for it in self._parts])
        # In another script that pattern is all wildcards, so the forms of its first letters are looked for too.
        others = (_letter_cases().get(it.casefold(), "") for it in self.text if not it.isascii() and it not in "ßẞ")
        return and_(is_likely, *(or_(*map(document.contains, forms)) for forms in islice(filter(None, others), 3)))

    def is_in_json(self, document: ColumnElement[str]) -> ColumnElement[bool]:
        """Build the condition that a string value of a compact JSON text holds this term. A key does not count.

        This reads the text as it is, since parsing it in SQL takes several times as long.
        """
        for escape, stand_in in _STAND_INS.items():
            document = func.replace(document, escape, stand_in)
        first, *others = (it.pattern_in_json for it in self._parts)
        if self.text[0].lower() in _LETTERS_OF_ESCAPES:
            first += r"(?<!\\.)"  # Otherwise "never" would be found in a line break followed by "ever".
        return document.regexp_match(f"{first}{''.join(others)}{_REST_OF_A_VALUE}")


def _is_like(text: ColumnElement[str], literals: list[str | None]) -> ColumnElement[bool]:
    escaped = ("%" if it is None else re.sub(f"[%_{_LIKE_ESCAPE}]", rf"{_LIKE_ESCAPE}\g<0>", it) for it in literals)
    return text.ilike(f"%{''.join(escaped)}%", escape=_LIKE_ESCAPE)


class Search:
    """What a person typed into a search box. An empty one matches everything."""

    def __init__(self, typed: str = "") -> None:
        self.text = unicodedata.normalize("NFC", typed).strip()
        texts = (phrase.strip() or word for phrase, word in _TERM.findall(self.text))
        self.terms = [Term(it) for it in dict.fromkeys(texts)]

    def __bool__(self) -> bool:
        return bool(self.terms)

    def is_in(self, *columns: ColumnElement[str]) -> list[ColumnElement[bool]]:
        """Build the conditions that each term is in one of the columns."""
        return [or_(*map(term.is_in, columns)) for term in self.terms]

    def matches(self, text: str) -> bool:
        """Whether a text holds every term."""
        return all(re.search(it.pattern, text) for it in self.terms)

    def is_exactly(self, name: str | None) -> bool:
        """Whether the whole search is this id."""
        return name is not None and name.lower() == self.text.lower()

    def is_the_id(self, names: ColumnElement[str]) -> ColumnElement[bool]:
        """Build the condition that a row's id is the whole search."""
        return func.lower(names) == func.lower(self.text)

    def exact_first(self, names: ColumnElement[str]) -> list[ColumnElement[bool]]:
        """Build the order that puts a row first whose id is the whole search."""
        return [self.is_the_id(names).desc()] if self else []
