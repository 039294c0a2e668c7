"""Against SciPy and scikit-learn."""

from collections import namedtuple
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression

from workers.hypotheses.accuracy import report
from workers.hypotheses.accuracy.arrays import Forecasts
from workers.hypotheses.accuracy.comparisons import compare_categories, standard_tests
from workers.hypotheses.rules import calibration
from workers.statistics import Share, fisher_exact, holm, trend_test, wilson_interval

Row = namedtuple(
    "Row", "id confidence outcome formed_at outcome_at resolves_by agent category horizon research_depth sources"
)
START = datetime(2026, 1, 1, tzinfo=UTC)
shares = st.integers(1, 3000).flatmap(lambda total: st.builds(Share, st.integers(0, total), st.just(total)))


def forecasts(confidences, came_true, *, lag=0, category=lambda _: "a", depth=lambda _: None):
    def row(number, confidence, is_true):
        at, outcome = START + timedelta(hours=number), "CONFIRMED" if is_true else "CORRECTED"
        return Row(
            number,
            confidence,
            outcome,
            at,
            at + timedelta(hours=lag),
            at,
            "bot",
            category(number),
            "short",
            depth(number),
            [],
        )

    return Forecasts([row(number, *it) for number, it in enumerate(zip(confidences, came_true, strict=True))])


def sample(size, *, slope=1.0, seed=0):
    chance = np.random.default_rng(seed)
    odds = chance.normal(0.5, 1, size)
    return 1 / (1 + np.exp(-slope * odds)), chance.random(size) < 1 / (1 + np.exp(-odds))


@given(shares, shares)
def test_wilson_and_fisher(a, b):
    assert wilson_interval(*a) == pytest.approx(tuple(stats.binomtest(*a).proportion_ci(method="wilson")))
    table = [[it.hits, it.total - it.hits] for it in (a, b)]
    assert fisher_exact(a, b) == pytest.approx(stats.fisher_exact(table).pvalue, rel=1e-6, abs=1e-12)


def test_the_trend_test_is_a_correlation_of_group_and_outcome():
    groups = [Share(30, 40), Share(22, 35), Share(9, 25)]
    pairs = [(score, number < it.hits) for score, it in enumerate(groups) for number in range(it.total)]
    z = stats.pearsonr(*np.array(pairs, dtype=float).T).statistic * len(pairs) ** 0.5
    assert trend_test(groups) == pytest.approx((z, 2 * stats.norm.sf(abs(z))))
    assert holm([0.01, 0.04, 0.03, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.9])


def test_scores_and_bins():
    stated, came_true = sample(3000, slope=2)
    these = forecasts(stated, came_true)
    bins = report.calibration_bins(these)
    overall, used = report.overall(these, bins), [it for it in bins.values() if it.count]
    actual, predicted = calibration_curve(came_true, stated, n_bins=10)
    expected = metrics.brier_score_loss(came_true, stated), metrics.log_loss(came_true, stated)
    assert (overall.brier, overall.log_loss) == pytest.approx(expected, abs=1e-6)
    assert [it.actual for it in used] + [it.predicted for it in used] == pytest.approx([*actual, *predicted], abs=1e-6)
    counts, parts = [it.count for it in used], overall.brier_decomposition
    assert overall.expected_calibration_error == pytest.approx(
        np.average(abs(actual - predicted), weights=counts), abs=1e-5
    )
    binned = np.repeat(predicted, counts)[np.argsort(np.argsort(stated))]
    assert parts.reliability - parts.resolution + parts.uncertainty == pytest.approx(
        metrics.brier_score_loss(came_true, binned), abs=1e-5
    )


def test_the_edges_of_the_bins():
    bins = report.calibration_bins(forecasts([0, 0.3, 0.69, 0.7, 0.9, 1], [True] * 6))
    assert {name: it.count for name, it in bins.items() if it.count} == {
        "0-9%": 1,
        "30-39%": 1,
        "60-69%": 1,
        "70-79%": 1,
        "90-100%": 2,
    }


def test_the_fit(monkeypatch):
    stated, came_true = sample(500, slope=2)
    odds = calibration.log_odds(stated)

    def loss(weights):
        shrinkage = calibration.SHRINKAGE / 2 * ((weights[0] - 1) ** 2 + weights[1] ** 2)
        return (
            metrics.log_loss(came_true, stats.logistic.cdf(weights[0] * odds + weights[1]), normalize=False) + shrinkage
        )

    assert calibration.fit(stated, came_true)[:2] == pytest.approx(optimize.minimize(loss, [1, 0]).x, abs=1e-4)
    monkeypatch.setattr(calibration, "SHRINKAGE", 0)
    reference = LogisticRegression(C=np.inf, tol=1e-10).fit(odds[:, None], came_true)
    assert calibration.fit(stated, came_true)[:2] == pytest.approx(
        (reference.coef_.item(), reference.intercept_.item()), abs=1e-4
    )


@given(st.lists(st.tuples(st.sampled_from([0, 0.5, 0.99, 1]), st.booleans()), min_size=1, max_size=50))
def test_the_fit_is_finite_for_any_record(record):
    assert 0 <= calibration.fit(*zip(*record, strict=True)).of(1) <= 1


def test_each_is_calibrated_only_by_outcomes_known_when_it_was_made():
    stated, came_true = sample(2000, slope=2.5)
    calibrated = forecasts(stated, came_true, lag=9.5).calibrated()
    flipped = forecasts(stated, [*came_true[:1000], *~came_true[1000:]], lag=9.5).calibrated()
    assert (list(calibrated[:10]), list(calibrated[:1010])) == (list(stated[:10]), list(flipped[:1010]))
    assert metrics.brier_score_loss(came_true, calibrated) < metrics.brier_score_loss(came_true, stated) - 0.015


def results(these):
    return [(it.id, it.result) for it in standard_tests(these, Forecasts([]))]


def test_a_real_difference_is_found_and_too_little_data_says_so():
    right = [number % 2 == 0 or number % 5 == 0 for number in range(60)]
    halves = {
        "depth": lambda number: ["deep", "quick"][number % 2],
        "category": lambda number: ["a/x", "b"][number % 2],
    }
    these = forecasts([0.8] * 60, right, **halves)
    assert results(these)[:2] == [("H1", "supported"), ("H2", "supported")]
    assert [compare_categories(these, *it).result for it in ("ba", "ac")] == ["reversed", "not enough data"]
    assert {result for _, result in results(forecasts([0.8] * 19, right[:19], **halves))} == {"not enough data"}


def test_noise_over_many_categories_is_rarely_a_finding():
    def has_a_finding(seed):
        these = forecasts(
            [0.7] * 400, np.random.default_rng(seed).random(400) < 0.7, category=lambda number: f"c{number % 20}"
        )
        return any(result in ("supported", "reversed") for _, result in results(these))

    assert sum(map(has_a_finding, range(60))) <= 6
