"""Whether a database can hold Hotwash's tables. Each check only reads, and its error names the cure."""

from collections.abc import Collection
from typing import Literal

from sqlalchemy import Connection, text

from hotwash.errors import HotwashError
from workers.store.engine import describe_encoding

_NAMES_IN_THE_SCHEMA = text("""
    WITH here AS (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
    SELECT relname FROM pg_class, here WHERE relnamespace = here.oid
    UNION SELECT typname FROM pg_type, here WHERE typnamespace = here.oid
""")
_PLACE = text("""
    SELECT quote_ident(current_user) AS role, quote_ident(current_schema()) AS schema,
        has_schema_privilege(current_schema(), 'CREATE') AS may_create
""")
_RIGHTS = text("""
    SELECT relname AS name, quote_ident(current_user) AS role, relowner::regrole::text AS owner,
        pg_has_role(relowner, 'USAGE') AS is_owned,
        (SELECT bool_and(has_table_privilege(oid, it)) FROM unnest(CAST(:rights AS text[])) it) AS may_use
    FROM pg_class WHERE relname = ANY(:names) AND pg_table_is_visible(oid) ORDER BY relname
""")
_CLOSED_SEQUENCE = text("""
    SELECT quote_ident(current_user) AS role, relnamespace::regnamespace::text AS schema
    FROM pg_class JOIN pg_depend ON refobjid = pg_class.oid AND classid = 'pg_class'::regclass AND deptype = 'a'
    WHERE relname = ANY(:names) AND pg_table_is_visible(pg_class.oid) AND EXISTS (
        SELECT FROM pg_sequence WHERE seqrelid = objid AND NOT has_sequence_privilege(seqrelid, 'USAGE, UPDATE')
    )
""")
_TO_READ, _TO_WRITE = ["SELECT"], ["SELECT", "INSERT", "UPDATE", "DELETE"]
_NAMES_SHOWN = 5


def encoding_problem(connection: Connection) -> str | None:
    """Say what is wrong with a PostgreSQL database that is not in UTF8, or return None."""
    if connection.dialect.name != "postgresql":
        return None
    encoding = connection.scalar(text("SHOW server_encoding"))
    return None if encoding == "UTF8" else describe_encoding(encoding)


def require_free_names(connection: Connection, tables: Collection[str]) -> None:
    """Raise where something else has the name of a table that is yet to be created."""
    if connection.dialect.name == "sqlite":
        present = connection.scalars(text("SELECT lower(name) FROM sqlite_master WHERE type != 'trigger'"))
        cure = "Set HOTWASH_DATABASE_URL to a file of Hotwash's own, or unset it."
    else:
        present = connection.scalars(_NAMES_IN_THE_SCHEMA)
        cure = (
            "Give Hotwash a database of its own. Or give it a schema: run `CREATE SCHEMA hotwash`, "
            "and add `?options=-csearch_path%3Dhotwash` to HOTWASH_DATABASE_URL."
        )
    if taken := sorted(set(present) & set(tables)):
        names = ", ".join(taken[:_NAMES_SHOWN]) + (" and more" if len(taken) > _NAMES_SHOWN else "")
        raise HotwashError(
            f"The database already uses names that Hotwash needs for its tables: {names}. Nothing was changed. {cure}"
        )


def require_right_to_create(connection: Connection) -> None:
    """Raise where a PostgreSQL role has no schema in which it may create tables."""
    if connection.dialect.name != "postgresql":
        return
    place = connection.execute(_PLACE).one()
    if place.schema is None:
        raise HotwashError(
            f"The role {place.role} can use no schema on its search path. As the database's owner, run "
            f"`CREATE SCHEMA NAME AUTHORIZATION {place.role}`, with the path's name or else the role's."
        )
    if not place.may_create:
        raise HotwashError(
            f"The role {place.role} may not create tables in the schema {place.schema}. "
            f"As the database's owner, run `GRANT CREATE ON SCHEMA {place.schema} TO {place.role}`."
        )


def require_rights(connection: Connection, tables: Collection[str], *, to: Literal["read", "use", "upgrade"]) -> None:
    """Raise where a PostgreSQL role may not do this to these tables. Only their owner may upgrade them."""
    if connection.dialect.name != "postgresql":
        return
    names = {"names": list(tables)}
    for table in connection.execute(_RIGHTS, names | {"rights": _TO_READ if to == "read" else _TO_WRITE}).all():
        if not (table.is_owned if to == "upgrade" else table.may_use):
            raise HotwashError(
                f"The role {table.role} may not {to} the table {table.name}, which "
                f"belongs to {table.owner}. Name that role in HOTWASH_DATABASE_URL, "
                f"or as a superuser run `GRANT {table.owner} TO {table.role}`."
            )
    if to == "use" and (closed := connection.execute(_CLOSED_SEQUENCE, names).first()):
        raise HotwashError(
            f"The role {closed.role} may not number new rows. As the tables' owner, run "
            f"`GRANT USAGE ON ALL SEQUENCES IN SCHEMA {closed.schema} TO {closed.role}`."
        )
