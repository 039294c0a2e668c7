"""The three ways to use the database: read, write, and change a namespace."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import URL, Connection, event

from workers.deeds import Deed
from workers.store import clock
from workers.store.engine import MAX_WRITERS, WRITES, open_engine
from workers.store.fences import Fenced, fenced_for
from workers.store.schema import namespaces
from workers.store.sql import add_to_counter, upsert_built_once

_WAIT_FOR_TURN_SECONDS = 1
WAIT_AT_A_FENCE_SECONDS, _LOOK_EVERY_SECONDS = 3.0, 0.05
_NEXT_REVISION = upsert_built_once(
    namespaces,
    lambda insert: (
        insert.values(revision=1)
        .on_conflict_do_update(index_elements=["name"], set_={"revision": namespaces.c.revision + 1})
        .returning(namespaces.c.revision, namespaces.c.fenced_for)
    ),
)


@dataclass(frozen=True)
class Change:
    """A transaction that holds its namespace's lock, so changes to one namespace commit in revision order."""

    connection: Connection
    namespace: str
    revision: int
    now: datetime
    after_commit: list[Callable[[], None]] = field(default_factory=list)
    fenced_for: str | None = None
    deeds: Counter[Deed] = field(default_factory=Counter)

    def count(self, deed: Deed, number: int = 1) -> None:
        """Count something that this transaction did, for its task's result."""
        self.deeds[deed] += number

    def next_name(self, prefix: str) -> str:
        """Return the next id with this prefix, such as `sig-3`. Each namespace counts by itself."""
        return f"{prefix}-{add_to_counter(self.connection, self.namespace, prefix)}"


class Store:
    """The database, which gives out connections to read, to write, or to change a namespace."""

    def __init__(self, url: URL) -> None:
        self.engine = open_engine(url)
        self._writer = self.engine.execution_options(**{WRITES: True})
        self._is_sqlite, self._writing = url.get_backend_name() == "sqlite", threading.Lock()
        # Writers that wait for a lock must leave connections for readers.
        self._room_to_write = threading.Semaphore(MAX_WRITERS)
        self.connections_opened = 0
        event.listen(self.engine, "connect", self._count_connection)

    def _count_connection(self, *_: object) -> None:
        self.connections_opened += 1

    @property
    def description(self) -> str:
        """Which database this is, for messages. It holds no password."""
        url = self.engine.url
        if url.get_backend_name() == "sqlite":
            return f"SQLite at {url.database}"
        return f"PostgreSQL at {url.host or 'a local socket'}:{url.port or 5432}/{url.database}"

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Open a connection for reading. Nothing is committed."""
        with self.engine.connect() as connection:
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Open a connection on which every read sees the same moment, as it always does on SQLite."""
        with self.read() as connection:
            if connection.dialect.name == "postgresql":
                connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield connection

    def drop_old_pages(self) -> None:
        """Empty SQLite's log, which holds deleted rows until it is written over. While a reader needs it, it stays."""
        if self._is_sqlite:
            with closing(self.engine.raw_connection()) as connection:
                connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Open a transaction that commits when the block ends. It takes no namespace's lock."""
        with self._room_to_write, self._turn(), self._writer.begin() as connection:
            yield connection

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Queue this process's writers on SQLite, so that only one of them polls the file's lock."""
        has_turn = self._is_sqlite and self._writing.acquire(timeout=_WAIT_FOR_TURN_SECONDS)
        try:
            yield
        finally:
            if has_turn:
                self._writing.release()

    def let_writers_finish(self) -> None:
        """Pause a busy thread while another thread of this process writes to SQLite.

        A writer needs Python's lock back after each row, and holds SQLite's meanwhile.
        """
        if self._writing.locked():
            with self._turn():
                pass

    @contextmanager
    def change(self, namespace: str, *, past_fence: bool = False) -> Iterator[Change]:
        """Open a transaction that locks a namespace and raises its revision, creating it if it is new.

        The change's `after_commit` actions run once it has committed. While an import or a forget has the namespace, it
        waits a little and then raises `Fenced`, unless the change is one that may go `past_fence`.
        """
        give_up_at = time.monotonic() + WAIT_AT_A_FENCE_SECONDS
        while True:
            with self.write() as connection:
                revision, work = connection.execute(_NEXT_REVISION(connection), {"name": namespace}).one()
                if past_fence or not work:
                    change = Change(connection, namespace, revision, clock.now(), fenced_for=work)
                    yield change
                    break
                connection.rollback()
            if not self._fence_lifts(namespace, by=give_up_at):
                raise Fenced(namespace, work)
        for action in change.after_commit:
            action()

    def _fence_lifts(self, namespace: str, *, by: float) -> bool:
        """Wait for an import or a forget to end, with no lock held, and return whether it did in time."""
        while time.monotonic() < by:
            time.sleep(_LOOK_EVERY_SECONDS)
            with self.read() as connection:
                if not fenced_for(connection, namespace):
                    return True
        return False
