"""The one base of all tasks: start, do the slow things, then commit the effects together with "done"."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from celery import shared_task

from hotwash.json_input import storable
from hotwash.messages import Message
from hotwash.redaction import redact
from workers.deeds import Deed, describe_deeds
from workers.delivery import leases
from workers.delivery.backend import Backend, process_backend
from workers.delivery.inbox import Stored, load_messages
from workers.delivery.kinds import KINDS, A, JobKind
from workers.delivery.leases import Job
from workers.delivery.results import DISCARDED, SKIPPED, JobFailed, Result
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

    def __init__(self, reason: str, *, seconds: float, others_seconds: float | None = None, summary: str = "") -> None:
        super().__init__(reason)
        self.summary = summary or reason
        """What Flower shows. It has to be given where the reason may hold a user's text."""
        self.seconds = seconds
        self.others_seconds = seconds if others_seconds is None else others_seconds
        """How long the jobs behind it wait."""


class PermanentFailure(Exception):
    """Raised by a handler whose job would only fail again, at a cost. It becomes a dead letter at once."""

    def __init__(self, summary: str, *, detail: str = "") -> None:
        super().__init__(f"{summary}: {detail}" if detail else summary)
        self.summary = summary
        """What Flower shows. The detail may hold a user's text, so only the dead letter and the log get it."""


class OneByOne(Exception):
    """Raised by a handler whose batch has jobs that fare differently. It is no failure: each runs again alone."""


class _LeaseLost(Exception):
    """Raised at the commit, where the task no longer holds all of its jobs."""


@dataclass(frozen=True)
class Batch:
    """Jobs of one kind, in one namespace."""

    backend: Backend
    namespace: str
    jobs: list[Job]
    failures: set[str] = field(default_factory=set)
    """The calls that failed, in words that hold no user's text. A task that goes on without them is no success."""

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
        def task(lease: str) -> Result:
            return run_batch(process_backend(), lease, handler).for_celery()

        HANDLERS[kind] = handler
        shared_task(name=kind.task, queue=kind.queue, throws=(JobFailed,))(task)  # `_run` logs a failure itself.
        return handler

    return register


def run_batch(backend: Backend, token: str, handler: Handler) -> Result:
    """Run a handler on a lease's jobs and commit its effects. Raises `JobFailed` where the handler fails."""

    def start() -> list[Job]:
        with backend.store.write() as connection:
            return leases.start(connection, token, seconds=backend.settings.lease_seconds)

    jobs = outlasting_outages(start)
    if not jobs:
        return SKIPPED
    goal_ids = list(dict.fromkeys(job.label for job in jobs if job.message_id))
    with logging_about(namespace=jobs[0].namespace, task=jobs[0].task, task_id=token, goal_ids=goal_ids):
        result = _run(Batch(backend, jobs[0].namespace, jobs), token, handler)
        _log.info("%s: %s", jobs[0].task, result.text)
        return result


def _run(batch: Batch, token: str, handler: Handler) -> Result:
    backend = batch.backend
    try:
        with _renewing(backend, token):
            effects = outlasting_outages(lambda: handler(batch))
            deeds = outlasting_outages(lambda: _commit(batch, token, effects))
    except _LeaseLost:
        return DISCARDED
    except Exception as error:
        return outlasting_outages(partial(_release, batch, token, error))
    finally:
        wake_dispatch(backend.redis)
    return Result.of_commit(describe_deeds(deeds, expected=KINDS[batch.jobs[0].task].deed), batch.failures)


def _commit(batch: Batch, token: str, effects: Effects) -> Counter[Deed]:
    with batch.backend.store.change(batch.namespace, past_fence=True) as change:
        if leases.finish(change.connection, token) != len(batch.jobs):
            raise _LeaseLost
        if change.fenced_for:  # Dispatch sent this batch just as the fence went up.
            raise Deferred(f"the namespace's {change.fenced_for}", seconds=1)
        effects(change)
        leases.mark_messages_done(change.connection, batch.message_ids)
    return change.deeds


def _release(batch: Batch, token: str, error: Exception) -> Result:
    """Give the jobs back as the handler's error asks: deferred, split or failed. The last raises `JobFailed`."""
    reason = storable(redact(str(error)))
    with batch.backend.store.write() as connection:
        if isinstance(error, Deferred):
            leases.defer(connection, token, seconds=error.seconds, others_seconds=error.others_seconds, reason=reason)
            return Result.of_deferral(error.summary)
        if isinstance(error, OneByOne):
            leases.split(connection, token)
            return Result.of_split(batch.failures)
        is_final = isinstance(error, PermanentFailure)
        dead = leases.fail(
            connection, token, reason=reason if is_final else storable(describe_error(error)), is_final=is_final
        )
    if isinstance(error, PermanentFailure):  # It was foreseen, so a traceback would add nothing.
        _log.warning("A job in namespace %r became a dead letter: %s", batch.namespace, reason)
        raise JobFailed.of(error.summary, is_dead=True) from None
    _log.error("A batch in namespace %r failed", batch.namespace, exc_info=error)
    # An exception's message can quote anything.
    raise JobFailed.of(f"{type(error).__name__}, as the worker's log shows", is_dead=dead > 0) from None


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
