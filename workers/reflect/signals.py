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
    metric: str
    op: str
    target: float
    sessions: int

    def values(self, sessions: Iterable[Session]) -> list[float]:
        """A session with no value is passed over, and never counts as zero."""
        values = (it.cost if self.metric.lower() == COST_METRIC else it.mean_of(self.metric) for it in sessions)
        return [value for value in values if value is not None]

    def observed(self, sessions: Iterable[Session]) -> float | None:
        """None until enough sessions have a value."""
        first = self.values(sessions)[: self.sessions]
        return round(fmean(first), 9) if len(first) == self.sessions else None

    def is_met_by(self, observed: float) -> bool:
        return bool(_OPERATORS[self.op](observed, self.target))

    def report(self, observed: float) -> str:
        return f"avg_{self.metric} was {observed:g} over {self.sessions} sessions (target {self.op} {self.target:g})"


def parse_signal(text: str) -> Signal:
    found = _FORM.fullmatch(" ".join(text.split()))
    if not found:
        raise ValueError(
            "must read like 'avg_session_cost_usd < 0.50 over 5 sessions': avg_ and a metric, "
            "one of <, <=, > or >=, a number, and a count of sessions"
        )
    if not 1 <= int(found[4]) <= MAX_SESSIONS:
        raise ValueError(f"must count 1 to {MAX_SESSIONS} sessions")
    return Signal(found[1], found[2], float(found[3]), int(found[4]))
