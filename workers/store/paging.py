"""One page of a list, so that only that page is read and built."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar, TypeVarTuple

from sqlalchemy import Select

T = TypeVar("T")
Ts = TypeVarTuple("Ts")


@dataclass(frozen=True)
class Window:
    """How many items of a list to skip, and how many to take. With no limit, all the rest."""

    offset: int = 0
    limit: int | None = None

    def of(self, statement: Select[*Ts]) -> Select[*Ts]:
        """Narrow an ordered query to this page."""
        return statement.offset(self.offset or None).limit(self.limit)

    def among(self, items: Iterable[T]) -> list[T]:
        """Take this page from items that SQL cannot pick, and read none after it."""
        return list(islice(items, self.offset, None if self.limit is None else self.offset + self.limit))


WHOLE = Window()
