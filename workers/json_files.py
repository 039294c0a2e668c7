"""Read records from JSON, a JSON array or JSON Lines, in the encodings that people save them in."""

import io
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple, cast

from hotwash.decoding import DAMAGE, MARK_DAMAGE, unicode_form
from hotwash.json_input import TOO_DEEP

_BETWEEN_VALUES = re.compile(r"[\s,\ufeff\x1a]*")
_BOUNDARY_FINDER = json.JSONDecoder(strict=False, parse_int=str)
_BLANK = "\ufeff \t\r\n\x1a"
_NEVER_CLOSED = "the array is never closed, so the file may have been cut short"


class Record(NamedTuple):
    """The text of one JSON value and the line that it starts on, or why it could not be read."""

    line: int
    text: str
    error: str | None = None


def read_records(file: BinaryIO) -> Iterator[Record]:
    """Yield each top-level value or array item of a file, unparsed.

    JSON Lines are read as they come, so a file of any size, or a pipe that stays open, is fine.
    """
    lines = enumerate(_decoded(file), 1)
    first = next((line for line in lines if line[1].strip(_BLANK)), None)
    if first is None:
        return
    if _is_whole_object(first[1]):
        records = _by_line(itertools.chain([first], lines))
    else:
        records = _from_document([first, *lines])
    for record in records:
        if DAMAGE in record.text:
            yield record._replace(error="the text is not UTF-8 or UTF-16; save the file as UTF-8")
        else:
            yield record


def _decoded(file: BinaryIO) -> io.TextIOWrapper:
    buffered = file if isinstance(file, io.BufferedReader) else io.BufferedReader(cast(io.RawIOBase, file))
    return io.TextIOWrapper(buffered, encoding=unicode_form(buffered.peek(4)), errors=MARK_DAMAGE)


def _is_whole_object(line: str) -> bool:
    text = line.strip(_BLANK)
    try:
        return text.startswith("{") and _BOUNDARY_FINDER.raw_decode(text)[1] == len(text.removesuffix(","))
    except (ValueError, RecursionError):
        return False


def _by_line(lines: Iterable[tuple[int, str]]) -> Iterator[Record]:
    for number, line in lines:
        text = line.strip(_BLANK)
        if text and text not in ("[", "]"):
            yield Record(number, text.removesuffix(","))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _from_document(lines: list[tuple[int, str]]) -> Iterator[Record]:
    """Split a file that does not open as JSON Lines, and so has to be read whole."""
    text = "".join(line for _, line in lines)
    records = list(_values(text, first_line=lines[0][0]))
    is_broken = bool(records) and records[-1].error is not None
    # JSON Lines whose first line is bad, or an array with a message on each line: the other lines can go in.
    outermost = min((_indent(line) for _, line in lines if line.strip() not in ("", "[", "]")), default=0)
    if is_broken and any(_indent(line) == outermost and _is_whole_object(line) for _, line in lines):
        last = next(line for line in reversed(lines) if line[1].strip(_BLANK))
        is_cut = lines[0][1].strip(_BLANK) == "[" and not last[1].rstrip(_BLANK).endswith("]")
        return itertools.chain(_by_line(lines), [Record(last[0], "", _NEVER_CLOSED)] if is_cut else [])
    return iter(records)


def _values(text: str, *, first_line: int) -> Iterator[Record]:
    """Yield the items of arrays, and values that follow one another, each with the line that it starts on."""
    position, line, counted, in_array = 0, first_line, 0, False
    while (position := cast(re.Match[str], _BETWEEN_VALUES.match(text, position)).end()) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        if text[position] == ("]" if in_array else "["):
            position, in_array = position + 1, not in_array
            continue
        try:
            end = _BOUNDARY_FINDER.raw_decode(text, position)[1]
        except json.JSONDecodeError as error:
            problem = f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}; the rest was not read"
            yield Record(first_line + error.lineno - 1, "", problem)
            return
        except RecursionError:
            yield Record(line, "", f"{TOO_DEEP}; the rest was not read")
            return
        yield Record(line, text[position:end])
        position = end
    if in_array:
        yield Record(line, "", _NEVER_CLOSED)
