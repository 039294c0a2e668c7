"""`hotwash remember`: state a lesson in your own words."""

from typing import Annotated

import typer

from hotwash.config import read_project
from hotwash.projects import repository_project
from hotwash.redaction import redact_json
from workers.interfaces.cli.lessons import lesson_id
from workers.interfaces.cli.options import Agent, Everywhere, Json, Namespace, Service, setting
from workers.interfaces.cli.terminal import say
from workers.lessons.responses import Lesson, LessonStatus
from workers.wording import where_it_holds

_WHY_NOT_TOLD = {
    LessonStatus.QUARANTINED: ("It is in quarantine", "approve"),
    LessonStatus.RETIRED: ("It is a retired lesson", "restore"),
    LessonStatus.CONTESTED: ("It has lost to another lesson", "approve"),
}


def remember(
    text: Annotated[str, typer.Argument(help="The lesson, in words that make sense with no other context.")],
    when: Annotated[str | None, typer.Option(help="The kind of task that it applies to.")] = None,
    project: Annotated[
        str | None, typer.Option(help="[default: the working folder's repository]", show_default=False)
    ] = None,
    everywhere: Everywhere = False,
    pin: Annotated[bool, typer.Option("--pin", help="Tell it as each session starts, whatever the task.")] = False,
    namespace: Namespace = None,
    agent: Agent = None,
    as_json: Json = False,
) -> None:
    """State a lesson. It can be recalled at once."""
    if project is not None and (everywhere or not project.strip()):
        raise typer.BadParameter("give a name with --project, or else --everywhere")
    place = None if everywhere else read_project(project) or repository_project(".")
    stated = redact_json({"text": text, "when_to_use": when, "project": place})
    answer = Service(namespace).post(
        Lesson, "remember", **stated, pin=pin, stated_by="user", agent=setting("agent", agent)
    )
    answer.show(lambda lesson: _print_lesson(lesson, is_by_default=not (place or everywhere)), as_json=as_json)


def _print_lesson(lesson: Lesson, *, is_by_default: bool) -> None:
    why = ", as this folder is in no repository" if is_by_default else ""
    pinned = " It is pinned." if lesson.pinned else ""
    say(lesson_id(lesson), f" holds {where_it_holds(lesson.project)}{why}.{pinned}")
    if lesson.status in _WHY_NOT_TOLD:
        state, action = _WHY_NOT_TOLD[lesson.status]
        reason = f", as {lesson.status_reason}" if lesson.status_reason else ""
        say(f"{state}{reason}. No agent is told it until you run `hotwash lessons {action} {lesson.id}`.")
