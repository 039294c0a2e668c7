"""The one base of all tasks: start, do the slow things, then commit the effects together with "done"."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from celery import shared_task

from hotwash.json_input import storable
from hotwash.messages import Message
from hotwash.redaction import redact
from workers.delivery import leases
from workers.delivery.backend import Backend, process_backend
from workers.delivery.inbox import Stored, load_messages
from workers.delivery.kinds import A, JobKind
from workers.delivery.leases import Job
from workers.delivery.tables import JobState
from workers.delivery.wake import wake_dispatch
from workers.errors import describe_error
from workers.logs import logging_about
from workers.store.engine import is_outage
from workers.store.transactions import Change

MAX_RUN_SECONDS = 600
_RENEWALS_PER_LEASE = 4
_OUTAGE_PAUSE_SECONDS = 0.5

T = TypeVar("T")
_log = logging.getLogger(__name__)


class Deferred(Exception):
    """Raised by a handler that has to wait for something outside itself. It is no failure."""

    def __init__(self, reason: str, *, seconds: float, others_seconds: float | None = None) -> None:
        super().__init__(reason)
        self.seconds = seconds
        self.others_seconds = seconds if others_seconds is None else others_seconds
        """How long the jobs behind it wait."""


class PermanentFailure(Exception):
    """Raised by a handler whose job would only fail again, at a cost. It becomes a dead letter at once."""


class OneByOne(Exception):
    """Raised by a handler whose batch has jobs that fare differently. It is no failure: each runs again alone."""


class JobFailed(Exception):
    """What Flower shows of a handler's error. Unlike the original, it is masked."""


class _LeaseLost(Exception):
    """Raised at the commit, where the task no longer holds all of its jobs."""


@dataclass(frozen=True)
class Batch:
    """Jobs of one kind, in one namespace."""

    backend: Backend
    namespace: str
    jobs: list[Job]

    @property
    def message_ids(self) -> list[int]:
        return [job.message_id for job in self.jobs if job.message_id is not None]

    def args(self, kind: JobKind[A]) -> A:
        """Return the argument of the batch's first job, for a kind that runs one job at a time."""
        return kind.read_args(self.jobs[0].argument)

    def messages(self) -> list[Stored[Message]]:
        """Read the messages that the jobs are for, in the order of their arrival."""
        with self.backend.store.read() as connection:
            return load_messages(connection, self.message_ids)


Effects = Callable[[Change], None]
"""Runs under the namespace's lock, and again if its transaction has to be retried. It does nothing slow."""
Handler = Callable[[Batch], Effects]
"""Runs outside any transaction."""

HANDLERS: dict[JobKind[Any], Handler] = {}


def handles(kind: JobKind[Any]) -> Callable[[Handler], Handler]:
    """Make a handler the Celery task for a kind of job."""

    def register(handler: Handler) -> Handler:
        def task(lease: str) -> str:
            return run_batch(process_backend(), lease, handler)

        HANDLERS[kind] = handler
        shared_task(name=kind.task, queue=kind.queue)(task)
        return handler

    return register


def run_batch(backend: Backend, token: str, handler: Handler) -> str:
    """Run a handler on a lease's jobs and commit its effects. Returns a line for Flower."""

    def start() -> list[Job]:
        with backend.store.write() as connection:
            return leases.start(connection, token, seconds=backend.settings.lease_seconds)

    jobs = outlasting_outages(start)
    if not jobs:
        return "skipped: these jobs were sent again"
    goal_ids = list(dict.fromkeys(job.label for job in jobs if job.message_id))
    with logging_about(namespace=jobs[0].namespace, task=jobs[0].task, task_id=token, goal_ids=goal_ids):
        outcome = _run(Batch(backend, jobs[0].namespace, jobs), token, handler)
        _log.info("%s: %s", jobs[0].task, outcome)
        return outcome


def _run(batch: Batch, token: str, handler: Handler) -> str:
    backend = batch.backend
    try:
        with _renewing(backend, token):
            effects = outlasting_outages(lambda: handler(batch))
            outlasting_outages(lambda: _commit(batch, token, effects))
    except _LeaseLost:
        return "discarded: the lease ran out, and another task has these jobs"
    except Exception as error:
        outlasting_outages(partial(_release, backend, token, error))
        if isinstance(error, Deferred):
            return redact(f"deferred: {error}")
        if isinstance(error, OneByOne):
            return "split: these jobs run again one by one"
        _log.exception("A batch in namespace %r failed", batch.namespace)
        raise JobFailed(describe_error(error)) from None
    finally:
        wake_dispatch(backend.redis)
    return f"{len(batch.jobs)} done"


def _commit(batch: Batch, token: str, effects: Effects) -> None:
    with batch.backend.store.change(batch.namespace, past_fence=True) as change:
        if leases.finish(change.connection, token) != len(batch.jobs):
            raise _LeaseLost
        if change.fenced_for:  # Dispatch sent this batch just as the fence went up.
            raise Deferred(f"the namespace's {change.fenced_for}", seconds=1)
        effects(change)
        leases.mark_messages_done(change.connection, batch.message_ids)


def _release(backend: Backend, token: str, error: Exception) -> None:
    """Give the jobs back as the handler's error asks: deferred, split or failed."""
    with backend.store.write() as connection:
        if isinstance(error, Deferred):
            reason = storable(redact(str(error)))
            leases.defer(connection, token, seconds=error.seconds, others_seconds=error.others_seconds, reason=reason)
        elif isinstance(error, OneByOne):
            leases.split(connection, token)
        elif isinstance(error, PermanentFailure):
            leases.fail(connection, token, reason=storable(redact(str(error))), is_final=True)
        else:
            leases.fail(connection, token, reason=storable(describe_error(error)))


def outlasting_outages(action: Callable[[], T]) -> T:
    """Call `action` and return its result, trying again for as long as the database is out."""
    has_warned = False
    while True:
        try:
            return action()
        except Exception as error:
            if not is_outage(error):
                raise
            if not has_warned:
                _log.warning("Waiting for the database: %s", describe_error(error))
                has_warned = True
            time.sleep(_OUTAGE_PAUSE_SECONDS)


@contextmanager
def _renewing(backend: Backend, token: str) -> Iterator[None]:
    """Renew a lease from a thread while the block runs."""
    seconds = backend.settings.lease_seconds
    finished = threading.Event()
    give_up_at = time.monotonic() + MAX_RUN_SECONDS  # A thread that hangs cannot be killed, only outlived.

    def renew() -> None:
        while not finished.wait(seconds / _RENEWALS_PER_LEASE) and time.monotonic() < give_up_at:
            try:
                with backend.store.write() as connection:
                    leases.renew(connection, token, JobState.RUNNING, seconds=seconds)
            except Exception as error:
                _log.info("Could not renew a lease: %s", describe_error(error))

    threading.Thread(target=renew, name="lease", daemon=True).start()
    try:
        yield
    finally:
        finished.set()
