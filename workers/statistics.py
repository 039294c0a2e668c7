"""The intervals and tests that reports use. SciPy has them too, at thirty times the size of Hotwash."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Z_95 = 1.959963984540054


class Share(NamedTuple):
    """So many hits out of a total."""

    hits: int
    total: int

    @property
    def rate(self) -> float:
        return self.hits / self.total

    def without(self, part: "Share") -> "Share":
        """Return what is left when a part of this share is taken out."""
        return Share(self.hits - part.hits, self.total - part.total)


def wilson_interval(hits: int, total: int) -> tuple[float, float]:
    """Return Wilson's 95% confidence interval for a rate."""
    if not total:
        return 0.0, 1.0
    rate, z2 = hits / total, Z_95**2
    centre = (rate + z2 / (2 * total)) / (1 + z2 / total)
    half = Z_95 * math.sqrt(rate * (1 - rate) / total + z2 / (4 * total**2)) / (1 + z2 / total)
    return max(centre - half, 0), min(centre + half, 1)


def fisher_exact(a: Share, b: Share) -> float:
    """Return the two-sided p-value of Fisher's exact test that both shares have one rate."""
    hits = a.hits + b.hits
    lowest = max(0, hits - b.total)
    k = np.arange(lowest, min(hits, a.total), dtype=np.float64)
    steps = np.log((a.total - k) * (hits - k)) - np.log((k + 1) * (b.total - hits + k + 1))
    logs = np.concatenate(([0.0], np.cumsum(steps)))
    weights = np.exp(logs - logs.max())
    as_extreme = logs <= logs[a.hits - lowest] + 1e-7
    return min(float(weights[as_extreme].sum() / weights.sum()), 1.0)


def binomial_test(share: Share, chance: float) -> float:
    """Return the two-sided p-value of the exact test that a share has this rate: twice the smaller tail."""
    if not 0 < chance < 1:
        return float(share.rate == chance)
    k = np.arange(share.total, dtype=np.float64)
    logs = np.concatenate(([0.0], np.cumsum(np.log((share.total - k) / (k + 1) * chance / (1 - chance)))))
    weights = np.exp(logs - logs.max())
    return min(2 * float(min(weights[: share.hits + 1].sum(), weights[share.hits :].sum()) / weights.sum()), 1.0)


def trend_test(groups: Sequence[Share]) -> tuple[float, float]:
    """Test for a trend along ordered groups, and return Cochran and Armitage's z and its two-sided p-value.

    The z is positive where the rate rises.
    """
    hits, totals = np.array(groups, dtype=np.float64).T
    rate, scores = hits.sum() / totals.sum(), np.arange(len(groups))
    centred = scores - np.average(scores, weights=totals)
    variance = rate * (1 - rate) * float(totals @ centred**2)
    z = float(hits @ centred) / math.sqrt(variance) if variance else 0.0
    return z, math.erfc(abs(z) / math.sqrt(2))


def holm(p_values: Sequence[float]) -> list[float]:
    """Correct p-values for having made all of these comparisons, by Holm's method. Their order is kept."""
    adjusted, highest = [0.0] * len(p_values), 0.0
    for rank, number in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = adjusted[number] = min(max(highest, (len(p_values) - rank) * p_values[number]), 1.0)
    return adjusted
