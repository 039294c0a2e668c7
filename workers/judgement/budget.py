"""Each namespace's daily allowance of tokens. Days are in UTC."""

from collections.abc import Iterable, Sequence
from datetime import date
from itertools import accumulate
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, select

from workers.judgement.tables import model_usage
from workers.store import clock
from workers.store.schema import counters
from workers.store.sql import add_to_counter, upsert_built_once


class Usage(NamedTuple):
    """Counts of calls to the language model, of its unusable replies, and of tokens."""

    calls: int = 0
    unusable: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def tokens(self) -> int:
        """The tokens in both directions."""
        return self.input_tokens + self.output_tokens

    @classmethod
    def total(cls, usages: Iterable["Usage"]) -> "Usage":
        """Add usages up."""
        return cls(*map(sum, zip(*usages, strict=True)))


_ADD_USAGE = upsert_built_once(
    model_usage,
    lambda insert: insert.on_conflict_do_update(
        index_elements=["namespace", "day"], set_={it: model_usage.c[it] + insert.excluded[it] for it in Usage._fields}
    ),
)
_USAGE = select(*model_usage.c[Usage._fields]).filter_by(namespace=bindparam("namespace"), day=bindparam("day"))
_DROP_COUNTER = delete(counters).filter_by(namespace=bindparam("namespace"), name=bindparam("name"))


def today() -> date:
    """Return the day that the budget counts in, which is the date in UTC."""
    return clock.now().date()


def add_usage(connection: Connection, namespace: str, day: date, usage: Usage) -> None:
    """Add what has been paid to a day's usage, which therefore never falls."""
    connection.execute(_ADD_USAGE(connection), {"namespace": namespace, "day": day, **usage._asdict()})


def reserve(connection: Connection, namespace: str, day: date, estimates: Sequence[int], *, budget: int) -> int:
    """Set tokens aside for calls before they are made, so that many in flight cannot all spend the same remainder.

    Returns how many of them may be made. The last of those may overdraw the budget.
    """
    # The counter's row stays locked until the commit.
    held = add_to_counter(connection, namespace, _reserved(day), sum(estimates)) - sum(estimates)
    spent = held + usage_on(connection, namespace, day).tokens
    allowed = sum(before < budget for before in accumulate(estimates[:-1], initial=spent))
    if allowed < len(estimates):
        release(connection, namespace, day, sum(estimates[allowed:]))
    return allowed


def release(connection: Connection, namespace: str, day: date, tokens: int) -> None:
    """Give back tokens that were set aside."""
    if add_to_counter(connection, namespace, _reserved(day), -tokens) <= 0:
        connection.execute(_DROP_COUNTER, {"namespace": namespace, "name": _reserved(day)})


def _reserved(day: date) -> str:
    return f"tokens reserved:{day}"


def usage_on(connection: Connection, namespace: str, day: date) -> Usage:
    """Return what a namespace used on one day."""
    return Usage(*connection.execute(_USAGE, {"namespace": namespace, "day": day}).first() or ())
