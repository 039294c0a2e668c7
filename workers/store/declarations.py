"""What each column and table declares in its `info`: what `forget` does with it, and how long it is kept.

Every column that can hold words declares one of the constants below. Numbers, times and flags cannot quote anyone,
so they stay for as long as their row does.
"""

from dataclasses import dataclass
from datetime import timedelta
from enum import Enum, auto
from typing import Any

from sqlalchemy import Column, Table


class OnForget(Enum):
    """What `forget` does with a column's value."""

    NOTHING = auto()
    FOLLOW_SOURCE = auto()
    DELETE_ROW = auto()
    BLANK_VALUE = auto()
    DELETE_ROW_WITH_AGENT = auto()
    OWN_STEP = auto()


@dataclass(frozen=True)
class ColumnRule:
    """A column's declaration."""

    on_forget: OnForget
    holds_user_text: bool = True
    speaks_for_itself: bool = False
    """What such a value says is no quote of a forgotten message, so other records may go on saying it."""
    keys_too: bool = False
    """The keys of its JSON hold user text as well."""


def _column(on_forget: OnForget, **details: bool) -> dict[str, ColumnRule]:
    return {"rule": ColumnRule(on_forget, **details)}


NOT_USER_TEXT = _column(OnForget.NOTHING, holds_user_text=False)
"""A namespace's name, or a value that the service made: a status, an id or a digest."""
KEPT = _column(OnForget.NOTHING)
"""User text that no message gave, such as an operator's own. Only forgetting everything removes it."""
OPERATORS_WORDS = _column(OnForget.NOTHING, speaks_for_itself=True)
"""As `KEPT`, and records that repeat it are not taken for quotes."""
GOES_WITH_SOURCE = _column(OnForget.FOLLOW_SOURCE)
"""It comes from the message or record that its row names, and the row goes when that does."""
SOURCES_WORDS = _column(OnForget.FOLLOW_SOURCE, speaks_for_itself=True)
"""As `GOES_WITH_SOURCE`, and while the row stays, records that repeat it are not taken for quotes."""
DELETE_IF_QUOTING = _column(OnForget.DELETE_ROW)
"""The row is deleted where this value quotes what is being forgotten."""
DELETE_IF_KEYS_OR_VALUES_QUOTE = _column(OnForget.DELETE_ROW, keys_too=True)
BLANK_IF_QUOTING = _column(OnForget.BLANK_VALUE)
"""The value is blanked where it quotes what is being forgotten, and the row stays."""
DELETE_WITH_AGENT = _column(OnForget.DELETE_ROW_WITH_AGENT)
"""It names the agent that owns the row, and forgetting that agent deletes the row."""
OWN_STEP = _column(OnForget.OWN_STEP)
"""A step in `workers.admin.forget` deals with it, as deleting or blanking alone would leave other records wrong."""


@dataclass(frozen=True)
class TableRule:
    """A table's declaration."""

    days: int | str | None = None
    """How long a row is kept: a number of days, or the name of the setting that has it. None sets no limit."""
    counted_from: str | None = None
    """The daily job deletes rows by this column's time. With None, code of the table's own applies `days`."""
    goes_with_parent: bool = False
    """Its rows are deleted when the row that they refer to is."""
    outlives_forget: bool = False
    """Forgetting a whole namespace leaves its rows."""
    is_announced: bool = False
    """Notices name its rows by their `name`, and are deleted with them."""


def kept_for(days: int | str, *, counted_from: str | None = None, or_with_parent: bool = False) -> dict[str, TableRule]:
    """Declare that a table's rows are deleted at an age, or perhaps sooner with the row that they refer to."""
    return {"rule": TableRule(days, counted_from, or_with_parent)}


def kept_until_forgotten(*, is_announced: bool = False) -> dict[str, TableRule]:
    """Declare that a table's rows have no age limit."""
    return {"rule": TableRule(is_announced=is_announced)}


def kept_with_parent() -> dict[str, TableRule]:
    """Declare that a table's rows last as long as the row that they refer to."""
    return {"rule": TableRule(goes_with_parent=True)}


def kept_for_ever() -> dict[str, TableRule]:
    """Declare that a table's rows outlast even the forgetting of their namespace."""
    return {"rule": TableRule(outlives_forget=True)}


def column_rule(column: Column[Any]) -> ColumnRule | None:
    """Return a column's declaration. One that cannot hold words has none."""
    return column.info.get("rule")


def table_rule(table: Table) -> TableRule:
    """Return a table's declaration."""
    rule: TableRule = table.info["rule"]
    return rule


def columns_that(on_forget: OnForget, table: Table) -> list[Column[Any]]:
    """Return the columns of a table that declare this treatment."""
    return [column for column in table.c if (rule := column_rule(column)) and rule.on_forget is on_forget]


def fixed_age_limit(table: Table) -> timedelta:
    """Return how long the rows of a table are kept, where no setting decides that."""
    days = table_rule(table).days
    if not isinstance(days, int):
        raise TypeError(f"{table.name} declares no fixed number of days")
    return timedelta(days=days)
