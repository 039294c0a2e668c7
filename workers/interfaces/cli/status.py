"""`hotwash status`: show how far the service has got."""

import time
from typing import Annotated

import typer
from rich.text import Text

from hotwash.errors import HotwashError
from workers.admin.responses import ModelUsage, ModelWait, Status
from workers.interfaces.cli.options import Json, Namespace, Service, Timeout
from workers.interfaces.cli.terminal import out, pairs, plain, say
from workers.interfaces.cli.waiting import Patience
from workers.judgement.llm import causes
from workers.wording import counted

# Each is longer than the pause between two tries, so that trouble which has been mended is not reported.
_PATIENCE_WITH_AN_ACCOUNT, _PATIENCE_WITH_AN_OUTAGE = 20, 90


def status(
    wait: Annotated[bool, typer.Option("--wait", help="Wait until all work is done. Fail if it is stuck.")] = False,
    timeout: Timeout = None,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Show how many messages, jobs and lessons there are, and whether the models are ready."""
    service, patience = Service(namespace), Patience(timeout)
    report = service.get(Status, "status")
    try:
        calls, progressed_at = report.value.llm.calls, time.monotonic()
        while wait and (not report.value.idle or _awaited(report.value.llm)):
            if report.value.llm.calls != calls or not _awaited(report.value.llm):
                calls, progressed_at = report.value.llm.calls, time.monotonic()
            if report.value.idle:
                _raise_if_stuck(report.value.llm, seconds=time.monotonic() - progressed_at)
            patience.pause()
            report = patience.ask(lambda: service.get(Status, "status"))
    finally:
        report.show(_print_status, as_json=as_json)


def _awaited(llm: ModelUsage) -> list[ModelWait]:
    """Return the model's work that `--wait` waits for. A spent budget is the operator's own limit, and no fault."""
    return [it for it in llm.waiting if it.cause != causes.BUDGET.name]


def _raise_if_stuck(llm: ModelUsage, *, seconds: float) -> None:
    """Raise where the model has answered nothing for so long that its jobs are stuck."""
    for it in _awaited(llm):
        if it.is_trouble and seconds >= (_PATIENCE_WITH_AN_ACCOUNT if it.needs_operator else _PATIENCE_WITH_AN_OUTAGE):
            raise HotwashError(f"Work is stuck, with {it.description}")


def _print_status(report: Status) -> None:
    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{number:,} {name}" for name, number in counts.items()) or "none yet"

    deferred = [it for it in report.deferred if it.reason not in {wait.reason for wait in report.llm.waiting}]
    to_compare = f"; {report.to_compare:,} still to compare for duplicates and contradictions"
    rows: list[tuple[str | Text, object]] = [
        ("Namespace", report.namespace),
        ("Messages", listed(report.messages.model_dump())),
        ("Stream", _stream_line(report)),
        ("Jobs", f"{report.jobs_due:,} due, {report.jobs_running:,} running"),
        *(("Deferred", f"{counted(it.jobs, 'job')} of {it.task}, waiting for {it.reason}") for it in deferred),
        ("Lessons", listed(report.lessons) + (to_compare if report.to_compare else "")),
        ("Embeddings", f"{report.embeddings.name}, {report.embeddings.detail}"),
        ("Entailment", f"{report.entailment.name}, {report.entailment.detail}"),
        ("Language model", _usage_line(report.llm)),
        *(("Waiting", it.description) for it in report.llm.waiting),
    ]
    out.print(pairs(rows))
    if report.unfinished:
        say(report.unfinished.detail)
    if report.messages.dead:
        say("Some messages could not be applied. `hotwash dead list` shows why.")


def _stream_line(report: Status) -> str | Text:
    if report.unread is None:
        return plain(report.redis_problem or "Redis is not answering", "red")
    own = report.unread if report.own_unread is None else report.own_unread
    return f"{own:,} unread" + (f", and {report.unread - own:,} of other namespaces" if report.unread > own else "")


def _usage_line(llm: ModelUsage) -> str:
    if not llm.model:
        return "none (set HOTWASH_LLM to add one)"
    unusable = f", {llm.unusable_replies} of them unusable" if llm.unusable_replies else ""
    tokens = f"{llm.input_tokens:,} tokens in and {llm.output_tokens:,} out, of {llm.daily_budget:,}"
    return f"{llm.model}; today {counted(llm.calls, 'call')}{unusable}, {tokens}"
