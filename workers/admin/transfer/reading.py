"""Read the lines of an export, and refuse a file that is not whole or not as `export` wrote it."""

import io
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any, NamedTuple

from pydantic import ValidationError
from sqlalchemy import Table

from hotwash.errors import InvalidMessage, MessageTooLarge
from hotwash.json_input import MAX_VALUES, has_too_many_values
from workers.admin.ownership import OWNED_TABLES
from workers.admin.transfer.file_format import READABLE_SCHEMAS, Header, decode_row, is_numbered
from workers.errors import describe_error

NOTHING_IMPORTED = "Nothing was imported."
# The longest row is a dead letter of 2 MiB in which every byte needs an escape of six characters.
MAX_LINE_LENGTH = 16 * 1024 * 1024
_TABLES = {table.name: table for table in OWNED_TABLES}


class Line(NamedTuple):
    """One row of an export, with where it stands in the file and its length there."""

    number: int
    length: int
    table: Table
    row: dict[str, Any]


@contextmanager
def blaming_line(number: int) -> Iterator[None]:
    """Turn the errors that a spoilt row causes into a refusal that names its line."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        problem = f"Line {number} is not as `hotwash export` wrote it ({describe_error(error)})."
        raise InvalidMessage(f"{problem} {NOTHING_IMPORTED}") from None


def read_export(file: IO[bytes]) -> tuple[Header, Iterator[Line]]:
    """Return an export's header and its rows, from the file's start. The rows end only if the last line agrees."""
    lines = _lines(file)
    return _read_header(next(lines, (1, ""))[1]), _rows(lines)


def _lines(file: IO[bytes]) -> Iterator[tuple[int, str]]:
    file.seek(0)
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    text = io.TextIOWrapper(file, encoding)
    try:
        for number, line in enumerate(iter(partial(text.readline, MAX_LINE_LENGTH + 1), ""), 1):
            if len(line) > MAX_LINE_LENGTH or has_too_many_values(line):
                limit = f"the limit of {MAX_LINE_LENGTH:,} characters or {MAX_VALUES:,} JSON values"
                raise MessageTooLarge(
                    f"Line {number} is over {limit}, so `export` did not write it. {NOTHING_IMPORTED}"
                )
            if line.strip():
                yield number, line
    except UnicodeError:
        raise InvalidMessage(f"The file is not text. If it is compressed, unpack it. {NOTHING_IMPORTED}") from None
    finally:
        if not file.closed:
            text.detach()  # Or it would close the file, which is read twice.


def _read_header(line: str) -> Header:
    try:
        header = Header.model_validate_json(line)
    except ValidationError:
        raise InvalidMessage(
            "The file is not from `hotwash export`. For messages use `publish`, and for forecasts `hypotheses import`."
        ) from None
    if header.schema_revision not in READABLE_SCHEMAS:
        raise InvalidMessage(f"The export has schema {header.schema_revision}, from a newer release. Upgrade Hotwash.")
    if unknown := [name for name in header.ids if name not in _TABLES or not is_numbered(_TABLES[name])]:
        raise InvalidMessage(f"Line 1 names the table {unknown[0][:60]!r}, which has no ids. {NOTHING_IMPORTED}")
    if wrong := [name for name, (lowest, highest) in header.ids.items() if not 0 < lowest <= highest < 2**53]:
        raise InvalidMessage(f"Line 1 gives {wrong[0]} ids that no export has. {NOTHING_IMPORTED}")
    return header


def _rows(lines: Iterator[tuple[int, str]]) -> Iterator[Line]:
    counts = Counter[str]()
    for number, text in lines:
        with blaming_line(number):
            given = json.loads(text)
            if "end" in given:
                if given["end"] != counts or next(lines, None):
                    raise ValueError("lines were added or taken out")
                return
            table = _TABLES[given["table"]]
            line = Line(number, len(text), table, decode_row(table, given["row"]))
        counts[table.name] += 1
        yield line
    raise InvalidMessage(f"The file is cut short: its last line is missing. {NOTHING_IMPORTED}")
