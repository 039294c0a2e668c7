"""`hotwash explain`: show what came of a goal, and why."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich.text import Text

from hotwash.experience import Step, Utterance
from workers.admin.responses import CompletionReport, ConflictReport, DecisionReport, Explanation, JobReport
from workers.interfaces.cli.options import Json, Namespace, OnlyAgent, Service
from workers.interfaces.cli.terminal import one_line, out, pairs, plain, print_json, say, when, with_notes
from workers.wording import counted, judge_in_words

_STATE_STYLES = {"done": "green", "pending": "yellow", "dead": "red"}
_LATEST_SHOWN = 10

_UNANSWERED = (
    ("nothing", "found nothing", ""),
    ("needs judgement", "needs judgement", ", which only the agent's findings or a language model can answer"),
)


def explain(goal_id: str, namespace: Namespace = None, agent: OnlyAgent = None, as_json: Json = False) -> None:
    """Show what Hotwash learned and did for each report of a goal, and why."""
    answer = Service(namespace).get(Explanation, "explain", goal_id=goal_id, agent=agent)
    if as_json:
        print_json(answer.json)
        return
    report = answer.value
    for number, completion in enumerate(report.completions):
        if number:
            say()
        _print_completion(completion)
    for letter in report.dead_letters:
        say(plain(f"Dead letter {letter.id}: ", "red"), letter.reason)


def _print_completion(completion: CompletionReport) -> None:
    message, state = completion.message, completion.state
    run = f" ({message['id']})" if "id" in message else ""
    say(
        plain(f"{completion.subject}{run}", "bold"),
        "  ",
        one_line(message.get("title") or message.get("claim") or message.get("text") or message["type"], 90),
    )
    what = f"{message.get('status', 'completed')}, " if "goal_id" in message else ""
    asked = {question.id for question in completion.questions}
    rows: list[tuple[str | Text, object]] = [
        ("reported", f"{what}by the agent {completion.agent}, at {when(completion.at)}"),
        *([("project", completion.project)] if completion.project else []),
        ("processing", plain(state, _STATE_STYLES[state])),
        *(("warning", warning) for warning in completion.warnings),
        *_conversation_rows(completion.conversation),
        *_step_rows(completion.steps),
        *((job.task.removeprefix("hotwash."), _job_line(job)) for job in completion.jobs if job.state != "done"),
        *((decision.step, _decision_line(decision)) for decision in completion.decisions if decision.step not in asked),
        *_question_rows(completion),
        *(("conflict", _conflict_line(conflict, message)) for conflict in completion.conflicts),
    ]
    out.print(pairs(rows, indent=2))


def _left_out(label: str, entries: Sequence[object]) -> Iterator[tuple[str, Text]]:
    if (number := len(entries) - _LATEST_SHOWN) > 0:
        yield label, plain(f"{number:,} earlier ones are left out. --json has all.", "dim")


def _conversation_rows(conversation: Sequence[Utterance]) -> Iterator[tuple[str, Text]]:
    yield from _left_out("conversation", conversation)
    for said in conversation[-_LATEST_SHOWN:]:
        yield said.role, with_notes(one_line(said.text, 300), said.refused and f"refusing {said.refused[:100]}")


def _step_rows(steps: Sequence[Step]) -> Iterator[tuple[str, Text]]:
    yield from _left_out("steps", steps)
    for step in steps[-_LATEST_SHOWN:]:
        call = one_line(step.call, 200)
        if step.refused or step.ok:
            yield "refused step" if step.refused else "step", call
        else:
            yield "failed step", with_notes(call, one_line(step.output or "", 200).plain)


def _question_rows(completion: CompletionReport) -> Iterator[tuple[str | Text, object]]:
    for question in (it for it in completion.questions if it.findings):
        gates = [decision for decision in completion.decisions if decision.step == question.id]
        lines = [plain(f"{question.question} (put to {' and '.join(map(judge_in_words, question.judged_by))})", "dim")]
        for finding, gate in zip(question.findings, gates, strict=True):
            lines += (
                [_decision_line(gate)]
                if finding.rstrip(".…") in gate.detail
                else [plain(finding), _decision_line(gate)]
            )
        yield question.id, Text("\n").join(lines)
    for answer, label, hint in _UNANSWERED:
        if number := sum(question.answer == answer for question in completion.questions):
            yield label, plain(counted(number, "spark question") + hint, "dim")


def _job_line(job: JobReport) -> str:
    if job.waits_for:
        return f"waiting for {job.waits_for}"
    return job.state + (f"; it last failed with: {job.last_error}" if job.last_error else "")


def _decision_line(decision: DecisionReport) -> Text:
    line = plain(" ".join(filter(None, [decision.outcome, decision.record_id])), "bold")
    detail = f"{decision.detail} {decision.since}" if decision.since else decision.detail
    if decision.text and decision.text != decision.detail:
        return Text.assemble(line, ": ", one_line(decision.text, 400), "\n", plain(detail, "dim"))
    return Text.assemble(line, ": ", plain(detail))


def _conflict_line(conflict: ConflictReport, original: dict[str, Any]) -> Text:
    other = conflict.message
    differing = sorted(name for name in other.keys() | original.keys() if other.get(name) != original.get(name))
    lines = [one_line(f"{name}: {other.get(name, '(left out)')}", 400, "dim") for name in differing]
    headline = f"A repeat with other content came at {when(conflict.received_at)}. It is kept, but was not applied."
    return Text("\n").join([plain(headline, "yellow"), *lines])
