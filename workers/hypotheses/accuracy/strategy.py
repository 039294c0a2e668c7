"""What the record advises."""

from collections.abc import Iterator, Mapping

from workers.hypotheses.accuracy.comparisons import MIN_IN_A_GROUP, SIGNIFICANT_BELOW
from workers.hypotheses.accuracy.responses import AccuracyReport, Group, Recommendation
from workers.statistics import Share, fisher_exact

FOCUS_ABOVE_PCT, REDUCE_BELOW_PCT = 70, 40
# With thousands of forecasts, a gap too small to act on is still significant.
MIN_CALIBRATION_GAP = 0.03
MAX_OF_A_KIND = 5


def recommend(report: AccuracyReport) -> list[Recommendation]:
    """Draw advice from a report: on categories, confidence, evaluation methods, research depth and sources."""
    return [*_categories(report.by_category), *_calibration(report), *_methods(report), *_tested(report)]


def _categories(groups: Mapping[str, Group]) -> Iterator[Recommendation]:
    rated = sorted((it.hit_pct or 0, name, it.total) for name, it in groups.items() if it.total >= MIN_IN_A_GROUP)
    for rate, name, total in [it for it in reversed(rated) if it[0] > FOCUS_ABOVE_PCT][:MAX_OF_A_KIND]:
        yield Recommendation(kind="focus", subject=name, text=f"Focus on '{name}': right in {rate:.0f}% of {total}.")
    for rate, name, total in [it for it in rated if it[0] < REDUCE_BELOW_PCT][:MAX_OF_A_KIND]:
        text = f"Predict less in '{name}', or research it first: right in {rate:.0f}% of {total}."
        yield Recommendation(kind="reduce", subject=name, text=text)


def _calibration(report: AccuracyReport) -> Iterator[Recommendation]:
    for name, it in report.confidence_calibration.bins.items():
        if it.count < MIN_IN_A_GROUP or it.interval is None or it.predicted is None or it.error is None:
            continue
        if abs(it.error) >= MIN_CALIBRATION_GAP and not it.interval[0] <= it.predicted <= it.interval[1]:
            advice = f"{'Lower' if it.error > 0 else 'Raise'} confidences of {name}"
            text = f"{advice}: of {it.count} given {it.predicted:.0%} on average, {it.actual:.0%} came true."
            yield Recommendation(kind="calibration", subject=advice, text=text)


def _methods(report: AccuracyReport) -> Iterator[Recommendation]:
    shares = {
        name: Share(round((it.hit_pct or 0) * it.total / 100), it.total)
        for name, it in report.by_evaluation_method.items()
        if it.total >= MIN_IN_A_GROUP
    }
    if len(shares) > 1:
        worst, *_, best = sorted(shares, key=lambda name: shares[name].rate)
        pairs = len(shares) * (len(shares) - 1) / 2  # These two were picked from so many.
        if pairs * fisher_exact(shares[best], shares[worst]) < SIGNIFICANT_BELOW:
            text = f"Weigh {best} over {worst}: right in {shares[best].rate:.0%} against {shares[worst].rate:.0%}."
            yield Recommendation(kind="evaluation", subject=best, text=text)


def _tested(report: AccuracyReport) -> Iterator[Recommendation]:
    """Yield advice on research depth and sources, where their comparisons found a clear difference."""
    for test in (it for it in report.tests if it.id in ("H1", "H3") and it.result in ("supported", "reversed")):
        first, other = test.groups
        rates = f"right in {first.hit_rate:.0%} with it, and {other.hit_rate:.0%} without"
        helps = test.result == "supported"
        if test.id == "H1":
            advice = "Research deeply more often" if helps else "Research less deeply"
            yield Recommendation(kind="research_depth", subject=advice, text=f"{advice}: {rates}.")
        else:
            advice = f"{'Rely on' if helps else 'Distrust'} '{first.name}'"
            yield Recommendation(kind="source", subject=advice, text=f"{advice}: {rates}.")
