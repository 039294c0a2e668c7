"""Delete the rows that are past their age limit. A message's key always stays."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Table, delete, func, or_, select, update

from hotwash.experience import LIST_FIELDS
from workers.activity.recording import GOAL
from workers.admin.ownership import OWNED_TABLES, delete_in_pages, owned_by
from workers.deeds import Deed
from workers.delivery.runner import Deferred
from workers.delivery.tables import JobState, MessageState, conflicts, jobs, messages
from workers.lessons.tables import turns
from workers.settings import Settings
from workers.store import clock
from workers.store.declarations import table_rule
from workers.store.pacing import Pacer
from workers.store.sql import DatabaseClock, read_revisions
from workers.store.transactions import Change, Store

KEEP_UPKEEP_JOBS_FOR = timedelta(days=1)
# Few enough for a job to give up its worker soon.
ROWS_PER_JOB, TRACES_PER_JOB = 20_000, 2000
_RAW_RECORD = ("trace", *LIST_FIELDS, "filled_from_trace")


class Pruning:
    """One job's share of a namespace's retention. It searches with no lock held, and writes in short transactions."""

    def __init__(self, store: Store, settings: Settings, namespace: str) -> None:
        self._store, self._settings, self._namespace = store, settings, namespace
        self.deeds: Counter[Deed] = Counter()
        self._pacer, self._now = Pacer(self._change), clock.now()
        with store.read() as connection:
            self._began_at = read_revisions(connection, namespace).latest

    @contextmanager
    def _change(self) -> Iterator[Change]:
        with self._store.change(self._namespace, past_fence=True) as change:
            # The ids that were found may have been deleted since, and given to other rows.
            if change.fenced_for or not read_revisions(change.connection, self._namespace).can_follow(self._began_at):
                raise Deferred("an import or a forget", seconds=1)
            yield change

    def _ids(self, table: Table, *conditions: ColumnElement[bool], limit: int, in_order: bool = False) -> list[Any]:
        some = select(table.c.id).where(*conditions).limit(limit)
        with self._store.read() as connection:
            return list(connection.scalars(some.order_by(table.c.id) if in_order else some))

    def delete_old_rows(self) -> bool:
        """Delete some of each table's rows that are past the age it declares, and return whether more may be left."""
        old = [(jobs, condition) for condition in _old_jobs(self._namespace, self._settings)]
        for table in OWNED_TABLES:
            if (column := table_rule(table).counted_from) and (limit := _age_limit(table, self._settings)):
                old.append((table, owned_by(table, self._namespace) & (table.c[column] < self._now - limit)))
        return ROWS_PER_JOB in [self._delete_some(table, condition) for table, condition in old]

    def _delete_some(self, table: Table, condition: ColumnElement[bool]) -> int:
        ids = self._ids(table, condition, limit=ROWS_PER_JOB)
        delete_in_pages(self._pacer, table, [(it,) for it in ids])
        self.deeds[Deed.ROW_PRUNED] += len(ids)
        return len(ids)

    def drop_old_traces(self, *, after: int) -> int | None:
        """Drop the trace, conversation and steps of some old messages, and return the one to go on after, if any.

        One that has yet to be applied keeps them. Turns that are part of no decision go too.
        """
        if not self._settings.keep_traces_days:
            return None
        has_loose_turns = select(turns).where(turns.c.message_id == messages.c.id, turns.c.lesson_id.is_(None)).exists()
        has_lists = (messages.c.type == GOAL) & or_(*(messages.c.body.contains(f'"{name}":') for name in LIST_FIELDS))
        ids: list[int] = self._ids(
            messages,
            messages.c.namespace == self._namespace,
            messages.c.state == MessageState.DONE,
            messages.c.id > after,
            messages.c.received_at < self._now - timedelta(days=self._settings.keep_traces_days),
            messages.c.body.contains('"trace":') | has_lists | has_loose_turns,
            limit=TRACES_PER_JOB,
            in_order=True,
        )
        self._pacer.each_page(ids, _drop_traces)
        self.deeds[Deed.TRACE_DROPPED] += len(ids)
        return ids[-1] if len(ids) == TRACES_PER_JOB else None


def _age_limit(table: Table, settings: Settings) -> timedelta | None:
    days = table_rule(table).days
    number = getattr(settings, days) if isinstance(days, str) else days
    return timedelta(days=number) if number else None


def _old_jobs(namespace: str, settings: Settings) -> Iterator[ColumnElement[bool]]:
    finished = (jobs.c.state == JobState.DONE) & (jobs.c.namespace == namespace)

    def finished_before(age: timedelta) -> ColumnElement[bool]:
        return finished & (jobs.c.finished_at < DatabaseClock() - age.total_seconds())

    # The latest of each kind tells the metrics when its schedule last succeeded.
    latest = select(func.max(jobs.c.id)).where(finished, jobs.c.message_id.is_(None)).group_by(jobs.c.task)
    yield finished_before(KEEP_UPKEEP_JOBS_FOR) & jobs.c.message_id.is_(None) & jobs.c.id.not_in(latest)
    if limit := _age_limit(jobs, settings):
        yield finished_before(limit) & jobs.c.message_id.is_not(None)


def _drop_traces(change: Change, ids: list[int]) -> None:
    connection = change.connection
    connection.execute(delete(turns).where(turns.c.message_id.in_(ids), turns.c.lesson_id.is_(None)))
    for row in connection.execute(select(messages.c.id, messages.c.body).where(messages.c.id.in_(ids))).all():
        if (body := _without_trace(row.body)) != row.body:  # A finding may have steps of its own.
            connection.execute(update(messages).filter_by(id=row.id).values(body=body))
    for repeat in connection.execute(select(conflicts).where(conflicts.c.message_id.in_(ids))).all():
        this = update(conflicts).filter_by(message_id=repeat.message_id, content_hash=repeat.content_hash)
        connection.execute(this.values(body=_without_trace(repeat.body)))


def _without_trace(body: str) -> str:
    given = json.loads(body)
    dropped = _RAW_RECORD if given.get("type") == GOAL else ("trace",)
    fields = {name: value for name, value in given.items() if name not in dropped}
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
