"""Read `@ai:` annotations from a file's text."""

import re
from collections.abc import Iterator
from typing import cast

from hotwash.decoding import NotText, decode
from hotwash.messages import TruthValue
from workers.beliefs.entries import ANNOTATION_SOURCE, Entry

MARKER = "@ai:"
KINDS = ("invariant", "assumption", "hypothesis", "contract", "smell", "decision", "hint", "business-value", "hot-path")
CERTAINTIES = (
    "test",
    "formal-proof",
    "manually-reviewed",
    "assumed",
    "uncertain",
    "inferred",
    "dismissed",
    "detected-by-sentrux",
)
DEFAULT_CONFIDENCE = 0.5
MAX_LINE_LENGTH = 5000

_COMMENTS = ("//", "#", "--", "/*", "<!--")
_OPENING = re.compile(rf"{MARKER}({'|'.join(KINDS)})\s")
_BRACKET = re.compile(
    rf"\[(?P<value>[TPUDFC]):(?:{'|'.join(CERTAINTIES)})"
    r"(?:\s++conf:(?P<confidence>\d++(?:\.\d*+)?|\.\d++))?(?:\s++src:(?P<evidence>[^\]]*+))?"
    r"\s*+(?P<closed>\]|\Z)"  # Matching at the line's end saves a new search from each later bracket.
)


class Malformed(Exception):
    """A comment has the marker but is not a valid annotation. The text says what it lacks."""


def parse_annotation(line: str, *, place: str | None = None) -> Entry | None:
    """Read a line as an annotation, or raise `Malformed`. Return None where it is no annotation at all."""
    if MARKER not in line or not line.lstrip().startswith(_COMMENTS):
        return None
    if len(line) > MAX_LINE_LENGTH:
        raise Malformed(f"the line is over {MAX_LINE_LENGTH:,} characters")
    if not (opening := _OPENING.search(line)):
        raise Malformed(f"{MARKER} needs a kind, from {', '.join(KINDS)}, and then a claim")
    rest = line[opening.end() :].lstrip()
    if not (bracket := _BRACKET.search(rest, 1)) or not bracket["closed"]:
        raise Malformed("it needs a claim, and then a bracket such as [T:test conf:0.9 src:tests/test_lock.py]")
    confidence = float(bracket["confidence"] or DEFAULT_CONFIDENCE)
    if confidence > 1:
        raise Malformed(f"conf:{bracket['confidence']} is not from 0 to 1")
    claim, evidence = rest[: bracket.start()].strip(), (bracket["evidence"] or "").strip() or None
    return Entry(
        claim, cast(TruthValue, bracket["value"]), confidence, ANNOTATION_SOURCE, evidence, place, is_annotation=True
    )


def marked_lines(data: bytes) -> Iterator[tuple[int, str]]:
    """Yield a file's lines that hold the marker, with their numbers. Bytes that are not text come as `DAMAGE`."""
    if MARKER.encode() not in data.replace(b"\0", b""):  # Few files have it, and this finds it in any encoding.
        return
    try:
        text = decode(data).text
    except NotText as error:
        text = error.readable
    if "\0" not in text[:8192]:
        lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        yield from ((number, line) for number, line in enumerate(lines, 1) if MARKER in line)
