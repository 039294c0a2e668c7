"""Read rows from CSV as spreadsheets save it, or from JSON."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

from hotwash.decoding import DAMAGE, WINDOWS_1252, NotText, decode
from hotwash.errors import HotwashError, InvalidMessage
from hotwash.fields import fold
from hotwash.json_input import MAX_MESSAGE_BYTES, parse_json
from workers.json_files import read_records

_DELIMITERS = (",", ";", "\t", "|")
_HEADER_WITHIN_LINES = 30
_MAX_NAME_LENGTH = 60  # No known name is as long, and every row repeats them all.
_NOT_TEXT = "it holds bytes that are not text; mend them, and save the file as UTF-8"
_DECIMAL_COMMA = re.compile(r"\d*,\d+\s?%?")
_YEAR_LAST = re.compile(r"(\d{1,2})[/.-](\d{1,2})[/.-](\d{4})\b")


class TableRow(NamedTuple):
    """The fields of one row and the line that it starts on, or why it could not be read."""

    line: int
    fields: Any
    error: str | None = None


def read_rows(
    data: bytes,
    *,
    required: Sequence[Collection[str]],
    numbers: Collection[str],
    dates: Collection[str],
    warn: Callable[[str], None],
) -> list[TableRow]:
    """Read a CSV, JSON or JSON Lines file into rows, or raise `HotwashError` where none can be read.

    `required` holds the names that each needed column may go by. Columns in `numbers` may have decimal commas, and
    those in `dates` the year last. All names are folded.
    """
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise HotwashError("This file is in a spreadsheet's own format. Save it as CSV, and import that.")
    text = _text_of(data, warn).lstrip("\ufeff").rstrip("\x1a")
    if re.match(r"\s*(?:\{|\[\s*[{\]\"]|$)", text):
        rows = list(_json_rows(text))
    else:
        rows = list(_csv_rows(text, required, numbers))
    _put_years_first([row.fields for row in rows if isinstance(row.fields, dict)], dates)
    return rows


def _text_of(data: bytes, warn: Callable[[str], None]) -> str:
    """Decode the file. Damage stays marked in it, so that only the rows that hold some are rejected."""
    try:
        text, encoding = decode(data)
    except NotText as error:
        return error.readable
    if encoding == WINDOWS_1252:
        warn("the file is not UTF-8, so it was read as Windows-1252")
    return text


def _json_rows(text: str) -> Iterator[TableRow]:
    for record in read_records(io.BytesIO(text.encode(errors="surrogateescape"))):
        try:
            yield TableRow(record.line, None if record.error else parse_json(record.text), record.error)
        except InvalidMessage as error:
            yield TableRow(record.line, None, str(error))


def _find_header(lines: Sequence[str], required: Sequence[Collection[str]]) -> tuple[int, str]:
    """Return the header's index among the lines, and its delimiter. A title or notes may stand above it."""
    for number, line in enumerate(lines[:_HEADER_WITHIN_LINES]):
        for delimiter in _DELIMITERS:
            names = {fold(cell.strip(" \t\r\n\"'")) for cell in line.split(delimiter)}
            if all(names.intersection(spellings) for spellings in required):
                return number, delimiter
    wanted = " and ".join(repr(next(iter(spellings))) for spellings in required)
    raise HotwashError(f"No header row names the columns {wanted}. The file must be CSV, JSON or JSON Lines.")


def _csv_rows(text: str, required: Sequence[Collection[str]], numbers: Collection[str]) -> Iterator[TableRow]:
    lines = io.StringIO(text, newline="").readlines()
    start, delimiter = _find_header(lines, required)
    csv.field_size_limit(MAX_MESSAGE_BYTES)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    header: list[str] = []
    line = start + 1
    try:
        for given in reader:
            cells, last = [cell.strip() for cell in given], start + reader.line_num
            if (last > line or last == len(lines)) and _has_an_open_quote(lines[line - 1 : last], delimiter):
                lost = f", so lines {line} to {last} were not read" if last > line else ""
                yield TableRow(line, None, f"a quote in it is not closed{lost}; write a quote in a cell twice")
                if not header:
                    return
            elif not header:
                header = _checked(cells, line)
            elif any(DAMAGE in cell for cell in cells):
                yield TableRow(line, None, _NOT_TEXT)
            elif any(cells[len(header) :]):
                yield TableRow(
                    line, None, f"it has more cells than the header; put text that holds {delimiter!r} in quotes"
                )
            elif any(cells) and cells != header:
                named = ((name[:_MAX_NAME_LENGTH], cell) for name, cell in zip(header, cells, strict=False) if name)
                yield TableRow(line, {name: _number(cell) if fold(name) in numbers else cell for name, cell in named})
            line = last + 1
    except csv.Error as error:
        yield TableRow(line, None, f"{error}; the rest was not read")


def _has_an_open_quote(lines: Sequence[str], delimiter: str) -> bool:
    """Tell whether a row has a quote that is never closed. The lenient reader takes later rows for its cell."""
    strict = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        list(strict)
    except csv.Error:
        return "".join(lines).count('"') % 2 == 1 or len(lines) > 1
    return False


def _checked(header: list[str], line: int) -> list[str]:
    """Return the header, or refuse one that is damaged or names a column twice."""
    if any(DAMAGE in name for name in header):
        raise HotwashError(f"The header on line {line} cannot be read: {_NOT_TEXT}.")
    if repeated := next((name for name, times in Counter(map(fold, header)).items() if name and times > 1), None):
        raise HotwashError(f"The header has the column {repeated[:_MAX_NAME_LENGTH]!r} twice.")
    return header


def _number(cell: str) -> str:
    """Turn a decimal comma into a point."""
    return cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell


def _put_years_first(rows: Sequence[dict[str, Any]], dates: Collection[str]) -> None:
    """Rewrite dates such as 13/04/2026 with the year first, where a day past the 12th shows the file's order.

    Otherwise the dates stay, and are refused as ambiguous.
    """
    found = [
        (row, name, match)
        for row in rows
        for name, value in row.items()
        if isinstance(value, str) and (match := _YEAR_LAST.match(value)) and fold(name) in dates
    ]
    day_places = {place for _, _, match in found for place in (1, 2) if int(match[place]) > 12}
    if len(day_places) == 1:
        [day] = day_places
        for row, name, match in found:
            row[name] = f"{match[3]}-{match[3 - day]}-{match[day]}{match.string[match.end() :]}"
