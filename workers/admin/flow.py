"""How work is moving: the backlog, latency and the schedules. The metrics and the dashboard both show it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from redis import Redis, RedisError
from sqlalchemy import Connection, func, select

from beat_schedule import beat_schedule
from hotwash.stream import STREAM
from workers.delivery.kinds import FULL_CYCLE, IMMEDIATE_LEARNING, KINDS, QUEUES
from workers.delivery.tables import IN_FLIGHT, JobState, jobs, messages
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


def backlog(connection: Connection, namespace: str) -> dict[str, Backlog]:
    """Count a namespace's unfinished jobs, by queue."""
    open_jobs = select(jobs.c.state, jobs.c.task, (DatabaseClock() - jobs.c.due_at).label("late")).where(
        jobs.c.state.in_((JobState.WAITING, *IN_FLIGHT)), jobs.c.namespace == namespace, jobs.c.task.in_(KINDS)
    )
    it = open_jobs.subquery().c
    due = func.count().filter(it.late >= 0).label("due")
    groups = select(it.state, it.task, func.count().label("total"), due, func.max(it.late).label("late"))
    by_queue = {queue: Backlog() for queue in QUEUES}
    for row in connection.execute(groups.group_by(it.state, it.task)):
        queue = by_queue[KINDS[row.task].queue]
        if row.state == JobState.RUNNING:
            queue.running += row.total
        else:
            queue.due, queue.deferred = queue.due + row.due, queue.deferred + row.total - row.due
            queue.oldest_seconds = max(queue.oldest_seconds, row.late)
    return by_queue


def latencies(connection: Connection, namespace: str) -> list[float]:
    """Return the seconds from stored to recallable for the latest completions, the shortest first."""
    latest = (
        select(jobs.c.finished_at, messages.c.received_at)
        .join_from(jobs, messages)
        .where(jobs.c.state == JobState.DONE, jobs.c.namespace == namespace, jobs.c.task == IMMEDIATE_LEARNING.task)
        .order_by(jobs.c.due_at.desc())
        .limit(LATENCY_SAMPLE)
    )
    since = connection.execute(select(DatabaseClock())).scalar_one() - LATENCY_WINDOW.total_seconds()
    return sorted(max(0, done - stored.timestamp()) for done, stored in connection.execute(latest) if done >= since)


def quantile(ordered: list[float], share: float) -> float:
    """Return the value at this share of the way through a sorted list, which must not be empty."""
    return ordered[min(len(ordered) - 1, int(share * len(ordered)))]


def schedule_states(connection: Connection, namespace: str) -> Iterator[Schedule]:
    """Yield each of beat's schedules, with when it last succeeded for this namespace."""
    for name, entry in beat_schedule.items():
        if entry["task"] == FULL_CYCLE.task:  # That job only starts a review.
            finished = select(func.max(reviews.c.finished_at)).filter_by(namespace=namespace, mode="full-cycle")
            last = connection.scalar(finished)
        else:
            done = select(jobs.c.finished_at).filter_by(state=JobState.DONE, namespace=namespace, task=entry["task"])
            seconds = connection.scalar(done.order_by(jobs.c.due_at.desc()).limit(1))
            last = datetime.fromtimestamp(seconds, UTC) if seconds else None
        yield Schedule(name, entry["schedule"] if isinstance(entry["schedule"], timedelta) else timedelta(days=1), last)
