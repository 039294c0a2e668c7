"""Delete what has been kept for long enough. A message's key always stays."""

import json
from collections.abc import Iterator
from datetime import timedelta

from sqlalchemy import ColumnElement, Table, delete, func, or_, select, update

from hotwash.experience import LIST_FIELDS
from workers.activity.recording import GOAL
from workers.admin.ownership import OWNED_TABLES, owned_by
from workers.delivery.tables import JobState, MessageState, conflicts, jobs, messages
from workers.lessons.tables import turns
from workers.settings import Settings
from workers.store.declarations import table_rule
from workers.store.sql import DatabaseClock
from workers.store.transactions import Change

KEEP_UPKEEP_JOBS_FOR = timedelta(days=1)
# Few enough for a transaction to be short.
ROWS_PER_JOB, TRACES_PER_JOB = 5000, 100
_RAW_RECORD = ("trace", *LIST_FIELDS, "filled_from_trace")


def delete_old_rows(change: Change, settings: Settings) -> bool:
    """Delete a page of each table's rows that are past the age it declares, and return whether more may be left."""
    old = [(jobs, condition) for condition in _old_jobs(change, settings)]
    for table in OWNED_TABLES:
        if (column := table_rule(table).counted_from) and (limit := _age_limit(table, settings)):
            old.append((table, owned_by(table, change.namespace) & (table.c[column] < change.now - limit)))
    return ROWS_PER_JOB in [_delete_some(change, table, condition) for table, condition in old]


def _age_limit(table: Table, settings: Settings) -> timedelta | None:
    days = table_rule(table).days
    number = getattr(settings, days) if isinstance(days, str) else days
    return timedelta(days=number) if number else None


def _old_jobs(change: Change, settings: Settings) -> Iterator[ColumnElement[bool]]:
    finished = (jobs.c.state == JobState.DONE) & (jobs.c.namespace == change.namespace)

    def finished_before(age: timedelta) -> ColumnElement[bool]:
        return finished & (jobs.c.finished_at < DatabaseClock() - age.total_seconds())

    # The latest of each kind tells the metrics when its schedule last succeeded.
    latest = select(func.max(jobs.c.id)).where(finished, jobs.c.message_id.is_(None)).group_by(jobs.c.task)
    yield finished_before(KEEP_UPKEEP_JOBS_FOR) & jobs.c.message_id.is_(None) & jobs.c.id.not_in(latest)
    if limit := _age_limit(jobs, settings):
        yield finished_before(limit) & jobs.c.message_id.is_not(None)


def _delete_some(change: Change, table: Table, condition: ColumnElement[bool]) -> int:
    some = select(table.c.id).where(condition).limit(ROWS_PER_JOB).correlate(None)
    return change.connection.execute(delete(table).where(table.c.id.in_(some))).rowcount


def drop_old_traces(change: Change, settings: Settings, *, after: int) -> int | None:
    """Drop the trace, conversation and steps of a page of old messages, and return the one to go on after, if any.

    One that has yet to be applied keeps them. Turns that are part of no decision go too.
    """
    if not settings.keep_traces_days:
        return None
    has_loose_turns = select(turns).where(turns.c.message_id == messages.c.id, turns.c.lesson_id.is_(None)).exists()
    has_lists = (messages.c.type == GOAL) & or_(*(messages.c.body.contains(f'"{name}":') for name in LIST_FIELDS))
    old = select(messages.c.id, messages.c.body).where(
        messages.c.namespace == change.namespace,
        messages.c.state == MessageState.DONE,
        messages.c.id > after,
        messages.c.received_at < change.now - timedelta(days=settings.keep_traces_days),
        messages.c.body.contains('"trace":') | has_lists | has_loose_turns,
    )
    rows = change.connection.execute(old.order_by(messages.c.id).limit(TRACES_PER_JOB)).all()
    its_turns = turns.c.message_id.in_([it.id for it in rows])
    change.connection.execute(delete(turns).where(its_turns, turns.c.lesson_id.is_(None)))
    for row in rows:
        if (body := _without_trace(row.body)) != row.body:  # A finding may have steps of its own.
            change.connection.execute(update(messages).filter_by(id=row.id).values(body=body))
    for row in change.connection.execute(
        select(conflicts).where(conflicts.c.message_id.in_([it.id for it in rows]))
    ).all():
        this = update(conflicts).filter_by(message_id=row.message_id, content_hash=row.content_hash)
        change.connection.execute(this.values(body=_without_trace(row.body)))
    return rows[-1].id if len(rows) == TRACES_PER_JOB else None


def _without_trace(body: str) -> str:
    given = json.loads(body)
    dropped = _RAW_RECORD if given.get("type") == GOAL else ("trace",)
    fields = {name: value for name, value in given.items() if name not in dropped}
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
