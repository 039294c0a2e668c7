"""`hotwash recall` and `hotwash lessons`: recall lessons for a task, and browse the bank."""

from collections.abc import Sequence
from typing import Annotated, Any
from urllib.parse import quote

import typer
from rich.text import Text

from hotwash.briefing import DEFAULT_LIMIT, MAX_LIMIT, Briefing, RecalledLesson, RecalledPattern
from hotwash.config import read_project
from hotwash.findings import LessonKind
from hotwash.redaction import redact
from workers.interfaces.cli.options import (
    Agent,
    Json,
    Namespace,
    OnlyAgent,
    OnlyProject,
    Project,
    Service,
    SessionId,
    setting,
)
from workers.interfaces.cli.terminal import first_lines, out, pairs, plain, print_json, say, table, when, with_notes
from workers.lessons.responses import Evidence, Lesson, LessonDetail, LessonStatus
from workers.wording import counted, judge_in_words, where_it_holds

group = typer.Typer(help="List, correct, import and export lessons.", no_args_is_help=True)

_KIND_STYLES = {"guardrail": "bold yellow", "reasoning": "bold cyan"}
_SOURCES_SHOWN = 3


def lesson_id(lesson: Lesson | RecalledLesson) -> Text:
    return plain(lesson.id, _KIND_STYLES[lesson.kind])


def recall(
    text: Annotated[str, typer.Argument(help="The task that is about to start.")],
    limit: Annotated[int, typer.Option(min=1, max=MAX_LIMIT, help="The most lessons to give.")] = DEFAULT_LIMIT,
    category: Annotated[str | None, typer.Option(help="Rank lessons in this category higher.")] = None,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print Markdown for a prompt. It is empty if no lesson applies.")
    ] = False,
    project: Project = None,
    session_id: SessionId = None,
    namespace: Namespace = None,
    agent: Agent = None,
    as_json: Json = False,
) -> None:
    """Recall the few lessons that apply to a task."""
    service = Service(namespace)
    asker = {"namespace": service.namespace, "agent": setting("agent", agent), "project": read_project(project)}
    asked = {"query": redact(text), "limit": limit, "category": category, "session_id": session_id}
    briefing = service.post(Briefing, "recall", **asked, **asker)
    if as_json:
        print_json(briefing.json)
    elif markdown:
        print(briefing.value.markdown, end="")
    else:
        print_briefing(briefing.value.lessons, briefing.value.patterns)


def print_briefing(
    lessons: Sequence[RecalledLesson], patterns: Sequence[RecalledPattern] = (), *, indent: int = 0
) -> None:
    if not lessons and not patterns:
        say(" " * indent, plain("No lesson applies.", "dim"))
    rows: list[tuple[str | Text, object]] = []
    for lesson in lessons:
        goals = [lesson.origin_file] if lesson.origin_file else lesson.source_goals
        sources = ", ".join(goals[:_SOURCES_SHOWN]) + (", ..." if len(goals) > _SOURCES_SHOWN else "")
        notes = f"When: {lesson.when_to_use}\nWhy: {lesson.why}. From {sources}."
        notes += f"\nProject: {lesson.project}" if lesson.project else ""
        notes += f"\nAmends {lesson.amends}, and stands where they differ." if lesson.amends else ""
        notes += "".join(f"\nConflicts with, and stands over, {note}" for note in lesson.contested)
        notes += "".join(f"\nCaution: {note}" for note in lesson.flags)
        rows.append((lesson_id(lesson), Text.assemble(plain(lesson.text), "\n", plain(notes, "dim"))))
    for it in patterns:
        record = f"It held in {it.held} of {it.outcomes} uses."
        notes = f"When: {it.conditions}\nExpect: {it.expected_outcome}\n{record}"
        rows.append((plain(it.id, "bold magenta"), Text.assemble(plain(it.name), "\n", plain(notes, "dim"))))
    if rows:
        out.print(pairs(rows, indent=indent))


@group.command("list")
def list_lessons(
    status: Annotated[LessonStatus | None, typer.Option(help="Only those with this status.")] = None,
    kind: Annotated[LessonKind | None, typer.Option(help="Only those of this kind.")] = None,
    project: OnlyProject = None,
    namespace: Namespace = None,
    agent: OnlyAgent = None,
    as_json: Json = False,
) -> None:
    """List lessons of every status, the oldest first."""
    only: dict[str, Any] = {"status": status and status.value, "kind": kind, "agent": agent, "project": project}
    answer = Service(namespace).pages(Lesson, "lessons", **only)
    if as_json:
        print_json(answer.json)
    elif lessons := answer.value:
        print_lessons(lessons)
        say(plain(counted(len(lessons), "lesson"), "dim"))
    else:
        say("No lessons here. `hotwash explain GOAL_ID` says why a goal taught none.")


def _status(lesson: Lesson) -> Text:
    if lesson.status == "active":
        return plain("in doubt", "yellow") if lesson.flags else plain("blocking" if lesson.blocking else "active")
    link = {"merged": " into "}.get(lesson.status, " by ") + lesson.yields_to if lesson.yields_to else ""
    return plain(lesson.status + link, "dim" if lesson.status == "merged" else "red")


def print_lessons(lessons: Sequence[Lesson]) -> None:
    rows = [
        (
            lesson_id(it),
            _status(it),
            it.support,
            with_notes(
                first_lines(it.text, 400),
                it.project and f"in {it.project}",
                it.pinned and "pinned",
                f"from {it.origin_file}" if it.origin_file else it.judged_by == "user" and "from the user",
            ),
        )
        for it in lessons
    ]
    out.print(table(["Id", "Status", "Support", "Lesson"], rows, wide="Lesson"))


@group.command()
def show(
    name: Annotated[str, typer.Argument(metavar="ID", help="Such as rb-12 or guard-3.")],
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Show one lesson, with the evidence for it."""
    answer = Service(namespace).get(LessonDetail, f"lessons/{quote(name, safe='')}")
    if as_json:
        print_json(answer.json)
        return
    lesson = answer.value
    if "\n" in lesson.text:
        out.print(pairs([(lesson_id(lesson), lesson.text)]))
    else:
        say(lesson_id(lesson), "  ", lesson.text)
    reason = f", as {lesson.status_reason}" if lesson.status_reason else ""
    rows: list[tuple[str | Text, object]] = [
        *([("when", lesson.when_to_use)] if lesson.when_to_use != lesson.text else []),
        ("holds", where_it_holds(lesson.project) + (", and is pinned" if lesson.pinned else "")),
        # The type is `success` for an uncertain goal and a stated lesson too.
        ("kind", lesson.kind + (", from a failure" if lesson.type == "failure" else "")),
        ("status", lesson.status + (" and blocking" if lesson.blocking else "") + reason),
        *_command_rows(lesson),
        *(("in doubt", note) for note in lesson.flags),
        ("support", lesson.support),
        *_record_rows(lesson),
        *(("also worded", f"{name}: {text}") for name, text in lesson.wordings.items()),
        *(("history", f"{when(it.at)}: {it.status}, as {it.reason}") for it in lesson.history),
        ("category", lesson.category),
        ("applies to", lesson.applies_to),
        ("tags", ", ".join(lesson.tags) or "none"),
        ("judged by", judge_in_words(lesson.judged_by)),
        ("agent", lesson.agent + (", from outside content" if lesson.origin == "external-content" else "")),
        *([("file", lesson.origin_file)] if lesson.origin_file else []),
        *(("evidence", _evidence_line(it)) for it in lesson.evidence),
    ]
    out.print(pairs(rows, indent=2))


def _record_rows(lesson: LessonDetail) -> list[tuple[str, str]]:
    helped = [("helped", f"in {lesson.helped} of {counted(lesson.outcomes, 'goal')} that had it in a briefing")]
    if not (fix := lesson.fix):
        return helped if lesson.outcomes else [("helped", "not known yet, as no finished goal had it in a briefing")]
    worked = ("worked", f"in {fix.worked} of {counted(fix.worked + fix.failed, 'run')} that made this change")
    return [worked, *(helped if lesson.outcomes else [])]


def _command_rows(lesson: LessonDetail) -> list[tuple[str, str]]:
    if not (commands := lesson.commands):
        by_subject = ", so it blocks calls on its subject" if lesson.blocking else ", so it warns of no call"
        return [("matches", f"no exact command{by_subject}")] if lesson.kind == "guardrail" else []
    return [
        *(("matches", it) for it in commands.matches),
        ("would hit", f"{commands.hit} of {counted(commands.checked, 'recent command')}"),
        *(("", f"{it.command} ({it.goal_id})") for it in commands.recent),
    ]


def _evidence_line(evidence: Evidence) -> str:
    note = "" if evidence.supports else " (adds no support)"
    return f"{evidence.goal_id}, by the agent {evidence.agent}, at {when(evidence.at)}{note}"
