"""`hotwash check`, and the `hotwash lessons` commands that judge or change the bank."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer
from rich.progress import track

from hotwash.briefing import ActionCheck, RecalledPattern
from hotwash.config import read_project
from hotwash.errors import HotwashError
from hotwash.redaction import redact, redact_json
from workers.interfaces.cli.answers import list_answer, show_rows
from workers.interfaces.cli.lesson_files.commands import export_lessons, import_lessons
from workers.interfaces.cli.lessons import group, lesson_id, print_briefing, print_lessons
from workers.interfaces.cli.options import Agent, Everywhere, Json, Namespace, Project, Service, SessionId, setting
from workers.interfaces.cli.running import fetch_models
from workers.interfaces.cli.terminal import Columns, err, out, pairs, plain, print_json, print_rows, say
from workers.lessons.responses import LessonAction, LessonDetail, PayoffWeek, SuccessRate, UsefulnessReport
from workers.settings import read_settings
from workers.wording import counted, where_it_holds

_VERDICT_STYLES = {"allow": "bold green", "warn": "bold yellow", "block": "bold red"}
_ACTIONS: dict[LessonAction, str] = {
    "retire": "Stop recalling a lesson. New evidence does not bring it back.",
    "restore": "Make a retired, contested or merged lesson active again.",
    "approve": "Release a lesson from quarantine, let it stand over its rival, end a doubt, or mark it for export.",
    "split": "Undo a merge: of this lesson, or of all that were merged into it.",
    "block": "Have `check` answer `block`, not `warn`, for this guardrail.",
    "unblock": "Have `check` only warn of this guardrail.",
    "pin": "Tell a lesson as each session starts, whatever the task.",
    "unpin": "Tell a pinned lesson only where it applies.",
}

group.command("import")(import_lessons)
group.command("export")(export_lessons)


def check(
    action: Annotated[str, typer.Argument(help="What the agent is about to do: a command, or a plan in words.")],
    tool: Annotated[
        str | None, typer.Option(help="Give bash for a shell command. With no tool, the action is matched by subject.")
    ] = None,
    project: Project = None,
    session_id: SessionId = None,
    namespace: Namespace = None,
    agent: Agent = None,
    as_json: Json = False,
) -> None:
    """Check an action against the guardrails, and print allow, warn or block. Exits with 1 on block."""
    service = Service(namespace)
    asker = {"namespace": service.namespace, "agent": setting("agent", agent), "project": read_project(project)}
    result = service.post(ActionCheck, "check", action=redact(action), tool=tool, session_id=session_id, **asker)
    result.show(print_check, as_json=as_json)
    if result.value.verdict == "block":
        raise typer.Exit(1)


def print_check(result: ActionCheck, *, indent: int = 0) -> None:
    say(" " * indent, plain(result.verdict, _VERDICT_STYLES[result.verdict]))
    if result.guardrails:
        print_briefing(result.guardrails, indent=indent)


def _add_action(action: str, description: str) -> None:
    @group.command(action, help=description)
    def decide(
        names: Annotated[list[str], typer.Argument(metavar="ID...")],
        reason: Annotated[str | None, typer.Option(help="Kept in the lesson's history.")] = None,
        namespace: Namespace = None,
        as_json: Json = False,
    ) -> None:
        service = Service(namespace)
        paths = (f"lessons/{quote(name, safe='')}/{action}" for name in names)
        changed = [service.post(LessonDetail, path, reason=reason).json for path in paths]
        list_answer(LessonDetail, changed).show(print_lessons, as_json=as_json)


for _action, _description in _ACTIONS.items():
    _add_action(_action, _description)
_add_action("wrong", "Retire a lesson as wrong, in all of its wordings. With an agent's token, only cast doubt on it.")


@group.command()
def edit(
    name: Annotated[str, typer.Argument(metavar="ID")],
    words: Annotated[str | None, typer.Argument(metavar="[TEXT]", help="Its new words.", show_default=False)] = None,
    text: Annotated[str | None, typer.Option(help="The same as TEXT.")] = None,
    when: Annotated[str | None, typer.Option(help="The kind of task that it applies to.")] = None,
    reason: Annotated[str | None, typer.Option(help="Kept in the lesson's history.")] = None,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Reword a lesson. With no new words, it opens in your editor."""
    if words is not None and text is not None:
        raise typer.BadParameter("give the new words once, as TEXT or with --text")
    service, path, text = Service(namespace), f"lessons/{quote(name, safe='')}", words if text is None else text
    if text is None and when is None:
        if not sys.stdin.isatty():
            raise typer.BadParameter("give the new words as TEXT, or --when; an editor needs a terminal")
        text = _from_the_editor(service.get(LessonDetail, path).value.text)
    new = redact_json({"text": text, "when_to_use": when, "reason": reason})
    service.post(LessonDetail, f"{path}/edit", **new).show(lambda it: print_lessons([it]), as_json=as_json)


def _from_the_editor(text: str) -> str:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "lesson.md")
        file.write_text(f"{text}\n", encoding="utf-8")
        try:
            subprocess.run([*shlex.split(editor), file], check=True)
        except (OSError, ValueError, subprocess.CalledProcessError) as error:
            raise HotwashError(f"The editor failed, so nothing was changed: {error}. Check EDITOR.") from None
        return file.read_text(encoding="utf-8-sig", errors="replace").strip()


@group.command()
def move(
    names: Annotated[list[str], typer.Argument(metavar="ID...")],
    project: Annotated[str | None, typer.Option(help="The project that it is to hold in.")] = None,
    everywhere: Everywhere = False,
    reason: Annotated[str | None, typer.Option(help="Kept in the lesson's history.")] = None,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Move a lesson to another project, or have it hold everywhere."""
    if bool(project and project.strip()) == everywhere:
        raise typer.BadParameter("give either --project or --everywhere")
    service, place = Service(namespace), {"project": project, "everywhere": everywhere, "reason": reason}
    moved = [service.post(LessonDetail, f"lessons/{quote(name, safe='')}/move", **place).json for name in names]
    list_answer(LessonDetail, moved).show(_print_moved, as_json=as_json)


def _print_moved(moved: list[LessonDetail]) -> None:
    for lesson in moved:
        say(lesson_id(lesson), f" now holds {where_it_holds(lesson.project)}.")


@group.command()
def patterns(namespace: Namespace = None, as_json: Json = False) -> None:
    """List pattern signatures, with how often each held."""
    columns: Columns[RecalledPattern] = {
        "Id": lambda it: it.id,
        "Status": lambda it: it.status,
        "Held": lambda it: f"in {it.held} of {counted(it.outcomes, 'goal')}" if it.outcomes else "not applied yet",
        "Pattern": lambda it: it.name,
    }
    found = Service(namespace).all(RecalledPattern, "patterns")
    show_rows(found, columns, as_json=as_json, if_empty="No pattern has come up twice.")


_PAYOFF_COLUMNS: Columns[PayoffWeek] = {
    "Week from": lambda it: f"{it.start:%d %b}",
    "Calls": lambda it: f"{it.calls:,}",
    "Repeated failures per 100": lambda it: f"{it.repeated_failures_per_100_calls}" if it.calls else "",
    "Fixes followed": lambda it: f"{it.fixes_followed} of {it.fixes_offered}",
    "Corrections repeated": lambda it: it.corrections_repeated,
    "Tokens added": lambda it: f"{it.tokens_added:,}",
}


@group.command()
def report(namespace: Namespace = None, as_json: Json = False) -> None:
    """Show what learning has paid and cost, and how goals end with lessons and without."""
    answer = Service(namespace).get(UsefulnessReport, "usefulness")
    if as_json:
        print_json(answer.json)
        return
    result = answer.value

    def rate(arm: SuccessRate) -> str:
        if not arm.goals:
            return "no goals yet"
        low, high = arm.interval
        return f"{arm.completed} of {arm.goals} completed: {arm.rate:.0%} ({low:.0%} to {high:.0%})"

    rows = [("With lessons", rate(result.with_lessons)), ("Without", rate(result.without_lessons))]
    if (interval := result.difference_interval) and result.difference is not None:
        rows.append(
            (
                "Difference",
                f"{100 * result.difference:+.0f} points ({100 * interval[0]:+.0f} to {100 * interval[1]:+.0f})",
            )
        )
    is_trial = result.basis == "holdout"
    basis = (
        "a holdout: lessons were withheld at random"
        if is_trial
        else "correlation only; HOTWASH_HOLDOUT makes it a trial"
    )
    out.print(pairs([*rows, ("Basis", f"{basis}. Intervals are 95%.")]))
    if result.weeks:
        out.print()
        print_rows(result.weeks, _PAYOFF_COLUMNS)
        out.print("These are counts. Only a holdout can show that lessons caused a change.", style="dim")


@group.command()
def evaluate(
    file: Annotated[Path, typer.Argument(help='JSON Lines of {"a", "b", "label"}. A pair with no label is distinct.')],
    as_json: Json = False,
) -> None:
    """Score the judging of duplicates and contradictions: by HOTWASH_LLM if it is set, else by local entailment."""
    from workers.lessons.dedupe.evaluation import judge_all, read_pairs, score

    texts, labels = read_pairs(file)
    settings = read_settings()
    fetch_models(settings)
    findings = list(track(judge_all(texts, settings), "Judging", len(texts), console=err, disable=not err.is_terminal))
    scores = score(labels, findings, judge=settings.llm or settings.entailment_model)
    if as_json:
        print_json(scores.model_dump())
        return
    rows = [
        ("Judge", scores.judge),
        ("Macro-F1", f"{scores.macro_f1:.2f}, over {scores.pairs} pairs"),
        ("Hidden wrongly", f"{scores.distinct_hidden} ({scores.distinct_hidden_rate:.1%} of the distinct pairs)"),
        ("False merges", f"{scores.false_merges} ({scores.false_merge_rate:.1%} of the pairs that are not duplicates)"),
        ("False contradictions", f"{scores.false_contradictions} ({scores.false_contradiction_rate:.1%})"),
        *(
            (f"Labelled {label}", ", ".join(f"{n} {it}" for it, n in found.items()))
            for label, found in scores.confusion.items()
        ),
    ]
    out.print(pairs(rows))
