"""A lease lets one task run one batch of jobs. Each step here succeeds only while the lease still holds.

A job goes from waiting to sent, running and done. Short of done it goes back to waiting, or is dead.
"""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from sqlalchemy import BindParameter, Connection, Double, Integer, Update, bindparam, case, exists, select, update

from workers.delivery.dead_letters import bury_job
from workers.delivery.job_args import MessageArgs
from workers.delivery.kinds import FINISH_LONG_WRITE, JobKind
from workers.delivery.retry import SUSPECT_AFTER_ATTEMPTS, retry_delay
from workers.delivery.rows import FailedJobRow
from workers.delivery.tables import IN_FLIGHT, JobState, MessageState, jobs, messages
from workers.store.rows import all_of, columns_for
from workers.store.sql import IDS, DatabaseClock

_RELEASED = {"lease": None, "lease_expires_at": None}
# A batch's failure says nothing about any one of its jobs, so only the runs after it count.
_ONE_IF_SOLO = case((jobs.c.solo, 1), else_=0)


@dataclass(frozen=True)
class Lease:
    """A batch of jobs that has been granted, and is about to be sent to Celery under `token`."""

    token: str
    kind: JobKind[Any]
    namespace: str
    labels: list[str]
    is_suspect: bool


@dataclass(frozen=True)
class Job:
    """A job as its handler sees it."""

    id: int
    namespace: str
    task: str
    message_id: int | None
    label: str
    argument: object
    """As it is stored. `Batch.args` gives it its type."""


def _held(token: str | BindParameter[str], state: JobState) -> Update:
    """Start an update of the jobs that a lease still holds in this state."""
    # `|| ''` keeps the planner on the lease's index, and off the far larger range of the state's.
    return update(jobs).where(jobs.c.lease == token, jobs.c.state + "" == state)


# Every batch runs these, so they are built once.
_TOKEN = bindparam("token", type_=jobs.c.lease.type)
_EXPIRY = DatabaseClock() + bindparam("seconds", type_=Double)
_DUE = (
    select(jobs.c.id, jobs.c.label, jobs.c.solo, jobs.c.attempts, jobs.c.argument)
    .where(
        jobs.c.state == JobState.WAITING,
        jobs.c.namespace == bindparam("namespace"),
        jobs.c.task == bindparam("task"),
        jobs.c.due_at <= DatabaseClock(),
    )
    .order_by(jobs.c.due_at, jobs.c.id)
    .limit(bindparam("room", type_=Integer))
    .with_for_update(skip_locked=True)
)
_DUE_AND_NO_SUSPECT = _DUE.where(jobs.c.attempts < SUSPECT_AFTER_ATTEMPTS)
_SEND = update(jobs).where(jobs.c.id.in_(IDS)).values(state=JobState.SENT, lease=_TOKEN, lease_expires_at=_EXPIRY)
_START = (
    _held(_TOKEN, JobState.SENT)
    .values(state=JobState.RUNNING, lease_expires_at=_EXPIRY, attempts=jobs.c.attempts + _ONE_IF_SOLO)
    .returning(jobs.c.id, jobs.c.namespace, jobs.c.task, jobs.c.message_id, jobs.c.label, jobs.c.argument)
)
_FINISH = _held(_TOKEN, JobState.RUNNING).values(
    state=JobState.DONE, finished_at=DatabaseClock(), waits_for=None, **_RELEASED
)
_UNFINISHED = exists().where(jobs.c.message_id == messages.c.id, jobs.c.state != JobState.DONE)
_MARK_DONE = update(messages).where(messages.c.id.in_(IDS), ~_UNFINISHED).values(state=MessageState.DONE)


def _is_light(kind: JobKind[Any], argument: object) -> bool:
    return kind.args is MessageArgs and argument is not None and kind.read_args(argument).light


def grant(
    connection: Connection,
    kind: JobKind[Any],
    *,
    namespace: str,
    seconds: float,
    allow_suspect: bool,
    at_most: int | None = None,
) -> Lease | None:
    """Lease the next batch that is due. A job that has failed before is a batch by itself."""
    room = (at_most or kind.batch_size) * kind.light_jobs_per_place
    due = _DUE if allow_suspect else _DUE_AND_NO_SUSPECT
    rows = connection.execute(due, {"namespace": namespace, "task": kind.task, "room": room}).all()
    taken = accumulate(1 if _is_light(kind, row.argument) else kind.light_jobs_per_place for row in rows)
    rows = [row for row, total in zip(rows, taken, strict=True) if total <= room]
    if not rows:
        return None
    batch = rows[:1] if rows[0].solo else [row for row in rows if not row.solo]
    token = str(uuid.uuid4())
    connection.execute(_SEND, {"ids": [row.id for row in batch], "token": token, "seconds": seconds})
    return Lease(token, kind, namespace, [row.label for row in batch], batch[0].attempts >= SUSPECT_AFTER_ATTEMPTS)


def start(connection: Connection, token: str, *, seconds: float) -> list[Job]:
    """Mark a lease's jobs as running and return them, or none where the lease is stale.

    The attempt is counted now, as a job that kills its worker cannot do it later.
    """
    started = connection.execute(_START, {"token": token, "seconds": seconds})
    return sorted((Job(*row) for row in started), key=lambda job: job.id)


def renew(connection: Connection, token: str, state: JobState, *, seconds: float) -> None:
    """Make a lease last `seconds` from now, if its jobs are still in this state."""
    connection.execute(_held(token, state).values(lease_expires_at=DatabaseClock() + seconds))


def finish(connection: Connection, token: str) -> int:
    """Mark a lease's jobs as done, and return how many it still held."""
    return connection.execute(_FINISH, {"token": token}).rowcount


def mark_messages_done(connection: Connection, message_ids: Sequence[int]) -> None:
    """Mark as done those of these messages whose jobs are all done."""
    if message_ids:
        connection.execute(_MARK_DONE, {"ids": list(message_ids)})


def requeue_unstarted(connection: Connection, token: str) -> None:
    """Put back the jobs of a lease that no task started, at no cost in attempts.

    The Celery message was lost, which is no fault of the jobs.
    """
    connection.execute(_held(token, JobState.SENT).values(state=JobState.WAITING, **_RELEASED))


def split(connection: Connection, token: str) -> None:
    """Put a lease's running jobs back, to run one by one."""
    connection.execute(_held(token, JobState.RUNNING).values(state=JobState.WAITING, solo=True, **_RELEASED))


def revoke_all(connection: Connection, namespace: str) -> None:
    """Take back all of a namespace's leases, at no cost in attempts.

    The tasks that hold them can no longer commit, and their jobs run again.
    """
    given_back = jobs.c.attempts - case((jobs.c.state == JobState.RUNNING, _ONE_IF_SOLO), else_=0)
    held = update(jobs).where(jobs.c.state.in_(IN_FLIGHT), jobs.c.namespace == namespace)
    held = held.where(jobs.c.task != FINISH_LONG_WRITE.task)  # It may be the one that asks.
    connection.execute(held.values(state=JobState.WAITING, attempts=given_back, **_RELEASED))


def defer(connection: Connection, token: str, *, seconds: float, others_seconds: float, reason: str) -> None:
    """Put a lease's jobs off for `seconds`, to wait for something outside them.

    That is no failure, so the attempt is given back. The jobs behind them need the same thing, so they wait for
    `others_seconds`, and don't each find that out through Celery. Those that run alone are few, and may have what they
    need already. Where the others need not wait, the trouble is these jobs' own, and they join no batch again.
    """
    waiting = {"state": JobState.WAITING, "waits_for": reason}
    given_back = _held(token, JobState.RUNNING).values(
        **waiting, **_RELEASED, due_at=DatabaseClock() + seconds, attempts=jobs.c.attempts - _ONE_IF_SOLO
    )
    if seconds and not others_seconds:
        connection.execute(given_back.values(solo=True))
    elif job := connection.execute(given_back.returning(jobs.c.namespace, jobs.c.task)).first():
        alike = (jobs.c.state == JobState.WAITING, jobs.c.namespace == job.namespace, jobs.c.task == job.task)
        behind = update(jobs).where(*alike, jobs.c.due_at < DatabaseClock(), ~jobs.c.solo)
        connection.execute(behind.values(**waiting, due_at=DatabaseClock() + others_seconds))


def fail(connection: Connection, token: str, *, reason: str, is_final: bool = False) -> int:
    """Put back the jobs of a batch that raised or died, to run one by one after a delay.

    A job becomes a dead letter once it is out of attempts, or at once with `is_final`. Returns how many did.
    """
    failed = connection.execute(
        _held(token, JobState.RUNNING)
        .values(state=JobState.WAITING, solo=True, last_error=reason, waits_for=None, **_RELEASED)
        .returning(*columns_for(FailedJobRow, jobs))
    )
    dead = 0
    for job in all_of(FailedJobRow, failed):
        delay = retry_delay(attempts=job.attempts)
        dead += is_final or delay is None
        if is_final:
            bury_job(connection, job, reason=f"{job.task} failed: {reason}")
        elif delay is None:
            bury_job(connection, job, reason=f"{job.task} failed {job.attempts} times; the last time: {reason}")
        elif delay:
            connection.execute(update(jobs).where(jobs.c.id == job.id).values(due_at=DatabaseClock() + delay))
    return dead
