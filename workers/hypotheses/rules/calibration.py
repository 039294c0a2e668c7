"""Calibrated confidence: a logistic fit on the log-odds of an agent's earlier forecasts, shrunk toward no change."""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

# The precision of a normal prior around slope 1 and intercept 0: about the weight of twenty forecasts.
SHRINKAGE = 4.0
# A stated 0 or 1 has infinite log-odds.
_CLOSEST_TO_CERTAIN = 0.001
# Scoring a history fits it again each time that it has grown by this factor, which keeps the work linear.
_REFIT_GROWTH = 1.05
_NO_CHANGE = np.array([1.0, 0.0])


class Moment(NamedTuple):
    """A place in time. Of two things with the same time, the one stored first is the earlier."""

    at: datetime
    id: int


def log_odds(confidences: ArrayLike) -> Floats:
    """Return the log-odds of confidences, with 0 and 1 moved in a little to keep them finite."""
    clipped = np.clip(np.asarray(confidences, dtype=np.float64), _CLOSEST_TO_CERTAIN, 1 - _CLOSEST_TO_CERTAIN)
    return np.log(clipped / (1 - clipped))


def _chance(odds: Floats) -> Floats:
    """Turn log-odds back into probabilities."""
    return np.exp(-np.logaddexp(0, -odds))


class Fit(NamedTuple):
    """A line in log-odds from stated to calibrated confidence, and the number of outcomes that it rests on."""

    slope: float = 1.0
    intercept: float = 0.0
    outcomes: int = 0

    def apply(self, confidences: ArrayLike) -> Floats:
        """Calibrate an array of confidences. With no outcomes, they stay as they are."""
        if not self.outcomes:
            return np.asarray(confidences, dtype=np.float64)
        return _chance(self.slope * log_odds(confidences) + self.intercept)

    def of(self, confidence: float) -> float:
        """Calibrate one confidence, to four decimal places."""
        return round(float(self.apply(confidence)), 4) if self.outcomes else confidence


def fit(confidences: ArrayLike, came_true: ArrayLike, totals: ArrayLike = 1) -> Fit:
    """Fit a calibration to outcomes. Each confidence was stated `totals` times, and `came_true` in so many."""
    true = np.asarray(came_true, dtype=np.float64)
    counts = np.broadcast_to(np.asarray(totals, dtype=np.float64), true.shape)
    inputs = np.column_stack([log_odds(confidences), np.ones_like(true)])

    def loss(weights: Floats) -> float:
        odds = inputs @ weights
        return float(counts @ np.logaddexp(0, odds) - true @ odds + SHRINKAGE / 2 * ((weights - _NO_CHANGE) ** 2).sum())

    weights, current = _NO_CHANGE, loss(_NO_CHANGE)
    for _ in range(100):
        chances = _chance(inputs @ weights)
        gradient = inputs.T @ (counts * chances - true) + SHRINKAGE * (weights - _NO_CHANGE)
        curvature = (inputs.T * (counts * chances * (1 - chances))) @ inputs + SHRINKAGE * np.eye(2)
        step = np.linalg.solve(curvature, gradient)
        # Newton's full step overshoots where the stated confidences are far out.
        while (lower := loss(weights - step)) > current and np.abs(step).max() > 1e-6:
            step /= 2
        weights, current = weights - step, lower
        if np.abs(step).max() <= 1e-6:
            break
    return Fit(float(weights[0]), float(weights[1]), int(counts.sum()))


def calibrate_in_turn(
    forecasts: Sequence[tuple[Moment, float]], outcomes: Sequence[tuple[Moment, float, bool]]
) -> Floats:
    """Calibrate each forecast's confidence by only the outcomes that were known before it was made."""
    history = sorted(outcomes)
    moments = [moment for moment, _, _ in history]
    stated, came_true = (np.array([outcome[column] for outcome in history], dtype=np.float64) for column in (1, 2))
    sizes = [0]
    while (size := max(sizes[-1] + 1, int(sizes[-1] * _REFIT_GROWTH))) <= len(history):
        sizes.append(size)
    known = [bisect_left(moments, moment) for moment, _ in forecasts]
    rounds = np.searchsorted(sizes, known, side="right") - 1
    calibrated = np.array([confidence for _, confidence in forecasts], dtype=np.float64)
    for number in np.unique(rounds):
        size, these = sizes[number], rounds == number
        calibrated[these] = fit(stated[:size], came_true[:size]).apply(calibrated[these])
    return calibrated
