"""The accuracy report as rows of text, which the terminal and the page both show."""

from collections.abc import Mapping
from typing import NamedTuple

from workers.hypotheses.accuracy.responses import AccuracyReport, Comparison, Group

MAX_ROWS = 50


class Table(NamedTuple):
    title: str
    headers: list[str]
    rows: list[list[str]]
    wide: str
    """The column that may wrap."""


def scope(report: AccuracyReport) -> str:
    return (f"of {report.agent} " if report.agent else "") + f"in namespace '{report.namespace}'"


def _between(interval: tuple[float, float] | None, scale: int = 1) -> str:
    return f"{interval[0] * scale:.0f}–{interval[1] * scale:.0f}%" if interval else ""


def p_value(test: Comparison, *, form: str = "{}") -> str:
    value = test.p_adjusted
    return "" if value is None else form.format("< 0.001" if value < 0.001 else f"{value:.3f}")


def headlines(report: AccuracyReport) -> list[tuple[str, str]]:
    it, streaks = report.overall, report.streaks
    parts = it.brier_decomposition.model_dump() if it.brier_decomposition else {}
    current = f"{streaks.current} {'right' if streaks.current_is == 'confirmed' else 'wrong'}"
    return [
        ("Resolved", f"{it.total:,}: {it.confirmed:,} confirmed, {it.corrected:,} corrected"),
        ("Verdict", report.confidence_calibration.text),
        ("Came true", f"{it.accuracy_pct:.2f}% ({_between(it.interval_pct)})"),
        ("Favoured side", f"right in {it.hit_pct:.2f}%; trend: {it.trend}"),
        ("Brier score", f"{it.brier:.5f}; calibrated, {it.brier_calibrated:.5f}"),
        ("Its parts", ", ".join(f"{name.replace('_', ' ')} {value:.4f}" for name, value in parts.items())),
        ("Log loss", f"{it.log_loss:.4f}"),
        ("Calibration error", f"{it.expected_calibration_error:.2%}, expected over the bins"),
        (
            "Streaks",
            f"now {current}; longest {streaks.longest_confirmed} right, {streaks.longest_corrected} wrong",
        ),
        ("Stages", ", ".join(f"{number:,} {stage}" for stage, number in report.stages.items())),
    ]


def group_table(name: str, groups: Mapping[str, Group]) -> Table:
    rows = [
        [
            key,
            f"{it.total:,}",
            f"{it.accuracy_pct:.1f}%",
            _between(it.interval_pct),
            f"{it.confidence_avg:.1%}",
            f"{it.hit_pct:.1f}%",
            f"{it.brier:.3f}",
        ]
        for key, it in groups.items()
        if it.total
    ]
    return Table(
        f"By {name.lower()}", [name, "Resolved", "Came true", "95% range", "Stated", "Right", "Brier"], rows, name
    )


def _bins(report: AccuracyReport) -> Table:
    rows = [
        [
            name,
            f"{it.count:,}",
            f"{it.predicted:.1%}",
            f"{it.actual:.1%}",
            _between(it.interval, 100),
            "" if it.error is None else f"{100 * it.error:+.1f}",
        ]
        for name, it in report.confidence_calibration.bins.items()
        if it.count
    ]
    return Table(
        "Calibration", ["Confidence", "Resolved", "Stated", "Came true", "95% range", "Gap"], rows, "Confidence"
    )


def _sources(report: AccuracyReport) -> Table:
    rows = [
        [it.source, f"{it.times_used:,}", f"{it.led_to_confirmed:,}", f"{it.reliability:.0%}"]
        for it in report.source_reliability
    ]
    return Table("Sources", ["Source", "Used", "Confirmed", "Right"], rows, "Source")


def _tests(report: AccuracyReport) -> Table:
    def rates(test: Comparison) -> str:
        return " / ".join(f"{it.hit_rate:.0%}" for it in test.groups if it.total) if test.p_value is not None else ""

    rows = [[f"{it.id}: {it.question}", it.result, rates(it), p_value(it)] for it in report.tests]
    return Table(
        "Tests", ["Question", "Result", "Right", "Adjusted p"], rows if report.overall.total else [], "Question"
    )


def _tree(report: AccuracyReport) -> Table:
    rows = [
        [it.category, f"{it.sample_size:,}", f"{it.accuracy:.0%}", f"{it.confidence:.2f}", it.level]
        for it in report.knowledge
    ]
    return Table("Knowledge tree", ["Category", "Resolved", "Right", "Score", "Level"], rows, "Category")


def whole_tables(report: AccuracyReport) -> list[Table]:
    """Return each table that has a row."""
    groups = [
        group_table("Category", report.by_category),
        group_table("Agent", report.by_agent if len(report.by_agent) > 1 else {}),
        group_table("Horizon", report.by_time_horizon),
        group_table("Type", report.by_hypothesis_type),
        group_table("Method", report.by_evaluation_method),
        group_table("Research", report.by_research_depth),
    ]
    return [it for it in (_bins(report), *groups, _sources(report), _tree(report), _tests(report)) if it.rows]


def all_tables(report: AccuracyReport) -> list[Table]:
    """Return each table that has a row, cut to a length that suits a terminal."""
    return [
        it._replace(title=f"{it.title}: {MAX_ROWS} of {len(it.rows):,} rows; the JSON has all", rows=it.rows[:MAX_ROWS])
        if len(it.rows) > MAX_ROWS
        else it
        for it in whole_tables(report)
    ]
