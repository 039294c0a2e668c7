"""Queue jobs. Work is queued only inside the transaction that causes it."""

from collections.abc import Iterable
from typing import Any, Generic, NamedTuple

from sqlalchemy import Connection, Double, bindparam, insert, select

from workers.delivery.kinds import A, JobKind
from workers.delivery.tables import IN_FLIGHT, JobState, jobs
from workers.store.sql import DatabaseClock

# Nearly every batch runs these, so they are built once.
_INSERT = insert(jobs).values(
    state=JobState.WAITING, solo=False, attempts=0, due_at=DatabaseClock() + bindparam("delay", type_=Double)
)
_NOT_STARTED = (
    select(jobs.c.id)
    .where(
        jobs.c.state.in_((JobState.WAITING, JobState.SENT)),
        jobs.c.namespace == bindparam("namespace"),
        jobs.c.task == bindparam("task"),
        jobs.c.argument.is_(None),
    )
    .limit(1)
    .with_for_update()  # The lock keeps that job from starting before this transaction's rows can be seen.
)


class NewJob(NamedTuple, Generic[A]):
    """A job that is about to be queued."""

    namespace: str
    message_id: int | None
    label: str
    """What operators see in Flower: the goal's id, or what the job is for."""
    args: A | None = None


def enqueue(
    connection: Connection,
    kind: JobKind[A],
    new_jobs: Iterable[NewJob[A]],
    *,
    delay: float = 0,
    waits_for: str | None = None,
) -> None:
    """Queue jobs of one kind. With `waits_for`, `status` shows a delayed job as deferred, and not as due."""
    shared = {"task": kind.task, "waits_for": waits_for, "delay": delay}
    if rows := [_as_row(job) | shared for job in new_jobs]:
        connection.execute(_INSERT, rows)


def _as_row(job: NewJob[A]) -> dict[str, object]:
    argument = job.args and job.args.model_dump(exclude_defaults=True)
    return {"namespace": job.namespace, "message_id": job.message_id, "label": job.label, "argument": argument}


def enqueue_once(connection: Connection, kind: JobKind[Any], *, namespace: str, label: str | None = None) -> None:
    """Queue a job that sweeps up whatever there is to do, unless one has yet to start."""
    if connection.scalar(_NOT_STARTED, {"namespace": namespace, "task": kind.task}) is None:
        enqueue(connection, kind, [NewJob(namespace, None, label or kind.label)])


def unfinished_labels(
    connection: Connection, namespace: str, *kinds: JobKind[Any], deferred_too: bool = True
) -> set[str]:
    """Return the labels of the jobs of these kinds that are waiting or in flight."""
    statement = select(jobs.c.label).where(
        jobs.c.state.in_((JobState.WAITING, *IN_FLIGHT)),
        jobs.c.namespace == namespace,
        jobs.c.task.in_([kind.task for kind in kinds]),
    )
    return set(connection.scalars(statement if deferred_too else statement.where(jobs.c.waits_for.is_(None))))
