"""Which rows belong to a namespace. It follows from the schema, so a new table cannot be left out."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, and_, delete, select, text, tuple_

from workers.admin.tables import dashboard_sessions, decision_receipts, metadata
from workers.delivery.tables import schedules
from workers.store.pacing import Pacer
from workers.store.schema import fence_notes, namespaces
from workers.store.sql import streamed
from workers.store.transactions import Store

PrimaryKey = tuple[Any, ...]
_THE_SERVICES_OWN = (namespaces, fence_notes, schedules, dashboard_sessions, decision_receipts)
# Parents come before their children.
OWNED_TABLES = [table for table in metadata.sorted_tables if table not in _THE_SERVICES_OWN]


def owned_by(table: Table, namespace: str) -> ColumnElement[bool]:
    """Build the condition that a row belongs to a namespace, by its own column or by its parent's."""
    if "namespace" in table.c:
        return table.c.namespace == namespace
    link = next(key for column in table.c if not column.nullable for key in column.foreign_keys)
    return link.parent.in_(select(link.column).where(owned_by(link.column.table, namespace)))


def allow_a_long_transaction(connection: Connection) -> None:
    """Let a reader idle for ten minutes, as work on a whole namespace spends long stretches in Python."""
    if connection.dialect.name == "postgresql":
        connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = '10min'"))


def keys_of(store: Store, table: Table, *conditions: ColumnElement[bool]) -> list[PrimaryKey]:
    """Return the primary keys of the matching rows, the highest first. They are read with no lock held."""
    with store.read() as connection:
        pages = streamed(connection, select(*table.primary_key).where(*conditions))
        return sorted((tuple(row) for page in pages for row in page), reverse=True)


def has_key(table: Table, keys: Sequence[PrimaryKey]) -> ColumnElement[bool]:
    """Build the condition that a row has one of these primary keys."""
    # SQLite uses no index for a list of tuples, so each column is named by itself too.
    each = [column.in_({key[place] for key in keys}) for place, column in enumerate(table.primary_key)]
    if len(each) == 1:
        return each[0]
    return and_(*each[: 2 if "namespace" in table.primary_key.c else 1], tuple_(*table.primary_key).in_(keys))


def delete_in_pages(pacer: Pacer, table: Table, keys: Iterable[PrimaryKey]) -> None:
    """Delete the rows that have these primary keys, with a transaction for each page."""
    pacer.each_page(keys, lambda change, page: change.connection.execute(delete(table).where(has_key(table, page))))
