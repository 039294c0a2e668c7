"""`hotwash status` and `hotwash explain`."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any

import typer
from rich.text import Text

from workers.interfaces.cli.options import Json, Namespace, OnlyAgent, Service, Timeout
from workers.interfaces.cli.terminal import one_line, out, pairs, plain, print_json, say, when
from workers.interfaces.cli.waiting import Patience
from workers.wording import counted

_STATE_STYLES = {"done": "green", "pending": "yellow", "dead": "red"}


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


def explain(goal_id: str, namespace: Namespace = None, agent: OnlyAgent = None, as_json: Json = False) -> None:
    """Show each completion of a goal: its fate, what came of it, and why or why not."""
    report = Service(namespace).get("explain", goal_id=goal_id, agent=agent)
    if as_json:
        print_json(report)
        return
    for number, completion in enumerate(report["completions"]):
        if number:
            say()
        print_completion(completion)
    for letter in report["dead_letters"]:
        say(plain(f"Dead letter {letter['id']}: ", "red"), letter["reason"])


def print_completion(completion: dict[str, Any]) -> None:
    message, state = completion["message"], completion["state"]
    run = f" ({message['id']})" if "id" in message else ""
    say(
        plain(f"{completion['subject']}{run}", "bold"),
        "  ",
        one_line(message.get("title") or message.get("claim") or message["type"], 90),
    )
    what = f"{message.get('status', 'completed')}, " if "goal_id" in message else ""
    asked = {question["id"] for question in completion["questions"]}
    rows: list[tuple[str | Text, object]] = [
        ("reported", f"{what}by {completion['agent']}, at {when(completion['at'])}"),
        ("fate", plain(state, _STATE_STYLES[state])),
        *(("warning", warning) for warning in completion["warnings"]),
        *(
            (job["task"].removeprefix("hotwash."), _job_line(job))
            for job in completion["jobs"]
            if job["state"] != "done"
        ),
        *(
            (decision["step"], _decision_line(decision))
            for decision in completion["decisions"]
            if decision["step"] not in asked
        ),
        *_question_rows(completion),
        *(("conflict", _conflict_line(conflict, message)) for conflict in completion["conflicts"]),
    ]
    out.print(pairs(rows, indent=2))


def _question_rows(completion: dict[str, Any]) -> Iterator[tuple[str | Text, object]]:
    for question in (it for it in completion["questions"] if it["findings"]):
        gates = [decision for decision in completion["decisions"] if decision["step"] == question["id"]]
        lines = [plain(f"{question['question']} (asked of: {', '.join(question['judged_by'])})", "dim")]
        for finding, gate in zip(question["findings"], gates, strict=True):
            lines += (
                [_decision_line(gate)]
                if finding.rstrip(".…") in gate["detail"]
                else [plain(finding), _decision_line(gate)]
            )
        yield question["id"], Text("\n").join(lines)
    for answer in ("nothing", "needs judgement"):
        if ids := [question["id"] for question in completion["questions"] if question["answer"] == answer]:
            yield answer, plain(", ".join(ids), "dim")


def _job_line(job: dict[str, Any]) -> str:
    if job["waits_for"]:
        return f"waiting for {job['waits_for']}"
    return str(job["state"]) + (f"; it last failed with: {job['last_error']}" if job["last_error"] else "")


def _decision_line(decision: dict[str, Any]) -> Text:
    line = plain(" ".join(filter(None, [decision["outcome"], decision["record_id"]])), "bold")
    if decision["text"]:
        return Text.assemble(line, ": ", one_line(decision["text"], 400), "\n", plain(decision["detail"], "dim"))
    return Text.assemble(line, ": ", plain(decision["detail"]))


def _conflict_line(conflict: dict[str, Any], original: dict[str, Any]) -> Text:
    other = conflict["message"]
    differing = sorted(name for name in other.keys() | original.keys() if other.get(name) != original.get(name))
    lines = [one_line(f"{name}: {other.get(name, '(left out)')}", 400, "dim") for name in differing]
    headline = f"A repeat with other content came at {when(conflict['received_at'])}. It is kept, but was not applied."
    return Text("\n").join([plain(headline, "yellow"), *lines])
