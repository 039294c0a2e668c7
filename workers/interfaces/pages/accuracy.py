"""The accuracy report as one self-contained page."""

from typing import Any

from workers.hypotheses.accuracy.responses import AccuracyReport
from workers.interfaces.pages import accuracy_tables as tables
from workers.interfaces.pages.rendering import templates


def accuracy_context(report: AccuracyReport) -> dict[str, Any]:
    return {
        "report": report,
        "scope": tables.scope(report),
        "headlines": tables.headlines(report) if report.overall.total else [],
        "tables": tables.whole_tables(report),
        "rows_shown": tables.MAX_ROWS,
    }


def accuracy_page(report: AccuracyReport) -> str:
    return templates.get_template("accuracy_page.html").render(accuracy_context(report))
