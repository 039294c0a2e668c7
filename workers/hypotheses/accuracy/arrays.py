"""Resolved hypotheses as columns of numbers, for the report's arithmetic."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from workers.hypotheses.rows import ForecastRow
from workers.hypotheses.rules.calibration import Floats, Moment, calibrate_in_turn
from workers.hypotheses.rules.scoring import FAVOURED_FROM
from workers.hypotheses.rules.stages import CONFIRMED, SCORED, Stage
from workers.hypotheses.tables import hypotheses
from workers.statistics import Share
from workers.store.rows import each, select_for

Selection = NDArray[np.intp]
HORIZONS = ("micro", "session", "short_term_7d", "medium_term_30d", "long_term_90d")


class Forecasts:
    """Scored hypotheses as arrays, in the order of their outcomes. A `Selection` holds places in them."""

    def __init__(self, rows: Sequence[ForecastRow]) -> None:
        self.rows = rows
        self.confidence: Floats = np.array([row.confidence for row in rows], dtype=np.float64)
        self.came_true = np.array([row.outcome == CONFIRMED for row in rows], dtype=np.bool_)
        self.is_hit = self.came_true == (self.confidence >= FAVOURED_FROM)
        self.everything = np.arange(len(rows))

    def by(self, keys: Callable[[ForecastRow], Iterable[Any]]) -> dict[Any, Selection]:
        """Group the forecasts by key. A row is in the group of each of its keys, but None."""
        groups = defaultdict(list)
        for number, row in enumerate(self.rows):
            for key in keys(row):
                groups[key].append(number)
        return {key: np.array(groups[key]) for key in sorted(groups.keys() - {None})}

    def by_column(self, name: str) -> dict[str, Selection]:
        """Group the forecasts by the value of a column."""
        return self.by(lambda row: [getattr(row, name)])

    def by_source(self) -> dict[str, Selection]:
        """Group the forecasts by each source that they name."""
        return self.by(lambda row: set(row.sources or ()))

    def under(self, category: str) -> Selection:
        """Select the forecasts in a category or any under it."""
        return np.flatnonzero([f"{row.category}/".startswith(f"{category}/") for row in self.rows])

    def hits(self, these: Selection) -> Share:
        """Count how many of these forecasts favoured the side that happened."""
        return Share(int(self.is_hit[these].sum()), len(these))

    def calibrated(self) -> Floats:
        """Return each confidence, calibrated by its own agent's outcomes before it."""
        calibrated = self.confidence.copy()
        for these in self.by_column("agent").values():
            rows = [self.rows[number] for number in these]
            calibrated[these] = calibrate_in_turn(
                [(Moment(row.formed_at, row.id), row.confidence) for row in rows], list(map(_as_outcome, rows))
            )
        return calibrated


def _as_outcome(row: ForecastRow) -> tuple[Moment, float, bool]:
    return Moment(row.outcome_at, row.id), row.confidence, row.outcome == CONFIRMED


def horizon_of(row: ForecastRow) -> str:
    """Return the one of `HORIZONS` that a forecast is reported under. Short and long ones go by their time span."""
    if row.horizon in HORIZONS:
        return row.horizon
    span = row.resolves_by - row.formed_at
    if span <= timedelta(days=7):
        return "short_term_7d"
    return "medium_term_30d" if span <= timedelta(days=30) else "long_term_90d"


def load_forecasts(
    connection: Connection, namespace: str, agent: str | None, *, stage: Stage = Stage.RESOLVED
) -> Forecasts:
    """Read the CONFIRMED and CORRECTED hypotheses of one agent, or of all."""
    statement = select_for(ForecastRow, hypotheses).filter_by(namespace=namespace, stage=stage)
    statement = statement.where(hypotheses.c.outcome.in_(SCORED))
    if agent is not None:
        statement = statement.filter_by(agent=agent)
    return Forecasts(sorted(each(ForecastRow, connection.execute(statement)), key=lambda row: (row.outcome_at, row.id)))
