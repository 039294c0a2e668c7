"""Whether goals that follow a lesson do clearly worse than like goals do without it."""

import math
import sys
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workers.statistics import Share

# The odds that a lesson halves success, against that it changes nothing. They are read after every failure, which a
# test with a p-value would not bear.
FLAG_AT_ODDS, RETIRE_AT_ODDS = 10, 100
# A short run of failures often has one cause, whatever the odds say.
FLAG_FROM_GOALS, RETIRE_FROM_GOALS = 6, 10
MIN_LIKE_GOALS = 5
GOALS_COMPARED = 200
"""Only so many of the latest goals count on each side."""

_BASE_RATES = np.linspace(0.0025, 0.9975, 200)
_LogChances = tuple[NDArray[np.float64], NDArray[np.float64]]
"""Of success and of failure, at each base rate."""
_UNCHANGED, _HALVED = ((np.log(rates), np.log1p(-rates)) for rates in (_BASE_RATES, _BASE_RATES / 2))


class OutcomeComparison(NamedTuple):
    """How goals of one kind ended with a lesson, and without it."""

    with_it: Share
    without_it: Share


class Harm(Enum):
    """What the comparisons say of a lesson."""

    UNLIKELY = auto()
    UNCLEAR = auto()
    LIKELY = auto()
    CLEAR = auto()


def judge_harm(comparisons: Iterable[OutcomeComparison]) -> Harm:
    """Weigh a lesson's goals against like ones. Those of a kind with too few to compare them with say nothing."""
    usable = [it for it in comparisons if it.without_it.total >= MIN_LIKE_GOALS]
    log_odds, goals = sum(map(_log_odds, usable)), sum(it.with_it.total for it in usable)
    if log_odds >= math.log(RETIRE_AT_ODDS) and goals >= RETIRE_FROM_GOALS:
        return Harm.CLEAR
    if log_odds >= math.log(FLAG_AT_ODDS) and goals >= FLAG_FROM_GOALS:
        return Harm.LIKELY
    return Harm.UNCLEAR if log_odds > 0 else Harm.UNLIKELY


def _log_odds(comparison: OutcomeComparison) -> float:
    """Return the log of how much better "it halves success" explains the like goals than "it changes nothing".

    Each of the two implies a base rate from the lesson's own goals, so a low rate is no evidence by itself.
    """
    with_it, without_it = comparison
    like_goals = _likelihoods(without_it, _UNCHANGED)

    def fit(effect: _LogChances) -> float:
        base_rates = _likelihoods(with_it, effect)
        return math.log(max(float(base_rates @ like_goals / base_rates.sum()), sys.float_info.min))

    return fit(_HALVED) - fit(_UNCHANGED)


def _likelihoods(share: Share, chances: _LogChances) -> NDArray[np.float64]:
    """Return how well each base rate explains these goals, with 1 for the best."""
    logs = share.hits * chances[0] + (share.total - share.hits) * chances[1]
    likelihoods: NDArray[np.float64] = np.exp(logs - logs.max())
    return likelihoods
