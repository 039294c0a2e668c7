"""How work is moving: the backlog, latency and the schedules. The metrics and the dashboard both show it."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from redis import Redis, RedisError
from sqlalchemy import ColumnElement, Connection, ScalarSelect, bindparam, case, func, select, true

from beat_schedule import beat_schedule
from hotwash.stream import STREAM
from workers.delivery.kinds import FULL_CYCLE, IMMEDIATE_LEARNING, KINDS, QUEUES
from workers.delivery.tables import IN_FLIGHT, JobState, jobs, messages, schedules
from workers.hypotheses.tables import reviews
from workers.store.schema import namespaces
from workers.store.sql import DatabaseClock

LATENCY_WINDOW, LATENCY_SAMPLE = timedelta(minutes=10), 1000


class Unread(NamedTuple):
    """How many stream entries intake has yet to store, and the age of the oldest."""

    entries: int
    oldest_seconds: float


@dataclass
class Backlog:
    """Counts of one queue's unfinished jobs."""

    due: int = 0
    running: int = 0
    deferred: int = 0
    """They wait for a model, a budget or their time."""
    oldest_seconds: float = 0
    """How long the oldest has been due."""


class Schedule(NamedTuple):
    """One of beat's schedules: how often it is to run, and when its work last finished."""

    name: str
    period: timedelta
    last_success: datetime | None
    """A slot with nothing to do counts, so this can lie before the service's first start."""
    last_run: datetime | None


def within(column: ColumnElement[str], namespace: str | None) -> ColumnElement[bool]:
    """Build the condition that a row belongs to this namespace. With none, it holds for every row."""
    return true() if namespace is None else column == namespace


def namespace_names(connection: Connection) -> list[str]:
    """Return the names of all namespaces, sorted."""
    return sorted(connection.scalars(select(namespaces.c.name)))


def unread(redis: Redis) -> Unread | None:
    """Measure the stream, which all namespaces share. Returns None when Redis is not answering."""
    pipeline = redis.pipeline()
    pipeline.xlen(STREAM)
    pipeline.xrange(STREAM, count=1)
    pipeline.time()
    try:
        length, first, (seconds, _) = pipeline.execute()
    except RedisError:
        return None
    return Unread(length, max(0, seconds - int(first[0][0].split(b"-")[0]) / 1000) if first else 0)


def backlogs(connection: Connection, namespace: str | None) -> defaultdict[str, dict[str, Backlog]]:
    """Count the unfinished jobs of one namespace or of all, by namespace and then by queue."""
    open_jobs = select(*jobs.c["state", "namespace", "task"], (DatabaseClock() - jobs.c.due_at).label("late")).where(
        jobs.c.state.in_((JobState.WAITING, *IN_FLIGHT)), within(jobs.c.namespace, namespace), jobs.c.task.in_(KINDS)
    )
    it = open_jobs.subquery().c
    lane, due = it["state", "namespace", "task"], func.count().filter(it.late >= 0).label("due")
    groups = select(*lane, func.count().label("total"), due, func.max(it.late).label("late")).group_by(*lane)
    found = defaultdict[str, dict[str, Backlog]](lambda: {queue: Backlog() for queue in QUEUES})
    for row in connection.execute(groups):
        queue = found[row.namespace][KINDS[row.task].queue]
        if row.state == JobState.RUNNING:
            queue.running += row.total
        else:
            queue.due, queue.deferred = queue.due + row.due, queue.deferred + row.total - row.due
            queue.oldest_seconds = max(queue.oldest_seconds, row.late)
    return found


def _last_finished(task: str) -> ScalarSelect[float]:
    """Build the epoch second at which a namespace's latest job of a task finished."""
    done = select(jobs.c.finished_at).filter_by(state=JobState.DONE, namespace=namespaces.c.name, task=task)
    return done.order_by(jobs.c.due_at.desc()).limit(1).scalar_subquery()


def lately_learning(connection: Connection, namespace: str | None) -> set[str]:
    """Return the namespaces, of all or of this one, that have learned from a completion in the latency's window."""
    is_recent = _last_finished(IMMEDIATE_LEARNING.task) >= DatabaseClock() - LATENCY_WINDOW.total_seconds()
    return set(connection.scalars(select(namespaces.c.name).where(within(namespaces.c.name, namespace), is_recent)))


_LATEST_LEARNED = (
    select(jobs.c.finished_at, messages.c.received_at, DatabaseClock() - jobs.c.finished_at)
    .select_from(jobs.join(messages))
    .where(jobs.c.state == JobState.DONE, jobs.c.namespace == bindparam("name"), jobs.c.task == IMMEDIATE_LEARNING.task)
    .order_by(jobs.c.due_at.desc())
    .limit(LATENCY_SAMPLE)
)


def latencies(connection: Connection, namespace: str) -> list[float]:
    """Return the seconds from stored to recallable for the latest completions, the shortest first."""
    latest, window = connection.execute(_LATEST_LEARNED, {"name": namespace}), LATENCY_WINDOW.total_seconds()
    return sorted(max(0, done - stored.timestamp()) for done, stored, age in latest if age <= window)


def quantile(ordered: list[float], share: float) -> float:
    """Return the value at this share of the way through a sorted list, which must not be empty."""
    return ordered[min(len(ordered) - 1, int(share * len(ordered)))]


def schedule_states(connection: Connection, namespace: str | None) -> defaultdict[str, list[Schedule]]:
    """Return beat's schedules with when each last succeeded, for one namespace or for all, by namespace.

    A slot for which beat found nothing to do is a success.
    """
    slots = {row.name: row.last_slot for row in connection.execute(select(schedules))}
    unfinished, tasks = _unfinished_since(connection, namespace), [it["task"] for it in beat_schedule.values()]
    cycles = select(reviews.c.finished_at).filter_by(namespace=namespaces.c.name, mode="full-cycle")
    latest = cycles.order_by(reviews.c.id.desc()).limit(1)
    cycled = latest.where(reviews.c.finished_at.is_not(None)).scalar_subquery()
    is_cycling = latest.with_only_columns(reviews.c.finished_at.is_(None)).scalar_subquery()
    finished = select(namespaces.c.name, cycled, is_cycling, *map(_last_finished, tasks))
    found = defaultdict(list)
    for name, cycled_at, has_open_cycle, *done in connection.execute(
        finished.where(within(namespaces.c.name, namespace))
    ):
        for (schedule, entry), task, done_at in zip(beat_schedule.items(), tasks, done, strict=True):
            period = entry["schedule"] if isinstance(entry["schedule"], timedelta) else timedelta(days=1)
            last, looked_at = done_at or 0, slots.get(schedule, 0)
            if task == FULL_CYCLE.task:  # That job only starts a review, and it is the review that has to finish.
                last, looked_at = cycled_at.timestamp() if cycled_at else 0, 0 if has_open_cycle else looked_at
            if (since := unfinished.get((name, task))) is not None:
                looked_at = min(looked_at, since - period.total_seconds())
            success, run = (datetime.fromtimestamp(it, UTC) if it else None for it in (max(last, looked_at), last))
            found[name].append(Schedule(schedule, period, success, run))
    return found


def _unfinished_since(connection: Connection, namespace: str | None) -> dict[tuple[str, str], float]:
    """Return when each namespace's oldest unfinished job of each scheduled task was queued, or 0 if that is not known.

    It is not known once a job has failed or been put off, as that moves its due time.
    """
    lane, is_untried = jobs.c["namespace", "task"], jobs.c.last_error.is_(None) & jobs.c.waits_for.is_(None)
    statement = select(*lane, func.min(case((is_untried, jobs.c.due_at), else_=0)).label("since")).where(
        jobs.c.state.in_((JobState.WAITING, *IN_FLIGHT, JobState.DEAD)),
        within(jobs.c.namespace, namespace),
        jobs.c.task.in_([it["task"] for it in beat_schedule.values()]),
    )
    return {(it.namespace, it.task): it.since for it in connection.execute(statement.group_by(*lane))}
