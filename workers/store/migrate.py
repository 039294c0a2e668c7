"""Bring the schema up to date with Alembic, and refuse to run on any other."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, inspect, text

from hotwash.errors import HotwashError
from workers.store import fitness
from workers.store.engine import VERSION_TABLE
from workers.store.transactions import Store

if TYPE_CHECKING:
    from alembic.config import Config

_MIGRATIONS = Path(__file__).with_name("migrations")
_ADVISORY_LOCK = int.from_bytes(b"hotwash")
# File names start with their revision, which spares each process the import of Alembic.
_FILES = {path.name.split("_")[0]: path for path in (_MIGRATIONS / "versions").glob("[0-9]*.py")}
REVISIONS = sorted(_FILES)
_CREATED_TABLE = re.compile(r'op\.create_table\(\s*"(\w+)"')


def alembic_config(connection: Connection) -> "Config":
    """Return the configuration with which Alembic runs Hotwash's migrations on this connection."""
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    return config


def stored_revision(connection: Connection) -> str | None:
    """Return the database's schema revision, or None where it has none. Raises for one from a newer release."""
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    fitness.require_rights(connection, [VERSION_TABLE], to="read")
    revision: str | None = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
    if revision is not None and revision not in REVISIONS:
        raise HotwashError(f"The database has schema {revision}, from a newer release of Hotwash. Upgrade Hotwash.")
    return revision


def tables_created_by(revisions: list[str]) -> set[str]:
    """Return the names of the tables that these migrations create, without running them."""
    return {name for it in revisions for name in _CREATED_TABLE.findall(_FILES[it].read_text(encoding="utf-8"))}


def usable_revision(connection: Connection) -> str | None:
    """Return the stored revision, or raise with the cure where the database could not be brought up to date."""
    revision = stored_revision(connection)
    applied = REVISIONS.index(revision) + 1 if revision else 0
    if revision is None and (problem := fitness.encoding_problem(connection)):
        raise HotwashError(problem)
    if pending := REVISIONS[applied:]:
        fitness.require_free_names(connection, tables_created_by(pending))
        fitness.require_rights(connection, tables_created_by(REVISIONS[:applied]), to="upgrade")
        fitness.require_right_to_create(connection)
    elif connection.dialect.name == "postgresql":
        fitness.require_rights(connection, tables_created_by(REVISIONS), to="use")
    return revision


def migrate(store: Store) -> tuple[str | None, str]:
    """Upgrade the schema, and return the revisions before and after.

    It is one transaction, and safe to run twice at once.
    """
    if store.engine.dialect.name == "sqlite":
        Path(str(store.engine.url.database)).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with store.write() as connection:
        if connection.dialect.name == "postgresql":
            connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = 0"))
            connection.execute(text("SELECT pg_advisory_xact_lock(:lock)"), {"lock": _ADVISORY_LOCK})
        before = usable_revision(connection)
        if before != REVISIONS[-1]:
            from alembic import command

            command.upgrade(alembic_config(connection), "head")
    if before is None and store.engine.dialect.name == "sqlite":
        store.engine.dispose()  # A file that is shared with another program gets its journal mode at the next opening.
        store.engine.connect().close()
    return before, REVISIONS[-1]


def require_current_schema(store: Store) -> None:
    """Raise, with the command that mends it, unless the database has this release's schema."""
    with store.read() as connection:
        revision = usable_revision(connection)
    if revision != REVISIONS[-1]:
        state = f"has schema {revision}, not {REVISIONS[-1]}" if revision else "has no Hotwash tables"
        raise HotwashError(f"{store.description} {state}. Run `hotwash migrate`.")
