"""Open SQLite or PostgreSQL with the settings that the delivery promise rests on."""

import sqlite3
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, cast

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url
from sqlalchemy.pool import ConnectionPoolEntry

from hotwash.errors import HotwashError
from hotwash.redaction import redact
from workers.settings import SQLITE_FILE, Settings

WRITES = "hotwash_writes"
# Not Alembic's default name, as the database may be shared with another project that uses Alembic.
VERSION_TABLE = "hotwash_version"
_POOL_SIZE, _POOL_OVERFLOW = 4, 8
MAX_WRITERS = 8
_OLDEST_SQLITE = (3, 35)  # The first with RETURNING.
_SQLITE_BUSY_SECONDS = 5
_SQLITE_EAGER_SECONDS, _SQLITE_RETRY_SECONDS = 0.5, 0.002
_SQLITE_PRAGMAS = (
    *("synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"),
    # Each message touches a random page of the keys' index. With a longer log, one write-back covers more of them.
    "wal_autocheckpoint=8000",
)
_SQLITE_OUTAGES = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_PROTOCOL,
}
_POSTGRESQL_SETTINGS = {
    # A frozen process must not hold a namespace's lock for ever.
    "idle_in_transaction_session_timeout": "20s",
    # Statements here are short. With no statistics yet, the planner would spend far longer compiling one.
    "jit": "off",
}
_POOLED = "hotwash_pooled"
_POSTGRESQL_LIMIT_EXCEEDED = "54"
_POSTGRESQL_TRANSACTION_STATE = "25"  # Read-only after a failover, or ended for idling.


def database_url(settings: Settings) -> URL:
    """Return the URL of the configured database, by default a SQLite file in the home folder."""
    if not settings.database_url:
        return URL.create("sqlite", database=str(settings.home / SQLITE_FILE))
    try:
        url = make_url(settings.database_url)
    except (exc.ArgumentError, ValueError):
        url = URL.create("unreadable")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return URL.create("sqlite", database=str(Path(str(url.database)).expanduser().absolute()))
    raise HotwashError(
        f"HOTWASH_DATABASE_URL is {redact(settings.database_url)!r}. "
        "Give postgresql://USER:PASSWORD@HOST/DATABASE or sqlite:///FILE, or leave it unset."
    )


def open_engine(url: URL) -> Engine:
    """Create an engine for SQLite or PostgreSQL, with Hotwash's pool, time-outs and transaction settings."""
    options: dict[str, Any] = {"hide_parameters": True, "pool_size": _POOL_SIZE, "max_overflow": _POOL_OVERFLOW}
    if url.get_backend_name() == "sqlite":
        _require_recent_sqlite()
        engine = create_engine(url, connect_args={"timeout": _SQLITE_BUSY_SECONDS}, **options)
        event.listen(engine, "connect", _prepare_sqlite)
        event.listen(engine, "begin", _begin_sqlite)
        return engine
    network = {"connect_timeout": 3, "keepalives_idle": 10, "keepalives_interval": 3, "tcp_user_timeout": 20_000}
    try:
        engine = create_engine(
            url,
            pool_pre_ping=True,
            isolation_level="READ COMMITTED",
            connect_args={name: value for name, value in network.items() if name not in url.query},
            **options,
        )
    except ImportError:
        raise HotwashError(
            "PostgreSQL needs a driver. Install Hotwash with its `postgres` extra, or `pip install 'psycopg[binary]'`."
        ) from None
    # Before SQLAlchemy's own first queries, which fail obscurely on SQL_ASCII.
    event.listen(engine, "connect", partial(_prepare_postgresql, engine), insert=True)
    return engine


def _require_recent_sqlite() -> None:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise HotwashError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and Hotwash needs 3.35 or newer. Install Hotwash under "
            "a Python that brings its own, such as uv's or conda-forge's, or set HOTWASH_DATABASE_URL to a PostgreSQL."
        )


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # We emit BEGIN ourselves.
    # The journal mode is stored in the file, so another program's file keeps its own until Hotwash's tables are in it.
    is_ours = "SELECT coalesce(max(name = ?), 1) FROM sqlite_master"
    if connection.execute(is_ours, [VERSION_TABLE]).fetchall() == [(1,)]:
        connection.execute("PRAGMA journal_mode=WAL")
    for pragma in _SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    # A reader that turns into a writer fails at once if another wrote meanwhile, so writers lock first.
    if not connection.get_execution_options().get(WRITES):
        connection.exec_driver_sql("BEGIN")
    elif not _lock_eagerly(cast(sqlite3.Connection, connection.connection.driver_connection)):
        connection.exec_driver_sql("BEGIN IMMEDIATE")


def _lock_eagerly(connection: sqlite3.Connection) -> bool:
    """Poll briefly for SQLite's write lock, and return whether the transaction has begun.

    SQLite's own waiting backs off to 100 ms, which leaves the cores idle while the lock is free.
    """
    deadline = time.monotonic() + _SQLITE_EAGER_SECONDS
    connection.execute("PRAGMA busy_timeout=0")
    try:
        while time.monotonic() < deadline:
            with suppress(sqlite3.Error):  # The plain attempt that follows reports one that stays.
                connection.execute("BEGIN IMMEDIATE")
                return True
            time.sleep(_SQLITE_RETRY_SECONDS)
        return False
    finally:
        connection.execute(f"PRAGMA busy_timeout={_SQLITE_BUSY_SECONDS * 1000}")


def describe_encoding(encoding: str) -> str:
    """Say why a PostgreSQL database in this encoding will not do, and how to make one that will."""
    return (
        f"The database's encoding is {encoding}, and Hotwash needs UTF8 to hold any text. Make another with "
        "`createdb --encoding=UTF8 --locale=C --template=template0 NAME`, and name it in HOTWASH_DATABASE_URL."
    )


def _prepare_postgresql(engine: Engine, connection: Any, entry: ConnectionPoolEntry) -> None:
    """Apply Hotwash's settings to a session of its own, or arrange to do without one behind a pooler.

    A pooler such as PgBouncer may give each transaction another session, which other programs share. It shows
    itself by greeting its client with a made-up process id.
    """
    if connection.info.parameter_status("client_encoding") == "SQL_ASCII":
        raise HotwashError(describe_encoding("SQL_ASCII"))
    if connection.execute("SELECT pg_backend_pid()").fetchone() == (connection.info.backend_pid,):
        connection.execute(_set_statements("SESSION"))
    else:
        connection.prepare_threshold = None
        entry.info[_POOLED] = True
        # Only now, as any listener slows each of an engine's statements. A second `listen` changes nothing.
        event.listen(engine, "begin", _begin_pooled)
    connection.commit()


def _set_statements(scope: str) -> str:
    return "; ".join(f"SET {scope} {name} = '{value}'" for name, value in _POSTGRESQL_SETTINGS.items())


def _begin_pooled(connection: Connection) -> None:
    connection.exec_driver_sql(_set_statements("LOCAL"))


def is_pooled(connection: Connection) -> bool:
    """Whether a connection reaches PostgreSQL through a pooler."""
    return _POOLED in connection.info


def is_outage(error: BaseException) -> bool:
    """Whether the database failed for a reason that passes: down, locked, deadlocked or out of disk."""
    if isinstance(error, exc.TimeoutError):
        return True
    if not isinstance(error, exc.DBAPIError):
        return False
    if isinstance(error.orig, sqlite3.Error):
        return getattr(error.orig, "sqlite_errorcode", 0) & 0xFF in _SQLITE_OUTAGES
    state_class = (getattr(error.orig, "sqlstate", None) or "")[:2]
    if isinstance(error, exc.OperationalError):
        return state_class != _POSTGRESQL_LIMIT_EXCEEDED
    return error.connection_invalidated or state_class == _POSTGRESQL_TRANSACTION_STATE
