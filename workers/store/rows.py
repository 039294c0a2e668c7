"""Read query results as typed records: named tuples whose fields are matched to the result's columns by name."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar, get_args

from sqlalchemy import Column, Result, Select, Table, select

R = TypeVar("R", bound=NamedTuple)
_Result = Result[*tuple[Any, ...]]


def row_of(table: Table) -> Callable[[type[R]], type[R]]:
    """Declare that a record holds all or some of a table's columns. One that does not fit fails as it is defined."""

    def check(record: type[R]) -> type[R]:
        for name, annotation in record.__annotations__.items():
            if name not in table.c:
                raise TypeError(f"{record.__name__}.{name} is not a column of {table.name}")
            if table.c[name].nullable != (type(None) in get_args(annotation)):
                raise TypeError(f"{record.__name__}.{name} must allow None exactly if {table.name}.{name} does")
        return record

    return check


def columns_for(record: type[R], table: Table) -> list[Column[Any]]:
    """Return the columns of `table` that a record has fields for."""
    return [table.c[name] for name in record._fields if name in table.c]


def select_for(record: type[R], table: Table) -> Select[*tuple[Any, ...]]:
    """Start a query that reads only the columns that a record has fields for."""
    return select(*columns_for(record, table))


def each(record: type[R], result: _Result) -> Iterator[R]:
    """Yield a record for each row, as it is read. Columns that it has no field for are left out."""
    fields = record._fields
    return map(record._make, result if tuple(result.keys()) == fields else result.columns(*fields))


def all_of(record: type[R], result: _Result) -> list[R]:
    """Return a record for each row."""
    return list(each(record, result))


def first_of(record: type[R], result: _Result) -> R | None:
    """Return a record for the first row, or None where there is no row."""
    row = result.columns(*record._fields).first()
    return None if row is None else record._make(row)


def one_of(record: type[R], result: _Result) -> R:
    """Return a record for the only row, and raise where there is none or more than one."""
    return record._make(result.columns(*record._fields).one())
