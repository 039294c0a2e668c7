"""`hotwash status`: show how far the service has got."""

from typing import Annotated

import typer
from rich.text import Text

from workers.admin.responses import ModelUsage, Status
from workers.interfaces.cli.options import Json, Namespace, Service, Timeout
from workers.interfaces.cli.terminal import out, pairs, plain, say
from workers.interfaces.cli.waiting import Patience
from workers.wording import counted


def status(
    wait: Annotated[bool, typer.Option("--wait", help="End only when nothing is unread, due or running.")] = False,
    timeout: Timeout = None,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Show how far the service has got."""
    service, patience = Service(namespace), Patience(timeout)
    report = service.get(Status, "status")
    try:
        while wait and not report.value.idle:
            patience.pause()
            report = patience.ask(lambda: service.get(Status, "status"))
    finally:
        report.show(_print_status, as_json=as_json)


def _print_status(report: Status) -> None:
    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{number:,} {name}" for name, number in counts.items()) or "none yet"

    unread = plain("Redis is not answering", "red") if report.unread is None else f"{report.unread:,} unread"
    rows: list[tuple[str | Text, object]] = [
        ("Namespace", report.namespace),
        ("Messages", listed(report.messages.model_dump())),
        ("Stream", plain(report.redis_problem, "red") if report.redis_problem else unread),
        ("Jobs", f"{report.jobs_due:,} due, {report.jobs_running:,} running"),
        *(("Deferred", f"{counted(it.jobs, 'job')} of {it.task}, waiting for {it.reason}") for it in report.deferred),
        ("Lessons", listed(report.lessons)),
        ("Embeddings", f"{report.embeddings.name}, {report.embeddings.detail}"),
        ("Entailment", f"{report.entailment.name}, {report.entailment.detail}"),
        ("Language model", _usage_line(report.llm)),
    ]
    out.print(pairs(rows))
    if report.messages.dead:
        say("`hotwash dead list` shows why messages are dead.")


def _usage_line(llm: ModelUsage) -> str:
    if not llm.model:
        return "none; HOTWASH_LLM names one"
    unusable = f", {llm.unusable_replies} of them unusable" if llm.unusable_replies else ""
    tokens = f"{llm.input_tokens:,} tokens in and {llm.output_tokens:,} out, of {llm.daily_budget:,}"
    return f"{llm.model}; today {counted(llm.calls, 'call')}{unusable}, {tokens}"
