"""What the record advises."""

from collections.abc import Iterator, Mapping

from workers.hypotheses.accuracy.comparisons import MIN_IN_A_GROUP, SIGNIFICANT_BELOW
from workers.hypotheses.accuracy.responses import AccuracyReport, Group, Recommendation
from workers.hypotheses.rules.calibration_verdict import Assessment
from workers.statistics import Share, fisher_exact

FOCUS_ABOVE_PCT, REDUCE_BELOW_PCT = 70, 40
MAX_OF_A_KIND = 5


def recommend(report: AccuracyReport, assessment: Assessment) -> list[Recommendation]:
    """Draw advice from a report: on categories, confidence, evaluation methods, research depth and sources."""
    return [*_categories(report.by_category), *_calibration(report, assessment), *_methods(report), *_tested(report)]


def _categories(groups: Mapping[str, Group]) -> Iterator[Recommendation]:
    rated = sorted((it.hit_pct or 0, name, it.total) for name, it in groups.items() if it.total >= MIN_IN_A_GROUP)
    for rate, name, total in [it for it in reversed(rated) if it[0] > FOCUS_ABOVE_PCT][:MAX_OF_A_KIND]:
        yield Recommendation(kind="focus", subject=name, text=f"Focus on '{name}': {_right_there(rate, total)}.")
    for rate, name, total in [it for it in rated if it[0] < REDUCE_BELOW_PCT][:MAX_OF_A_KIND]:
        text = f"Predict less in '{name}', or research it first: {_right_there(rate, total)}."
        yield Recommendation(kind="reduce", subject=name, text=text)


def _right_there(percent: float, total: int) -> str:
    return f"predictions there are right {percent:.0f}% of the time ({total:,} predictions)"


def _calibration(report: AccuracyReport, assessment: Assessment) -> Iterator[Recommendation]:
    for number, (name, it) in enumerate(report.confidence_calibration.bins.items()):
        if text := assessment.faulty_bins.get(number):
            subject = f"{'Lower' if (it.error or 0) > 0 else 'Raise'} confidences of {name}"
            yield Recommendation(kind="calibration", subject=subject, text=text)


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
            text = (
                f"Prefer the evaluation method '{best}' to '{worst}': predictions are right "
                f"{shares[best].rate:.0%} of the time with the first, and {shares[worst].rate:.0%} with the second."
            )
            yield Recommendation(kind="evaluation", subject=best, text=text)


def _tested(report: AccuracyReport) -> Iterator[Recommendation]:
    """Yield advice on research depth and sources, where their comparisons found a clear difference."""
    for test in (it for it in report.tests if it.id in ("H1", "H3") and it.result in ("supported", "reversed")):
        first, other = test.groups
        right = f"predictions are right {first.hit_rate:.0%} of the time"
        helps = test.result == "supported"
        if test.id == "H1":
            advice = "Research deeply more often" if helps else "Research less deeply"
            text = f"{advice}: {right} after deep research, and {other.hit_rate:.0%} after a quick look."
            yield Recommendation(kind="research_depth", subject=advice, text=text)
        else:
            advice = f"{'Rely on' if helps else 'Distrust'} '{first.name}'"
            text = f"{advice}: {right} with this source, and {other.hit_rate:.0%} without it."
            yield Recommendation(kind="source", subject=advice, text=text)
