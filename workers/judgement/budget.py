"""Each namespace's daily allowance of tokens. Days are in UTC."""

from collections.abc import Sequence
from datetime import date
from itertools import accumulate
from typing import NamedTuple

from sqlalchemy import Connection, select

from workers.judgement.tables import model_usage
from workers.store import clock
from workers.store.sql import upsert


class Usage(NamedTuple):
    """Counts of calls to the language model, of its unusable replies, and of tokens."""

    calls: int = 0
    unusable: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


def today() -> date:
    """Return the day that the budget counts in, which is the date in UTC."""
    return clock.now().date()


def add_usage(connection: Connection, namespace: str, day: date, usage: Usage) -> Usage:
    """Add to a day's usage, and return the new total. It holds the row's lock until the commit."""
    added = {name: model_usage.c[name] + amount for name, amount in usage._asdict().items()}
    statement = (
        upsert(connection, model_usage)
        .values(namespace=namespace, day=day, **usage._asdict())
        .on_conflict_do_update(index_elements=["namespace", "day"], set_=added)
        .returning(*model_usage.c[Usage._fields])
    )
    return Usage(*connection.execute(statement).one())


def reserve(connection: Connection, namespace: str, day: date, estimates: Sequence[int], *, budget: int) -> int:
    """Charge for calls before they are made, so that many in flight cannot all spend the same remainder.

    Returns how many of them may be made. The last of those may overdraw the budget.
    """
    spent = add_usage(connection, namespace, day, Usage(input_tokens=sum(estimates))).tokens - sum(estimates)
    allowed = sum(before < budget for before in accumulate(estimates[:-1], initial=spent))
    if allowed < len(estimates):
        add_usage(connection, namespace, day, Usage(input_tokens=-sum(estimates[allowed:])))
    return allowed


def usage_on(connection: Connection, namespace: str, day: date) -> Usage:
    """Return what a namespace used on one day."""
    this = select(*model_usage.c[Usage._fields]).where(model_usage.c.namespace == namespace, model_usage.c.day == day)
    return Usage(*connection.execute(this).first() or ())
