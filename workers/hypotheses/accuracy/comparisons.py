"""Which differences in an agent's record are more than chance. All go by whether the favoured side happened."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from workers.hypotheses.accuracy.arrays import HORIZONS, Forecasts, Selection, horizon_of
from workers.hypotheses.accuracy.responses import Comparison, Side
from workers.statistics import Share, fisher_exact, holm, trend_test, wilson_interval

MIN_RESOLVED, MIN_IN_A_GROUP, SIGNIFICANT_BELOW = 20, 5, 0.05
HIGH_CONVICTION = 0.70
_MAX_GROUPS_TESTED = 20
_NOTHING = np.array([], dtype=np.intp)


class _Test(NamedTuple):
    """A comparison still to be made. The question is whether the first group does best."""

    id: str
    question: str
    groups: dict[str, Share]


def _side(name: str, share: Share) -> Side:
    low, high = wilson_interval(*share)
    rate = round(share.rate, 4) if share.total else None
    return Side(name=name, hits=share.hits, total=share.total, hit_rate=rate, interval=(round(low, 4), round(high, 4)))


def _run(tests: list[_Test], *, has_enough: bool = True) -> list[Comparison]:
    """Make the comparisons that have enough data, and correct their p-values for their number."""
    results, made = [], []
    for test in tests:
        sides = [_side(name, share) for name, share in test.groups.items()]
        results.append(Comparison(id=test.id, question=test.question, result="not enough data", groups=sides))
        usable = [share for share in test.groups.values() if share.total >= MIN_IN_A_GROUP]
        if has_enough and len(usable) >= 2:
            rise, p_value = trend_test(usable)
            made.append((results[-1], rise, fisher_exact(*usable) if len(usable) == 2 else p_value))
    for (result, rise, p_value), adjusted in zip(made, holm([p_value for _, _, p_value in made]), strict=True):
        result.p_value, result.p_adjusted = p_value, adjusted
        result.result = (
            "no clear difference" if adjusted >= SIGNIFICANT_BELOW else "supported" if rise < 0 else "reversed"
        )
    return results


def standard_tests(forecasts: Forecasts, micro: Forecasts) -> list[Comparison]:
    """Make the accuracy report's comparisons, H1 to H6."""
    depths = forecasts.by_column("research_depth")
    by_depth = {name: forecasts.hits(depths.get(name, _NOTHING)) for name in ("deep", "quick")}
    is_firm = np.abs(forecasts.confidence - 0.5) >= HIGH_CONVICTION - 0.5 - 1e-9
    by_conviction = {
        f"{HIGH_CONVICTION:.0%} or more": forecasts.hits(np.flatnonzero(is_firm)),
        "less": forecasts.hits(np.flatnonzero(~is_firm)),
    }
    horizons = forecasts.by(lambda row: [horizon_of(row)])
    by_horizon = {name: forecasts.hits(horizons.get(name, _NOTHING)) for name in HORIZONS}
    tests = [
        _Test("H1", "Deep research beats quick evaluation", by_depth),
        *_each_against_the_rest(
            "H2", "{} beats the other categories", "One category", forecasts, forecasts.by_column("category")
        ),
        *_each_against_the_rest("H3", "Using {} beats not using it", "a source", forecasts, forecasts.by_source()),
        _Test("H4", "Firmer predictions are right more often", by_conviction),
        _Test("H5", "Shorter horizons are right more often", by_horizon | {"micro": micro.hits(micro.everything)}),
        _Test(
            "H6", "Weeks with good micro-predictions have good session predictions", _by_micro_record(forecasts, micro)
        ),
    ]
    return _run(tests, has_enough=len(forecasts.rows) >= MIN_RESOLVED)


def _each_against_the_rest(
    name: str, question: str, any_one: str, forecasts: Forecasts, groups: dict[str, Selection]
) -> Iterator[_Test]:
    """Yield a test of each large group against all other forecasts.

    Testing only the best against the worst would find a difference in any noise.
    """
    whole = forecasts.hits(forecasts.everything)
    usable = [key for key, these in groups.items() if MIN_IN_A_GROUP <= len(these) <= whole.total - MIN_IN_A_GROUP]
    largest = sorted(usable, key=lambda key: -len(groups[key]))[:_MAX_GROUPS_TESTED]
    if len(largest) == 2 and _are_complements(*(groups[key] for key in largest), total=whole.total):
        largest.pop()  # The second would be the same test again.
    for key in sorted(largest):
        share = forecasts.hits(groups[key])
        yield _Test(name, question.format(f"'{key}'"), {key: share, "(the rest)": whole.without(share)})
    if not largest:
        yield _Test(name, question.format(any_one), {})


def _are_complements(a: Selection, b: Selection, *, total: int) -> bool:
    return len(a) + len(b) == len(np.union1d(a, b)) == total


def _by_micro_record(forecasts: Forecasts, micro: Forecasts) -> dict[str, Share]:
    """Count the hits of session predictions, the agent's model of itself, in good weeks for micro ones and others."""
    weeks = micro.by(lambda row: [(row.agent, *row.formed_at.isocalendar()[:2])])
    overall = micro.hits(micro.everything)
    went_well = {week: micro.hits(these).rate > overall.rate for week, these in weeks.items()}
    sessions = forecasts.by(
        lambda row: [went_well.get((row.agent, *row.formed_at.isocalendar()[:2]))] if row.horizon == "session" else []
    )
    return {
        name: forecasts.hits(sessions.get(key, _NOTHING)) for name, key in (("good weeks", True), ("others", False))
    }


def compare_categories(forecasts: Forecasts, a: str, b: str) -> Comparison:
    """Test whether category `a` does better than `b`.

    Each takes in those under it. Where one is under the other, the wider one goes without it.
    """
    first, second = forecasts.under(a), forecasts.under(b)
    if b.startswith(f"{a}/"):
        first = np.setdiff1d(first, second)
    else:
        second = np.setdiff1d(second, first)
    return _run([_Test("H2", f"'{a}' beats '{b}'", {a: forecasts.hits(first), b: forecasts.hits(second)})])[0]
