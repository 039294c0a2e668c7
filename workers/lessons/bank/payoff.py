"""What learning has paid and cost, week by week. These are counts, and say nothing of their cause."""

from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, Table, func, select

from workers.delivery.tables import messages
from workers.judgement.judge import Judge
from workers.judgement.prompting import CHARACTERS_PER_TOKEN
from workers.lessons.responses import PayoffWeek
from workers.lessons.tables import briefings, call_counts, evidence, failed_calls, fix_offers, group_of, lessons

WEEKS = 8
_WEEK = timedelta(days=7)


def payoff_by_week(connection: Connection, namespace: str, *, now: datetime) -> list[PayoffWeek]:
    """Return the last eight spans of seven days, the oldest first, from the first in which anything happened."""
    repeated = _repeated_corrections(connection, namespace)
    weeks = [_week(connection, namespace, now - back * _WEEK, repeated) for back in range(WEEKS, 0, -1)]
    happened = (it.calls or it.fixes_offered or it.corrections_repeated or it.tokens_added for it in weeks)
    return weeks[next((place for place, it in enumerate(happened) if it), WEEKS) :]


def _week(connection: Connection, namespace: str, start: datetime, repeated: list[datetime]) -> PayoffWeek:
    def within(table: Table) -> ColumnElement[bool]:
        return (table.c.namespace == namespace) & (table.c.at > start) & (table.c.at <= start + _WEEK)

    def total(table: Table, column: str) -> int:
        return int(connection.scalar(select(func.sum(table.c[column])).where(within(table))) or 0)

    def count(table: Table, *conditions: ColumnElement[bool]) -> int:
        return connection.execute(select(func.count()).where(within(table), *conditions)).scalar_one()

    calls, repeats = total(call_counts, "calls"), count(failed_calls, failed_calls.c.is_repeat)
    return PayoffWeek(
        start=start,
        calls=calls,
        repeated_failures=repeats,
        repeated_failures_per_100_calls=round(100 * repeats / calls, 1) if calls else None,
        fixes_offered=count(fix_offers),
        fixes_followed=count(fix_offers, fix_offers.c.followed),
        corrections_repeated=sum(start < it <= start + _WEEK for it in repeated),
        tokens_added=(total(briefings, "length") + total(fix_offers, "length")) // CHARACTERS_PER_TOKEN,
    )


def _repeated_corrections(connection: Connection, namespace: str) -> list[datetime]:
    """Return each time that a user stated a rule in a conversation after they had stated it before."""
    said = (
        select(group_of.label("rule"), messages.c.at, messages.c.type)
        .select_from(lessons.join(evidence).join(messages))
        .where(lessons.c.namespace == namespace, ~lessons.c.is_templated, evidence.c.judged_by == Judge.USER)
        .order_by(messages.c.at)
    )
    stated, again = set(), []
    for row in connection.execute(said):
        if row.rule in stated and row.type != "lesson.stated":
            again.append(row.at)
        stated.add(row.rule)
    return again
