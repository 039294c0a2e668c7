"""How a row of this benchmark is declared.

@row(FLAT, size=100, of="goals")
def completion(make_bench: MakeBench, size: int) -> Work:
    '''Learn from one completion.'''
    bench = make_bench()
    bench.learn(*(goal() for _ in range(size)))
    return lambda: bench.learn(goal())
"""

from collections.abc import Callable
from typing import NamedTuple

from tests.support.bench import Bench

MakeBench = Callable[..., Bench]
"""Takes settings, and gives a bench on the row's own empty database. It has no models unless the settings name them."""
Work = Callable[[], object]
Build = Callable[[MakeBench, int], Work]


class Growth(NamedTuple):
    """How a job's cost may grow: the most that ten times the history may multiply it by, with room for noise."""

    name: str
    limit: float


FLAT, LINEAR = Growth("flat", 1.5), Growth("linear", 14)


class Row(NamedTuple):
    """One piece of work, and the history that it is measured against."""

    build: Build
    growth: Growth
    size: int
    of: str
    once: bool


ROWS: dict[str, Row] = {}


def row(growth: Growth, *, size: int, of: str, once: bool = False) -> Callable[[Build], Build]:
    """Declare a function that builds a history of a given size, and returns the work to be measured.

    The function's name is the row's, and its docstring says what is measured. `size` is N, and `of` is what it counts.
    The work runs once to warm up and then several times, unless `once` says that it cannot be repeated.
    """

    def register(build: Build) -> Build:
        if build.__name__ in ROWS:
            raise ValueError(f"two rows are named {build.__name__}")
        ROWS[build.__name__] = Row(build, growth, size, of, once)
        return build

    return register
