"""What an import did, for scripts and for people."""

from typing import Literal

from pydantic import BaseModel

from workers.interfaces.cli.terminal import err, one_line, plain, print_rows, say
from workers.wording import counted

Kind = Literal["damaged", "too large", "unreadable", "foreign", "empty", "growing", "no project"]
_LOSSES = ("damaged", "too large", "unreadable")
_PROBLEMS_SHOWN, _LESSONS_SHOWN, _PROJECTS_SHOWN, _LESSON_LENGTH = 20, 20, 10, 160


class Problem(BaseModel):
    """A file that was left out, in whole or in part."""

    file: str
    kind: Kind
    detail: str

    @property
    def is_a_loss(self) -> bool:
        """Whether turns may be missing that no later import will bring."""
        return self.kind in _LOSSES


class LearnedLesson(BaseModel):
    """A lesson that the imported turns taught, or gave more support."""

    id: str
    text: str
    status: str
    project: str | None
    is_new: bool


class Report(BaseModel):
    """The counts, the lessons and the problems of one import."""

    sessions: int = 0
    """Those that had a new turn."""
    imported: int = 0
    already_here: int = 0
    forgotten: int = 0
    running: int = 0
    not_learned: int = 0
    projects: dict[str, int] = {}
    """How many turns went into each."""
    missing_folders: list[str] = []
    """The projects that are named by a path which is not on this machine."""
    lessons: list[LearnedLesson] = []
    language_model: str | None = None
    """The one that the service has. It is not asked about imported turns."""
    problems: list[Problem] = []


def print_report(report: Report) -> None:
    """Print the problems, and then what was imported and learned."""
    problems = sorted(report.problems, key=lambda it: not it.is_a_loss)
    for it in problems[:_PROBLEMS_SHOWN]:
        say(plain(f"{it.file}: ", "red" if it.is_a_loss else "yellow"), it.detail, to=err)
    if len(problems) > _PROBLEMS_SHOWN:
        say(f"... and {len(problems) - _PROBLEMS_SHOWN:,} more. --json lists them all.", to=err)
    others = {"already here": report.already_here, "forgotten": report.forgotten, "still running": report.running}
    rest = "".join(f"; {number:,} {what}" for what, number in others.items() if number)
    if not report.imported:
        say(f"Imported no new turns{rest}.")
        return
    say(f"Imported {counted(report.imported, 'turn')} from {counted(report.sessions, 'session')}{rest}.")
    _print_projects(report)
    _print_lessons(report.lessons)


def _print_projects(report: Report) -> None:
    width = len(f"{max(report.projects.values()):,}")
    for name, turns in list(report.projects.items())[:_PROJECTS_SHOWN]:
        note = " (no such folder here)" if name in report.missing_folders else ""
        say(f"  {turns:>{width},}  {name}", plain(note, "dim"))
    if len(report.projects) > _PROJECTS_SHOWN:
        say(f"  ... and {counted(len(report.projects) - _PROJECTS_SHOWN, 'more project')}.")
    if any(it.project in report.missing_folders for it in report.lessons):
        say("If a project has moved, `hotwash lessons move ID --project NAME` takes a lesson there.")


def _print_lessons(lessons: list[LearnedLesson]) -> None:
    new = [it for it in lessons if it.is_new and it.status == "active"]
    others = {
        "waiting for your approval": sum(it.is_new and it.status == "quarantined" for it in lessons),
        "overruled": sum(it.is_new and it.status in ("contested", "retired") for it in lessons),
        "known already": sum(not it.is_new for it in lessons),
    }
    rest = "".join(f"; {number:,} {what}" for what, number in others.items() if number)
    say()
    say(f"Learned {counted(len(new), 'lesson')}{rest}.")
    if new:
        columns = {"Id": lambda it: it.id, "Lesson": lambda it: one_line(it.text, _LESSON_LENGTH)}
        print_rows(new[-_LESSONS_SHOWN:], columns)
        latest = f"These are the latest {_LESSONS_SHOWN}. " if len(new) > _LESSONS_SHOWN else ""
        say(f"{latest}`hotwash lessons list` shows all in full, and `hotwash lessons wrong ID` takes one out.")
