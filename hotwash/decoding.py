"""Turn the bytes of a file, a page or a message into text."""

import codecs
import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from hotwash.errors import HotwashError

UTF_8, WINDOWS_1252 = "utf_8", "cp1252"
_WIDE = ("utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be")
UNICODE = (UTF_8, *_WIDE)
UNICODE_OR_WINDOWS = (*UNICODE, WINDOWS_1252)

DAMAGE = "\udcff"
"""Stands for bytes that could not be read. No encoding gives it, as it is half of a surrogate pair."""
MARK_DAMAGE = "hotwash-mark"
"""The codec error handler that writes `DAMAGE`. `surrogateescape` cannot stand in for all bytes of UTF-16."""

# Almost any bytes are valid in UTF-16 and in Windows-1252, so these two need more than to be valid.
_WIDE_OPENING = re.compile("[\t-\xff\ufeff](?!\0)")
_NOT_WINDOWS_1252 = re.compile(
    rb"""
    # Binary data, or damaged UTF-16.
    \0 | \A\xff\xfe | \A\xfe\xff
    # A character of UTF-8, so the rest is damage. German and French make one by chance, before a closing quote.
    | (?!\xdf | [\xe0\xe9]\xa0\xbb) (?: [\xc2-\xdf][\x80-\xbf] | [\xe0-\xf4][\x80-\xbf]{2} )
    # A word in the code page of another script.
    | [\xc0-\xff]{5}
    # A mark or a capital inside a word, which is an accented letter of code page 850 or Mac Roman.
    | [a-z][\x82-\x84\x86-\x8c\x8e\x9f][a-z]
    """,
    re.VERBOSE,
)


class Decoded(NamedTuple):
    """Text without its byte-order mark, and a codec that writes more of it without adding one."""

    text: str
    encoding: str


class NotText(HotwashError, ValueError):
    """Bytes are not text in any of the encodings that were allowed. It names the first line that is wrong."""

    def __init__(self, data: bytes, encoding: str) -> None:
        self.readable = data.decode(encoding, MARK_DAMAGE).removeprefix("\ufeff")
        """The text with `DAMAGE` for what is wrong, for a reader that can refuse single lines."""
        self.line = 1 + len(re.findall(r"\r\n?|\n", self.readable.partition(DAMAGE)[0]))
        self.expected = encoding.upper().replace("_", "-")
        super().__init__(f"line {self.line} is not {self.expected}")


def decode(data: bytes, encodings: Sequence[str] = UNICODE_OR_WINDOWS) -> Decoded:
    """Read bytes in the one of `encodings` that they are in, or raise `NotText`.

    Valid UTF-8 is always read as UTF-8, unless it opens as UTF-16 or UTF-32 does, with NUL in its first character.
    """
    if found := _detect(data, encodings):
        return found
    raise NotText(data, unicode_form(data) if UTF_8 in encodings else encodings[0])


def unicode_form(opening: bytes) -> str:
    """Name the form of Unicode that a text's first four bytes show, for a stream whose rest is still to come."""
    found = _detect(opening[:4], UNICODE) or _detect(opening[:2], UNICODE)  # Four may end inside a character.
    return found.encoding if found else UTF_8


def _detect(data: bytes, encodings: Sequence[str]) -> Decoded | None:
    from charset_normalizer import from_bytes  # Here, as the hook must start quickly and seldom has bytes to read.

    # The library checks every byte against each encoding. Its score for "mess" is given no say, and so only a token
    # sample: it rejects "créé à côté" and coloured logs, and passes Russian that was read as Windows-1252.
    matches = from_bytes(
        data, cp_isolation=list(encodings), threshold=math.inf, steps=1, chunk_size=4, preemptive_behaviour=False
    )
    # By name, as it folds readings with equal hashes into one match, and UTF-16 can have that of another encoding.
    valid = [name for match in matches for name in match.could_be_from_charset]
    for encoding in sorted(valid, key=lambda name: (name not in _WIDE, name != UTF_8)):
        if len(encodings) == 1 or _is_credible(data, encoding):
            return Decoded(data.decode(encoding).removeprefix("\ufeff"), encoding)
    return None


def _is_credible(data: bytes, encoding: str) -> bool:
    if encoding in _WIDE:
        return bool(_WIDE_OPENING.match(data[:8].decode(encoding, "replace")))
    return encoding != WINDOWS_1252 or not _NOT_WINDOWS_1252.search(data)


def _mark_damage(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return DAMAGE, error.end


codecs.register_error(MARK_DAMAGE, _mark_damage)
