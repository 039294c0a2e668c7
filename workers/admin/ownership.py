"""Which rows belong to a namespace. It follows from the schema, so a new table cannot be left out."""

from sqlalchemy import ColumnElement, Connection, Table, select, text

from workers.admin.tables import metadata
from workers.delivery.tables import schedules
from workers.store.schema import fence_notes, namespaces

# Parents come before their children.
OWNED_TABLES = [table for table in metadata.sorted_tables if table not in (namespaces, fence_notes, schedules)]


def owned_by(table: Table, namespace: str) -> ColumnElement[bool]:
    if "namespace" in table.c:
        return table.c.namespace == namespace
    link = next(key for column in table.c if not column.nullable for key in column.foreign_keys)
    return link.parent.in_(select(link.column).where(owned_by(link.column.table, namespace)))


def allow_a_long_transaction(connection: Connection) -> None:
    """Let a transaction idle for ten minutes, as work on a whole namespace spends long stretches in Python."""
    if connection.dialect.name == "postgresql":
        connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = '10min'"))
