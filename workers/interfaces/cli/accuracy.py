"""The accuracy report, for the terminal."""

from pathlib import Path

from workers.hypotheses.accuracy.responses import AccuracyReport, CategoryComparison
from workers.interfaces.cli.terminal import err, out, pairs, plain, say, table
from workers.interfaces.pages import accuracy_tables as tables


def write_page(file: Path, report: AccuracyReport) -> None:
    """Write the report as one HTML page."""
    from workers.interfaces.pages.accuracy import accuracy_page

    file.write_text(accuracy_page(report), encoding="utf-8")
    say(f"Wrote {file}.", to=err)


def _print_table(shown: tables.Table) -> None:
    say()
    say(plain(shown.title, "bold"))
    out.print(table(shown.headers, shown.rows, wide=shown.wide))


def print_report(report: AccuracyReport) -> None:
    if not report.overall.total:
        say(f"No hypothesis {tables.scope(report)} has been resolved yet. `hotwash hypotheses list` shows open ones.")
    else:
        out.print(pairs(tables.headlines(report)))
    for shown in tables.all_tables(report):
        _print_table(shown)
    if report.recommendations:
        say()
        say(plain("Recommendations", "bold"))
        out.print(pairs(("-", it.text) for it in report.recommendations))


def print_comparison(comparison: CategoryComparison) -> None:
    say(
        f"Tested whether {comparison.question}. Result: ",
        plain(comparison.result, "bold"),
        tables.p_value(comparison, form=" (p-value {})"),
        ".",
    )
    for name in (name for name, group in comparison.categories.items() if not group.total):
        say(f"Nothing in '{name}' has been resolved.")
    _print_table(tables.group_table("Category", comparison.categories))
