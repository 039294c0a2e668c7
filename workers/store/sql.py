"""The few statements that SQLite and PostgreSQL spell differently, and the counters built on them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeVar, TypeVarTuple

from sqlalchemy import Connection, Double, Executable, Integer, Row, Select, Table, bindparam, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from workers.store.schema import counters, namespaces

T = TypeVar("T")
Ts = TypeVarTuple("Ts")
_ROWS_AT_A_TIME = 1000

IDS = bindparam("ids", type_=Integer, expanding=True)
"""For a statement that is built once. On a hot path, building one takes longer than running it."""


class DatabaseClock(FunctionElement[float]):
    """Epoch seconds by the database's clock, the one clock that all machines share."""

    type = Double()
    inherit_cache = True


@compiles(DatabaseClock, "sqlite")
def _sqlite_clock(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(DatabaseClock, "postgresql")
def _postgresql_clock(*_: Any, **__: Any) -> str:
    # Unlike clock_timestamp(), this is stable within a statement, so an index can use it.
    return "CAST(EXTRACT(EPOCH FROM statement_timestamp()) AS DOUBLE PRECISION)"


def upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """Start an INSERT that can take an ON CONFLICT clause, on either database."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def upsert_built_once(
    table: Table, build: Callable[[sqlite.Insert | postgresql.Insert], Executable]
) -> Callable[[Connection], Executable]:
    """Build an upsert for each database, and return a function that picks the one for a connection."""
    built = {"sqlite": build(sqlite.insert(table)), "postgresql": build(postgresql.insert(table))}
    return lambda connection: built[connection.dialect.name]


def in_pages(values: Iterable[T], *, size: int = 5000) -> Iterator[list[T]]:
    """Split values into lists that fit an `IN` clause, as both databases limit a statement's parameters."""
    remaining = iter(values)
    while page := list(islice(remaining, size)):
        yield page


def streamed(connection: Connection, statement: Select[*Ts]) -> Iterator[Sequence[Row[*Ts]]]:
    """Run a query and yield its rows a page at a time, for a result of any size.

    Read whole, it fills memory, and PostgreSQL takes its reader for frozen.
    """
    return connection.execute(statement.execution_options(yield_per=_ROWS_AT_A_TIME)).partitions()


def ensure_namespaces(connection: Connection, names: Iterable[str]) -> None:
    """Create those of these namespaces that do not exist yet."""
    wanted = set(names)
    # Looking first avoids waiting on PostgreSQL for a task that holds the row.
    missing = wanted - set(connection.scalars(select(namespaces.c.name).where(namespaces.c.name.in_(wanted))))
    if missing:
        rows = [{"name": name, "revision": 0} for name in sorted(missing)]
        connection.execute(upsert(connection, namespaces).on_conflict_do_nothing(), rows)


class Revisions(NamedTuple):
    """A namespace's latest revision, the one at which rows were last deleted, and whether it is half written."""

    latest: int = 0
    purged_at: int = 0
    is_hidden: bool = False

    def can_follow(self, seen: int) -> bool:
        """Whether an index that has `seen` that much can catch up. A revision goes back when a database is restored."""
        return self.purged_at <= seen <= self.latest


_REVISIONS = select(*namespaces.c["revision", "purged_at", "is_hidden"]).filter_by(name=bindparam("namespace"))


def read_revisions(connection: Connection, namespace: str) -> Revisions:
    """Return a namespace's revisions, which are zero where it does not exist."""
    return Revisions(*connection.execute(_REVISIONS, {"namespace": namespace}).first() or ())


_ADD_TO_COUNTER = upsert_built_once(
    counters,
    lambda insert: insert.on_conflict_do_update(
        index_elements=["namespace", "name"], set_={"value": counters.c.value + insert.excluded.value}
    ).returning(counters.c.value),
)
_COUNTER = select(counters.c.value).filter_by(namespace=bindparam("namespace"), name=bindparam("name"))


def add_to_counter(connection: Connection, namespace: str, name: str, amount: int = 1) -> int:
    """Add to one of a namespace's counters, and return the new value."""
    row = {"namespace": namespace, "name": name, "value": amount}
    return int(connection.execute(_ADD_TO_COUNTER(connection), row).scalar_one())


def set_counter(connection: Connection, namespace: str, name: str, value: int) -> None:
    """Set one of a namespace's counters, creating it if need be."""
    statement = upsert(connection, counters).values(namespace=namespace, name=name, value=value)
    connection.execute(statement.on_conflict_do_update(index_elements=["namespace", "name"], set_={"value": value}))


def read_counter(connection: Connection, namespace: str, name: str) -> int:
    """Return one of a namespace's counters, or 0 where it was never set."""
    return connection.scalar(_COUNTER, {"namespace": namespace, "name": name}) or 0
