"""Delete what has been kept for long enough. A message's key always stays."""

import json
from datetime import timedelta

from sqlalchemy import ColumnElement, Table, delete, func, select, update

from workers.delivery.tables import JobState, MessageState, conflicts, jobs, messages
from workers.lessons.tables import briefings
from workers.settings import Settings
from workers.store.sql import DatabaseClock
from workers.store.transactions import Change

KEEP_UPKEEP_JOBS_FOR = timedelta(days=1)
# Few enough for a transaction to be short.
ROWS_PER_JOB, TRACES_PER_JOB = 5000, 100


def delete_old_rows(change: Change, settings: Settings) -> bool:
    """Returns whether more may be left."""
    finished = (jobs.c.state == JobState.DONE) & (jobs.c.namespace == change.namespace)

    def finished_before(age: timedelta) -> ColumnElement[bool]:
        return finished & (jobs.c.finished_at < DatabaseClock() - age.total_seconds())

    # The latest of each kind tells the metrics when its schedule last succeeded.
    latest = select(func.max(jobs.c.id)).where(finished, jobs.c.message_id.is_(None)).group_by(jobs.c.task)
    old = [(jobs, finished_before(KEEP_UPKEEP_JOBS_FOR) & jobs.c.message_id.is_(None) & jobs.c.id.not_in(latest))]
    if settings.keep_jobs_days:
        old.append((jobs, finished_before(timedelta(days=settings.keep_jobs_days)) & jobs.c.message_id.is_not(None)))
    if settings.keep_briefings_days:
        given_before = briefings.c.at < change.now - timedelta(days=settings.keep_briefings_days)
        old.append((briefings, (briefings.c.namespace == change.namespace) & given_before))
    return ROWS_PER_JOB in [_delete_some(change, table, condition) for table, condition in old]


def _delete_some(change: Change, table: Table, condition: ColumnElement[bool]) -> int:
    some = select(table.c.id).where(condition).limit(ROWS_PER_JOB).correlate(None)
    return change.connection.execute(delete(table).where(table.c.id.in_(some))).rowcount


def drop_old_traces(change: Change, settings: Settings, *, after: int) -> int | None:
    """Returns the message to go on after, if more may be left. One that has yet to be applied keeps its trace."""
    if not settings.keep_traces_days:
        return None
    old = select(messages.c.id, messages.c.body).where(
        messages.c.namespace == change.namespace,
        messages.c.state == MessageState.DONE,
        messages.c.id > after,
        messages.c.received_at < change.now - timedelta(days=settings.keep_traces_days),
        messages.c.body.contains('"trace":'),
    )
    rows = change.connection.execute(old.order_by(messages.c.id).limit(TRACES_PER_JOB)).all()
    for row in rows:
        change.connection.execute(update(messages).filter_by(id=row.id).values(body=_without_trace(row.body)))
    for row in change.connection.execute(
        select(conflicts).where(conflicts.c.message_id.in_([it.id for it in rows]))
    ).all():
        this = update(conflicts).filter_by(message_id=row.message_id, content_hash=row.content_hash)
        change.connection.execute(this.values(body=_without_trace(row.body)))
    return rows[-1].id if len(rows) == TRACES_PER_JOB else None


def _without_trace(body: str) -> str:
    fields = {name: value for name, value in json.loads(body).items() if name != "trace"}
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
