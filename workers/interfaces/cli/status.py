"""`hotwash status`."""

from functools import partial
from typing import Annotated, Any

import typer
from rich.text import Text

from workers.interfaces.cli.options import Json, Namespace, Service, Timeout
from workers.interfaces.cli.terminal import out, pairs, plain, print_json, say
from workers.interfaces.cli.waiting import Patience
from workers.wording import counted


def status(
    wait: Annotated[bool, typer.Option("--wait", help="End only when nothing is unread, due or running.")] = False,
    timeout: Timeout = None,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Show how far the service has got."""
    ask, patience = partial(Service(namespace).get, "status"), Patience(timeout)
    report = ask()
    try:
        while wait and not report["idle"]:
            patience.pause()
            report = patience.ask(ask)
    finally:
        print_json(report) if as_json else _print_status(report)


def _print_status(report: dict[str, Any]) -> None:
    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{number:,} {name}" for name, number in counts.items()) or "none yet"

    unread = plain("Redis is not answering", "red") if report["unread"] is None else f"{report['unread']:,} unread"
    rows: list[tuple[str | Text, object]] = [
        ("Namespace", report["namespace"]),
        ("Messages", listed(report["messages"])),
        ("Stream", unread),
        ("Jobs", f"{report['jobs_due']:,} due, {report['jobs_running']:,} running"),
        *(
            ("Deferred", f"{counted(it['jobs'], 'job')} of {it['task']}, waiting for {it['reason']}")
            for it in report["deferred"]
        ),
        ("Lessons", listed(report["lessons"])),
        *((it.capitalize(), f"{report[it]['name']}, {report[it]['detail']}") for it in ("embeddings", "entailment")),
        ("Language model", _usage_line(report["llm"])),
    ]
    out.print(pairs(rows))
    if report["messages"]["dead"]:
        say("`hotwash dead list` shows why messages are dead.")


def _usage_line(llm: dict[str, Any]) -> str:
    if not llm["model"]:
        return "none; HOTWASH_LLM names one"
    unusable = f", {llm['unusable_replies']} of them unusable" if llm["unusable_replies"] else ""
    tokens = f"{llm['input_tokens']:,} tokens in and {llm['output_tokens']:,} out, of {llm['daily_budget']:,}"
    return f"{llm['model']}; today {counted(llm['calls'], 'call')}{unusable}, {tokens}"
