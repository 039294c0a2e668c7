"""Work out the accuracy report. Only CONFIRMED and CORRECTED count, and micro-hypotheses only in their own row."""

from datetime import datetime
from itertools import groupby

import numpy as np
from sqlalchemy import Connection, func, select

from hotwash.errors import Refused
from workers.hypotheses.accuracy import responses as reports
from workers.hypotheses.accuracy.arrays import HORIZONS, Forecasts, Selection, horizon_of, load_forecasts
from workers.hypotheses.accuracy.comparisons import compare_categories, standard_tests
from workers.hypotheses.accuracy.strategy import recommend
from workers.hypotheses.rules.calibration import Floats
from workers.hypotheses.rules.calibration_verdict import (
    BINS,
    THESE_AGENTS,
    THIS_AGENT,
    Assessment,
    Stated,
    assess,
    bin_of,
)
from workers.hypotheses.rules.stages import Stage
from workers.hypotheses.tables import hypotheses
from workers.knowledge.records import load_tree
from workers.statistics import wilson_interval

TREND_WINDOW = 10


def _rounded(value: float) -> float:
    return round(float(value), 6)


def _brier(confidence: Floats, came_true: np.ndarray) -> float:
    return _rounded(np.mean((confidence - came_true) ** 2))


def summarise(forecasts: Forecasts, these: Selection) -> reports.Group:
    """Work out the counts and scores of a group of forecasts."""
    confidence, came_true = forecasts.confidence[these], forecasts.came_true[these]
    total, confirmed = len(these), int(came_true.sum())
    if not total:
        return reports.Group(total=0, confirmed=0, corrected=0)
    low, high = wilson_interval(confirmed, total)
    return reports.Group(
        total=total,
        confirmed=confirmed,
        corrected=total - confirmed,
        accuracy_pct=round(100 * confirmed / total, 2),
        interval_pct=(round(100 * low, 2), round(100 * high, 2)),
        hit_pct=round(100 * forecasts.hits(these).rate, 2),
        confidence_avg=_rounded(confidence.mean()),
        calibration_error=_rounded(confidence.mean() - confirmed / total),
        brier=_brier(confidence, came_true),
    )


def calibration_bins(forecasts: Forecasts) -> dict[str, reports.Bin]:
    """Sort forecasts into ten bins by confidence, and set each bin's confidence against what came true."""
    numbers = np.array([bin_of(row.confidence) for row in forecasts.rows])
    bins = {}
    for number in range(BINS):
        name = f"{10 * number}-{100 if number == BINS - 1 else 10 * number + 9}%"
        confidence, came_true = forecasts.confidence[numbers == number], forecasts.came_true[numbers == number]
        bins[name] = reports.Bin(count=len(came_true))
        if len(came_true):
            low, high = wilson_interval(int(came_true.sum()), len(came_true))
            bins[name] = reports.Bin(
                count=len(came_true),
                predicted=_rounded(confidence.mean()),
                actual=_rounded(came_true.mean()),
                error=_rounded(confidence.mean() - came_true.mean()),
                interval=(_rounded(low), _rounded(high)),
            )
    return bins


def assess_calibration(forecasts: Forecasts) -> Assessment:
    """Judge whether these forecasts were overconfident, underconfident or well calibrated."""
    counts = [
        Stated(confidence, int(forecasts.came_true[these].sum()), len(these))
        for confidence, these in forecasts.by(lambda row: [row.confidence]).items()
    ]
    return assess(counts, THESE_AGENTS if len({row.agent for row in forecasts.rows}) > 1 else THIS_AGENT)


def overall(forecasts: Forecasts, bins: dict[str, reports.Bin]) -> reports.Overall:
    """Summarise all forecasts, with the scores and the trend that only the whole record gets."""
    summary = reports.Overall(**vars(summarise(forecasts, forecasts.everything)))
    if summary.brier is None:
        return summary
    confidence, came_true = forecasts.confidence, forecasts.came_true
    counts, actual, errors = np.array([(it.count, it.actual, it.error) for it in bins.values() if it.count]).T
    base_rate = came_true.mean()
    reliability, resolution = (np.average(it**2, weights=counts) for it in (errors, actual - base_rate))
    uncertainty = base_rate * (1 - base_rate)
    parts = reliability, resolution, uncertainty, summary.brier - reliability + resolution - uncertainty
    summary.brier_decomposition = reports.Decomposition(
        **dict(zip(reports.Decomposition.model_fields, map(_rounded, parts), strict=True))
    )
    summary.brier_calibrated = _brier(forecasts.calibrated(), came_true)
    given_to_what_happened = np.where(came_true, confidence, 1 - confidence)
    summary.log_loss = _rounded(-np.log(np.maximum(given_to_what_happened, np.finfo(float).eps)).mean())
    summary.expected_calibration_error = _rounded(np.average(np.abs(errors), weights=counts))
    if summary.total >= 2 * TREND_WINDOW:
        before, last = forecasts.is_hit[-2 * TREND_WINDOW :].reshape(2, -1).sum(axis=1)
        summary.trend = "improving" if last > before else "declining" if last < before else "steady"
    return summary


def streaks(forecasts: Forecasts) -> reports.Streaks:
    """Find the current run of hits or misses, and the longest of each."""
    runs = [(is_hit, len(list(run))) for is_hit, run in groupby(forecasts.is_hit.tolist())]
    return reports.Streaks(
        current=runs[-1][1] if runs else 0,
        current_is=("confirmed" if runs[-1][0] else "corrected") if runs else None,
        longest_confirmed=max((length for is_hit, length in runs if is_hit), default=0),
        longest_corrected=max((length for is_hit, length in runs if not is_hit), default=0),
    )


def accuracy_report(
    connection: Connection, namespace: str, agent: str | None, *, now: datetime
) -> reports.AccuracyReport:
    """Work out the accuracy report of one agent, or of the whole namespace."""
    forecasts = load_forecasts(connection, namespace, agent)
    micro = load_forecasts(connection, namespace, agent, stage=Stage.MICRO)

    def table(column: str) -> dict[str, reports.Group]:
        return {key: summarise(forecasts, these) for key, these in forecasts.by_column(column).items()}

    horizons, bins = forecasts.by(lambda row: [horizon_of(row)]), calibration_bins(forecasts)
    by_horizon = {name: summarise(forecasts, horizons.get(name, forecasts.everything[:0])) for name in HORIZONS}
    stages = select(hypotheses.c.stage, func.count().label("total")).filter_by(
        namespace=namespace, **({"agent": agent} if agent else {})
    )
    assessment = assess_calibration(forecasts)
    report = reports.AccuracyReport(
        namespace=namespace,
        agent=agent,
        at=now,
        overall=overall(forecasts, bins),
        stages={it.stage: it.total for it in connection.execute(stages.group_by("stage").order_by("stage"))},
        by_category=table("category"),
        by_agent=table("agent"),
        by_hypothesis_type=table("hypothesis_type"),
        by_evaluation_method=table("evaluation_method"),
        by_research_depth=table("research_depth"),
        by_time_horizon=by_horizon | {"micro": summarise(micro, micro.everything)},
        confidence_calibration=reports.ConfidenceCalibration(
            verdict=assessment.verdict, text=assessment.text, bins=bins
        ),
        source_reliability=[
            reports.SourceReliability(
                source=source,
                times_used=len(these),
                led_to_confirmed=int(forecasts.came_true[these].sum()),
                reliability=round(forecasts.hits(these).rate, 4),
            )
            for source, these in forecasts.by_source().items()
        ],
        streaks=streaks(forecasts),
        tests=standard_tests(forecasts, micro),
        knowledge=list(load_tree(connection, namespace, agent).values()),
        recommendations=[],
    )
    report.recommendations = recommend(report, assessment)
    return report


def category_comparison(
    connection: Connection, namespace: str, agent: str | None, a: str, b: str
) -> reports.CategoryComparison:
    """Summarise two categories, and test whether the first does better."""
    if a == b:
        raise Refused(f"Both categories are '{a}'. Name two different ones.")
    forecasts = load_forecasts(connection, namespace, agent)
    categories = {name: summarise(forecasts, forecasts.under(name)) for name in (a, b)}
    return reports.CategoryComparison(**vars(compare_categories(forecasts, a, b)), categories=categories)
