"""Days that cost far more than those before them."""

from collections.abc import Mapping
from datetime import date, timedelta
from statistics import median
from typing import NamedTuple

from workers.wording import dollars

SPIKE_FACTOR = 2
BASELINE_DAYS = 7
MIN_BASELINE_DAYS = 3


class Spike(NamedTuple):
    """A day's cost, with the median of the days before it that it far exceeds."""

    day: date
    cost: float
    median: float

    def __str__(self) -> str:
        return f"{self.day} cost {dollars(self.cost)}, against a {BASELINE_DAYS}-day median of {dollars(self.median)}"


def find_spikes(costs: Mapping[date, float], *, first: date, last: date) -> list[Spike]:
    """Return the days from `first` to `last` that cost more than twice the usual.

    The usual is the median of the previous seven days, and needs three days with a cost. `costs` has only the days that
    had any.
    """
    found = []
    for day in sorted(day for day in costs if first <= day <= last):
        before = (day - timedelta(days=back) for back in range(1, BASELINE_DAYS + 1))
        baseline = [costs[it] for it in before if it in costs]
        if len(baseline) >= MIN_BASELINE_DAYS and costs[day] > SPIKE_FACTOR * median(baseline):
            found.append(Spike(day, costs[day], median(baseline)))
    return found
