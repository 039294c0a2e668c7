"""Bring the schema up to date with Alembic, and refuse to run on any other."""

from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, inspect, text

from hotwash.errors import HotwashError
from workers.store.transactions import Store

if TYPE_CHECKING:
    from alembic.config import Config

_MIGRATIONS = Path(__file__).with_name("migrations")
# Not Alembic's default name, as the database may be shared with another project that uses Alembic.
VERSION_TABLE = "hotwash_version"
_ADVISORY_LOCK = int.from_bytes(b"hotwash")
# File names start with their revision, which spares each process the import of Alembic.
REVISIONS = sorted(path.name.split("_")[0] for path in (_MIGRATIONS / "versions").glob("[0-9]*.py"))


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
    revision: str | None = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
    if revision is not None and revision not in REVISIONS:
        raise HotwashError(f"The database has schema {revision}, from a newer release of Hotwash. Upgrade Hotwash.")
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
        before = stored_revision(connection)
        if before != REVISIONS[-1]:
            from alembic import command

            command.upgrade(alembic_config(connection), "head")
    return before, REVISIONS[-1]


def require_current_schema(store: Store) -> None:
    """Raise, with the command that mends it, unless the database has this release's schema."""
    with store.read() as connection:
        revision = stored_revision(connection)
    if revision != REVISIONS[-1]:
        state = f"has schema {revision}, not {REVISIONS[-1]}" if revision else "has no Hotwash tables"
        raise HotwashError(f"{store.description} {state}. Run `hotwash migrate`.")
