"""Queue jobs. Work is queued only inside the transaction that causes it."""

from collections.abc import Iterable
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from workers.delivery.kinds import JobKind
from workers.delivery.tables import JobState, jobs
from workers.store.sql import DatabaseClock

KEEP_UPKEEP_JOBS_FOR = timedelta(days=1)


class NewJob(NamedTuple):
    namespace: str
    message_id: int | None
    label: str
    """What operators see in Flower: the goal's id, or what the job is for."""


def enqueue(connection: Connection, kind: JobKind, new_jobs: Iterable[NewJob]) -> None:
    if rows := [job._asdict() for job in new_jobs]:
        shared = {"task": kind.task, "state": JobState.WAITING, "solo": False, "attempts": 0}
        connection.execute(insert(jobs).values(**shared, due_at=DatabaseClock()), rows)


def enqueue_once(connection: Connection, kind: JobKind, *, namespace: str, label: str) -> None:
    """Queue a job that sweeps up whatever there is to do, unless one has yet to start."""
    not_started = select(jobs.c.id).where(
        jobs.c.state.in_((JobState.WAITING, JobState.SENT)), jobs.c.namespace == namespace, jobs.c.task == kind.task
    )
    # The lock keeps that job from starting before this transaction's rows can be seen.
    if connection.scalar(not_started.limit(1).with_for_update()) is None:
        enqueue(connection, kind, [NewJob(namespace, None, label)])


def prune_upkeep_jobs(connection: Connection, namespace: str) -> None:
    """A message's jobs stay, for `explain`. Those of schedules and sweeps would pile up for ever."""
    connection.execute(
        delete(jobs).where(
            jobs.c.state == JobState.DONE,
            jobs.c.namespace == namespace,
            jobs.c.message_id.is_(None),
            jobs.c.finished_at < DatabaseClock() - KEEP_UPKEEP_JOBS_FOR.total_seconds(),
        )
    )
