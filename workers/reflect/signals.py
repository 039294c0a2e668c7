"""A success signal, such as `avg_session_cost_usd < 0.50 over 5 sessions`."""

import operator
import re
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

from workers.activity.history import Session

COST_METRIC = "session_cost_usd"
MAX_SESSIONS = 1000
_OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_FORM = re.compile(
    r"(?i)avg_([^<>=]{1,255}?) ?(<=?|>=?) ?\$?(-?(?:\d{1,18}(?:\.\d{1,18})?|\.\d{1,18})) over (\d{1,9}) sessions?"
)


class Signal(NamedTuple):
    """A target for a metric's average over a number of sessions."""

    metric: str
    op: str
    target: float
    sessions: int

    def values(self, sessions: Iterable[Session]) -> list[float]:
        """Return the metric's value in each session.

        A session with no value is passed over, and never counts as zero.
        """
        values = (it.cost if self.metric.lower() == COST_METRIC else it.mean_of(self.metric) for it in sessions)
        return [value for value in values if value is not None]

    def observed(self, sessions: Iterable[Session]) -> float | None:
        """Return the average over the first sessions that have a value, or None until there are enough."""
        first = self.values(sessions)[: self.sessions]
        return round(fmean(first), 9) if len(first) == self.sessions else None

    def is_met_by(self, observed: float) -> bool:
        """Whether an observed average meets the target."""
        return bool(_OPERATORS[self.op](observed, self.target))

    def report(self, observed: float) -> str:
        """Say what was observed, and what the target is."""
        return f"avg_{self.metric} was {observed:g} over {self.sessions} sessions (target {self.op} {self.target:g})"


def parse_signal(text: str) -> Signal:
    """Read a success signal, or raise a `ValueError` that says how to write one."""
    found = _FORM.fullmatch(" ".join(text.split()))
    if not found:
        raise ValueError(
            "must read like 'avg_session_cost_usd < 0.50 over 5 sessions': avg_ and a metric, "
            "one of <, <=, > or >=, a number, and a count of sessions"
        )
    if not 1 <= int(found[4]) <= MAX_SESSIONS:
        raise ValueError(f"must count 1 to {MAX_SESSIONS} sessions")
    return Signal(found[1], found[2], float(found[3]), int(found[4]))
