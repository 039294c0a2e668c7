"""An export is JSON Lines: a header, a line for each row, and a last line that shows the file to be whole."""

import base64
from collections.abc import Callable, Mapping
from datetime import date, datetime
from typing import Any, Literal

from pydantic import BaseModel
from sqlalchemy import Column, Date, LargeBinary, Table

from workers.store.schema import UtcTime

READABLE_SCHEMAS = ("0002", "0003", "0004", "0005", "0006", "0007", "0008", "0009", "0010", "0011")
# The columns that an older export lacks, with the values that their migration gave them.
_ADDED_LATER: dict[str, dict[str, object]] = {
    "lessons": {"project": None, "pinned": False, "decision": None, "origin_file": None}
    | {"edited_at": None, "learned_as": None},
    "lesson_citations": {"is_rechecked": False},
    "lesson_evidence": {"session": None},
    "briefings": {"session": None, "length": 0},
    "patterns": {"project": None},
    "activity": {"is_uncertain": False},
    "goals": dict.fromkeys(("project", "status_reason", "admitted_at", "touched_at", "held_finding"))
    | {"handed_off_by": None, "handed_off_at": None, "attempts": 0, "is_step": False},
    "hypotheses": {"consulted": None},
    "research_claims": {"in_beliefs": "changed"},
    "aspirations": {"agent": None, "project": None, "own_goals_done": 0},
}


class Header(BaseModel):
    """The first line of an export: where and when it was made, and which ids it uses."""

    hotwash_export: Literal[1] = 1
    schema_revision: str
    namespace: str
    revision: int
    at: datetime
    ids: dict[str, tuple[int, int]]
    """For each table with numbered rows, the lowest id and the highest."""


def is_numbered(table: Table) -> bool:
    """Whether the database numbers this table's rows, so that an import has to renumber them."""
    return "id" in table.c and table.autoincrement_column is table.c.id


def encode(value: object) -> str:
    """Turn a date, a time or bytes into text, as the `default` of `json.dumps`."""
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    raise TypeError(f"{type(value).__name__} has no form in an export")


_DECODERS: dict[type, Callable[[str], Any]] = {
    UtcTime: datetime.fromisoformat,
    Date: date.fromisoformat,
    LargeBinary: base64.b64decode,
}


def _decode(column: Column[Any], value: Any) -> Any:
    decoder = _DECODERS.get(type(column.type))
    return decoder(value) if decoder and value is not None else value


def decode_row(table: Table, row: Mapping[str, Any]) -> dict[str, Any]:
    """Turn an exported row back into column values, undoing `encode`."""
    whole = {**_ADDED_LATER.get(table.name, {}), **row}
    return {column.name: _decode(column, whole[column.name]) for column in table.c}
