"""Hold what follows a namespace in memory, such as its search index, for as long as it is in use."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from sqlalchemy import Connection

from workers.store.fences import FORGET, hidden_for
from workers.store.sql import read_revisions

KEEP_SECONDS = 7 * 86_400
# One of this size is built again sooner than a hook gives up.
SMALL, KEEP_SMALL_SECONDS = 1000, 600
# About a gigabyte of indexes. Past it, the least recently used go first.
MAX_TOTAL_SIZE = 400_000
_SWEEP_EVERY_SECONDS = 10


class Follower(Protocol):
    """A view of one namespace that can be brought up to date. Its length is what it holds."""

    revision: int

    def __len__(self) -> int: ...
    def catch_up(self, connection: Connection, revision: int, *, is_purged: bool) -> None: ...


F = TypeVar("F", bound=Follower)


@dataclass
class Slot(Generic[F]):
    """A namespace's place for its follower."""

    namespace: str
    follower: F | None = None
    used_at: float = 0
    lock: threading.Lock = field(default_factory=threading.Lock)

    def current(self, connection: Connection, create: Callable[[], F], *, through_a_forget: bool = False) -> F:
        """Return the follower as of the namespace's latest revision. One that cannot catch up is built afresh.

        A half written namespace shows as empty, unless the follower is to be followed `through_a_forget`.
        """
        revisions, follower = read_revisions(connection, self.namespace), self.follower
        if revisions.is_hidden and not (through_a_forget and hidden_for(connection, self.namespace) == FORGET):
            return create()
        if follower is None or follower.revision > revisions.latest:  # The database was restored.
            follower = create()
        if revisions.latest != follower.revision:
            is_purged = revisions.is_hidden or 0 < follower.revision < revisions.purged_at
            self.follower = None if is_purged else self.follower  # One that fails half-way through that is of no use.
            follower.catch_up(connection, revisions.latest, is_purged=is_purged)
        self.follower = follower
        return follower


class Followers(Generic[F]):
    """One follower for each namespace that is in use."""

    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self._slots: dict[str, Slot[F]] = {}
        self._lock, self._now = threading.Lock(), now
        self._swept_at = now()

    @contextmanager
    def holding(self, namespace: str) -> Iterator[Slot[F]]:
        """Give this thread a namespace's slot to itself."""
        with self._lock:
            slot = self._slots.get(namespace) or self._slots.setdefault(namespace, Slot(namespace))
            slot.used_at = self._now()
            if slot.used_at - self._swept_at >= _SWEEP_EVERY_SECONDS:
                self._sweep(slot.used_at)
        with slot.lock:
            yield slot

    def _sweep(self, now: float) -> None:
        self._swept_at, total = now, 0
        for slot in sorted(self._slots.values(), key=lambda it: -it.used_at):
            size = len(slot.follower or ())
            is_idle = now - slot.used_at > (KEEP_SMALL_SECONDS if size <= SMALL else KEEP_SECONDS)
            if (is_idle or total > MAX_TOTAL_SIZE) and not slot.lock.locked():
                del self._slots[slot.namespace]
            else:
                total += size
