"""The two commands, and what they print."""

from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from hotwash.config import read_project
from hotwash.projects import repository_project
from workers.interfaces.cli.lesson_files.gathering import gather, missing
from workers.interfaces.cli.options import Agent, Everywhere, Json, Namespace, Service, setting
from workers.interfaces.cli.terminal import err, first_lines, out, plain, print_json, say, table, warn, with_notes
from workers.lessons.files.requests import Export, ImportedLesson, ImportReport, Place
from workers.wording import counted, where_it_holds

_WAIT_SECONDS, _ROWS_SHOWN, _PLACES_SHOWN = 900, 200, 20
ItsProject = Annotated[str | None, typer.Option(help="[default: the repository that PATH is in]", show_default=False)]


def import_lessons(
    path: Annotated[Path, typer.Argument(help="CLAUDE.md, AGENTS.md, other Markdown, JSON Lines, or a folder.")],
    project: ItsProject = None,
    everywhere: Everywhere = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")] = False,
    namespace: Namespace = None,
    agent: Agent = None,
    as_json: Json = False,
) -> None:
    """Import lessons from files. Importing an edited file again updates its lessons."""
    if project is not None and (everywhere or not project.strip()):
        raise typer.BadParameter("give a name with --project, or else --everywhere")
    sent = vars(gather(path))
    unread: list[Place] = sent.pop("rejected")
    place = {"project": None if everywhere else read_project(project), "everywhere": everywhere}
    service = Service(namespace, timeout=_WAIT_SECONDS)
    options = {**place, "dry_run": dry_run, "agent": setting("agent", agent)}
    report = service.post(ImportReport, "lesson-files", **sent, **options).value
    if gone := missing(path, report.not_sent):
        emptied = {**sent, "files": [{"path": it, "text": ""} for it in gone], "folder": None}
        rest = service.post(ImportReport, "lesson-files", **emptied, **options).value
        report.lessons += rest.lessons
        report.retired, report.kept = report.retired + rest.retired, report.kept + rest.kept
    report.rejected[:0] = unread
    for warning in report.warnings:
        warn(warning)
    if as_json:
        print_json(report.model_dump(mode="json"))
    else:
        _print_report(report, dry_run=dry_run)
    if report.rejected:
        raise typer.Exit(1)


def _with_its_place(lesson: ImportedLesson) -> Text:
    place = lesson.file + (f":{lesson.line}" if lesson.line else "")
    matches = lesson.matches is not None and f"matches {'; '.join(lesson.matches) or 'no command'}"
    return with_notes(first_lines(lesson.text, 300), place, matches, lesson.note)


def _print_report(report: ImportReport, *, dry_run: bool) -> None:
    changed = [it for it in report.lessons if it.outcome != "unchanged"]
    rows = [(it.id, it.outcome, _with_its_place(it)) for it in changed[:_ROWS_SHOWN]]
    if rows:
        out.print(table(["Id", "Change", "Lesson"], rows, wide="Lesson"))
    skipped = report.skipped if changed or not report.lessons else []
    for it in skipped[:_PLACES_SHOWN]:
        say(plain(f"Skipped {it.file}:{it.line}, as {it.reason}", "dim"))
    for it in report.rejected[:_PLACES_SHOWN]:
        say(plain("Rejected ", "red"), f"{it.file}:{it.line}: {it.reason}", to=err)
    if len(changed) > _ROWS_SHOWN or max(len(skipped), len(report.rejected)) > _PLACES_SHOWN:
        say(plain("There are more, which --json lists.", "dim"))
    counts = {name: getattr(report, name) for name in ("updated", "retired", "kept", "unchanged")}
    counts |= {"skipped": len(report.skipped), "rejected": len(report.rejected)}
    did = "Would add" if dry_run else "Added"
    rest = "".join(f"; {number:,} {what}" for what, number in counts.items() if number)
    say(f"{did} {counted(report.added, 'lesson')} {where_it_holds(report.project)}{rest}.")
    if any(it.matches == [] for it in changed):
        say(plain("A rule that matches no command is told before a task, but gives no warning at a call.", "dim"))


def export_lessons(
    path: Annotated[
        Path | None, typer.Argument(help="A Markdown file, or a skill's folder. [default: print]", show_default=False)
    ] = None,
    skill: Annotated[bool, typer.Option("--skill", help="Write PATH/SKILL.md.")] = False,
    project: ItsProject = None,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Export the proven and approved lessons as Markdown, to review and commit. The rest of a file stays."""
    from workers.interfaces.cli.lesson_files.writing import skill_file, write_into  # The parsers are slow to import.

    if skill and path is None:
        raise typer.BadParameter("--skill needs a folder, such as .claude/skills/team-lessons")
    file, opening = skill_file(path) if path and (skill or path.name == "SKILL.md") else (path, "")
    folder = next(it for it in (file or Path("x")).absolute().parents if it.is_dir())
    place = read_project(project) or repository_project(str(folder)) or repository_project(".")
    export = Service(namespace, timeout=_WAIT_SECONDS).get(Export, "lesson-files", project=place).value
    is_written = bool(file and (export.lessons or file.exists()))
    changed = bool(file and is_written and write_into(file, export.markdown, opening=opening))
    if as_json:
        print_json({**export.model_dump(mode="json"), "file": str(file) if is_written else None, "changed": changed})
        return
    if file is None:
        print(export.markdown, end="")
    elif is_written:
        say(f"{file} {'now' if changed else 'already'} has {counted(len(export.lessons), 'lesson')}.")
    else:
        say(f"There is no lesson to export, so {file} was not created.")
    for it in export.held_back:
        say(f"{it.id} is left out, as {it.reason}.", to=err)
    if export.unproven:
        say(
            f"The export leaves out {counted(export.unproven, 'lesson')} that no goal proved and nobody "
            "approved. `hotwash lessons approve ID` adds one.",
            to=err,
        )
