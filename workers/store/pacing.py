"""Split a long write into short transactions, and let other writers in between them."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from typing import TypeVar

from workers.store.transactions import Change

T = TypeVar("T")
TARGET_SECONDS = 0.1
FIRST_PAGE, MAX_PAGE = 20, 2000
_MIN_PAGE = 10  # With fewer, what a page costs whatever its size would be all that is paid for.
_MAX_GROWTH = 2
_PAUSE_AFTER_SECONDS, _PAUSE_SHARE = 0.05, 0.3
_MAX_PAUSE_SECONDS = 0.15  # One that has waited long for SQLite's lock tries again only every 0.1 s.


class Pacer:
    """Opens the transactions of one long write, each with as many items as fit in about `TARGET_SECONDS`."""

    def __init__(self, begin: Callable[[], AbstractContextManager[Change]]) -> None:
        self._begin = begin
        self._took = self._since_pause = 0.0

    @contextmanager
    def change(self) -> Iterator[Change]:
        """Open one transaction. SQLite's lock has no queue, so those who wait for it are given time to take it."""
        if self._since_pause >= _PAUSE_AFTER_SECONDS:
            time.sleep(min(self._since_pause * _PAUSE_SHARE, _MAX_PAUSE_SECONDS))
            self._since_pause = 0
        with self._begin() as change:
            began = time.monotonic()
            yield change
            self._took = time.monotonic() - began
        if change.connection.dialect.name == "sqlite":
            self._since_pause += self._took

    def pages(self, items: Iterable[T], weigh: Callable[[T], float] = lambda _: 0) -> Iterator[list[T]]:
        """Yield the items in pages, each sized by how long the `change` for the last one took.

        A page also ends once its items weigh 1 together.
        """
        remaining, size = iter(items), FIRST_PAGE
        while page := list(_up_to_a_weight(islice(remaining, min(size, MAX_PAGE)), weigh)):
            yield page
            size = max(_MIN_PAGE, int(len(page) * TARGET_SECONDS / max(self._took, TARGET_SECONDS / _MAX_GROWTH)))

    def each_page(self, items: Iterable[T], write: Callable[[Change, list[T]], object]) -> None:
        """Write the items, with a transaction for each page."""
        for page in self.pages(items):
            with self.change() as change:
                write(change, page)


def _up_to_a_weight(items: Iterable[T], weigh: Callable[[T], float]) -> Iterator[T]:
    weight = 0.0
    for item in items:
        yield item
        if (weight := weight + weigh(item)) >= 1:
            return
