"""One page of a list, together with the length of the whole list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from sqlalchemy import Connection, Result, Select, func, select

from workers.store.paging import Window

T = TypeVar("T")
PER_PAGE = 30


@dataclass(frozen=True)
class Page(Generic[T]):
    """The items from `offset` on, of a list that has `total`."""

    items: Sequence[T]
    offset: int
    total: int
    size: int
    has_uncounted: bool = False
    """The list is longer than `total`, as counting all of it would have taken too long."""


def page_of(total: int, offset: int, load: Callable[[Window], Sequence[T]], *, size: int = PER_PAGE) -> Page[T]:
    """Load a page of a list that has `total` items. An offset past the end gives the last page."""
    if offset >= total:
        offset = max(total - 1, 0) // size * size
    return Page(load(Window(offset, size)) if total else [], offset, total, size)


def count_rows(connection: Connection, statement: Select[*tuple[Any, ...]]) -> int:
    """Count the rows that a query would give."""
    return connection.execute(select(func.count()).select_from(statement.order_by(None).subquery())).scalar_one()


def page_of_query(
    connection: Connection,
    statement: Select[*tuple[Any, ...]],
    offset: int,
    read: Callable[[Result[*tuple[Any, ...]]], Sequence[T]],
    *,
    size: int = PER_PAGE,
) -> Page[T]:
    """Load a page of an ordered query, and have `read` turn its rows into items."""
    total = count_rows(connection, statement)
    return page_of(total, offset, lambda window: read(connection.execute(window.of(statement))), size=size)


def page_of_names(
    connection: Connection,
    names: Select[str],
    offset: int,
    load: Callable[[Sequence[str]], Sequence[T]],
    *,
    size: int = PER_PAGE,
) -> Page[T]:
    """Find a page of names with an ordered query, and have `load` fetch the item for each."""
    return page_of_query(connection, names, offset, lambda rows: load(rows.scalars().all()), size=size)
