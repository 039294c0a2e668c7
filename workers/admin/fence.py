"""Hold a namespace for an import or a forget, which then works in short transactions.

Behind a fence, no job runs and nobody else changes the namespace, though messages are still accepted. The holder keeps
renewing its hold. Once that has run out, a job or the next command takes over, and goes on from the notes.
"""

import logging
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, select, update
from sqlalchemy.exc import SQLAlchemyError

from hotwash.errors import ServiceUnavailable
from workers.delivery import leases
from workers.delivery.jobs import NewJob, enqueue
from workers.delivery.kinds import FINISH_LONG_WRITE
from workers.delivery.tables import JobState, jobs
from workers.errors import describe_error
from workers.store.fences import add_note
from workers.store.pacing import Pacer
from workers.store.schema import fence_notes, namespaces
from workers.store.sql import DatabaseClock
from workers.store.transactions import Change, Store

HOLD_SECONDS = 20
_RENEWALS_PER_HOLD = 5
_IS_ABANDONED = namespaces.c.fence_expires_at <= DatabaseClock()
_log = logging.getLogger(__name__)


class FenceState(NamedTuple):
    """What a fence is for, whether its holder is gone, and whether the namespace is half written."""

    work: str
    is_abandoned: bool
    is_hidden: bool


def read_fence(connection: Connection, namespace: str) -> FenceState | None:
    """Return the state of a namespace's fence, if it has one."""
    state = select(namespaces.c.fenced_for, _IS_ABANDONED, namespaces.c.is_hidden).filter_by(name=namespace)
    row = connection.execute(state.where(namespaces.c.fenced_for.is_not(None))).first()
    return FenceState(*row) if row else None


class Fence:
    """One process's hold on a namespace. It is renewed inside `with`, and given up at the end."""

    def __init__(self, store: Store, namespace: str) -> None:
        self.store, self.namespace = store, namespace
        self.pacer = Pacer(self._change)
        self._holder, self._ended = uuid.uuid4().hex, threading.Event()
        self._mine = update(namespaces).filter_by(name=namespace, fence_holder=self._holder)
        self.is_held = False

    def __enter__(self) -> "Fence":
        threading.Thread(target=self._keep_renewing, name="fence", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        if self.is_held:  # The work failed. Whoever finishes it need not wait for the hold to run out.
            with suppress(SQLAlchemyError), self.store.write() as connection:
                connection.execute(self._mine.values(fence_holder=None, fence_expires_at=0))

    def _keep_renewing(self) -> None:
        while not self._ended.wait(HOLD_SECONDS / _RENEWALS_PER_HOLD):
            try:
                with self.store.write() as connection:
                    connection.execute(self._mine.values(fence_expires_at=DatabaseClock() + HOLD_SECONDS))
            except SQLAlchemyError as error:
                _log.info("Could not renew a fence: %s", describe_error(error))

    @contextmanager
    def putting_up(self, work: str, *, hide: bool) -> Iterator[Change]:
        """Open the transaction that commits the intent. Raises `Fenced` where the namespace has a fence already."""
        with self.store.change(self.namespace) as change:
            # What running tasks have worked out may rest on what is about to change, so they start again.
            leases.revoke_all(change.connection, self.namespace)
            yield change
            this = update(namespaces).filter_by(name=self.namespace)
            change.connection.execute(this.values(fenced_for=work, **self._hold(), **_shown(change, is_hidden=hide)))
            job = NewJob(self.namespace, None, work)
            enqueue(change.connection, FINISH_LONG_WRITE, [job], delay=HOLD_SECONDS)
        self.is_held = True

    def take_over(self) -> str | None:
        """Take the fence if its holder is gone, and return the work that it is for."""
        abandoned = update(namespaces).where(namespaces.c.name == self.namespace, _IS_ABANDONED)
        with self.store.write() as connection:
            work: str | None = connection.scalar(abandoned.values(self._hold()).returning(namespaces.c.fenced_for))
        self.is_held = work is not None
        return work

    def _hold(self) -> dict[str, object]:
        return {"fence_holder": self._holder, "fence_expires_at": DatabaseClock() + HOLD_SECONDS}

    @contextmanager
    def _change(self) -> Iterator[Change]:
        with self.store.change(self.namespace, past_fence=True) as change:
            if not change.connection.execute(self._mine.values(self._hold())).rowcount:
                raise ServiceUnavailable(
                    f"The command stalled for over {HOLD_SECONDS} s, so the service took over. It undoes an import, "
                    "and finishes any other work. `hotwash status` shows when that is done."
                )
            yield change

    def note(self, change: Change, **note: Any) -> None:
        """Keep something for whoever may have to take over."""
        add_note(change.connection, self.namespace, **note)

    def notes(self) -> list[dict[str, Any]]:
        """Return the notes, the oldest first."""
        kept = select(fence_notes.c.note).filter_by(namespace=self.namespace).order_by(fence_notes.c.id)
        with self.store.read() as connection:
            return list(connection.scalars(kept))

    def show(self, change: Change) -> None:
        """Let recall and lists see the namespace again, while its jobs and changes still wait."""
        change.connection.execute(self._mine.values(_shown(change, is_hidden=False)))

    @contextmanager
    def lifting(self, *, min_revision: int = 0) -> Iterator[Change]:
        """Open the last transaction, which takes the fence away."""
        with self.pacer.change() as change:
            connection, revision = change.connection, max(change.revision, min_revision)
            # Dispatch may have sent a batch just as the fence went up.
            leases.revoke_all(connection, self.namespace)
            spare = {"state": JobState.WAITING, "namespace": self.namespace, "task": FINISH_LONG_WRITE.task}
            connection.execute(delete(jobs).filter_by(**spare))
            yield change
            connection.execute(delete(fence_notes).filter_by(namespace=self.namespace))
            gone = dict.fromkeys(("fenced_for", "fence_holder", "fence_expires_at"))
            connection.execute(self._mine.values(**gone, is_hidden=False, revision=revision, purged_at=revision))
        self.is_held = False


def _shown(change: Change, *, is_hidden: bool) -> dict[str, object]:
    """Return the values that hide or show a namespace. Either way, its indexes treat that as a purge."""
    return {"is_hidden": is_hidden, "purged_at": change.revision}
