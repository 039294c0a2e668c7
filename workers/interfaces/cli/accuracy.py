"""The accuracy report, for the terminal."""

from typing import Any

from workers.interfaces.cli.terminal import out, pairs, plain, say, table
from workers.interfaces.pages import accuracy_tables as tables


def _print_table(shown: tables.Table) -> None:
    say()
    say(plain(shown.title, "bold"))
    out.print(table(shown.headers, shown.rows, wide=shown.wide))


def print_report(report: dict[str, Any]) -> None:
    if not report["overall"]["total"]:
        say(f"No hypothesis {tables.scope(report)} has been resolved yet. `hotwash hypotheses list` shows open ones.")
    else:
        out.print(pairs(tables.headlines(report)))
    for shown in tables.all_tables(report):
        _print_table(shown)
    if report["recommendations"]:
        say()
        say(plain("Recommendations", "bold"))
        out.print(pairs(("-", it["text"]) for it in report["recommendations"]))


def print_comparison(comparison: dict[str, Any]) -> None:
    say(
        f"The claim that {comparison['question']}: ",
        plain(comparison["result"], "bold"),
        tables.p_value(comparison, form=" (p {})"),
    )
    for name in (name for name, group in comparison["categories"].items() if not group["total"]):
        say(f"Nothing in '{name}' has been resolved.")
    _print_table(tables.group_table("Category", comparison["categories"]))
