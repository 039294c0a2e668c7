"""`hotwash sessions import`: read past transcripts, send their turns, and wait for what they teach."""

import tempfile
from collections import Counter
from collections.abc import Collection
from contextlib import chdir
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from hotwash.config import FILE_NAME, read_identity
from hotwash.discovery import Address, locate
from hotwash.errors import HotwashError, ServiceUnavailable
from workers.admin.responses import Status
from workers.interfaces.cli.options import Json, Namespace, Service
from workers.interfaces.cli.sessions.finding import files_in, usual_folders
from workers.interfaces.cli.sessions.gathering import Gatherer
from workers.interfaces.cli.sessions.report import LearnedLesson, Report, print_report
from workers.interfaces.cli.sessions.spool import Spool
from workers.interfaces.cli.terminal import err, print_json, say
from workers.interfaces.cli.waiting import Patience, wait_until_learned
from workers.lessons.responses import Lesson, LessonStatus
from workers.wording import counted

group = typer.Typer(help="Learn from the past sessions of Claude Code and Codex.", no_args_is_help=True)

_THIS_MACHINE = (None, "localhost", "127.0.0.1", "::1")
# Other agents may keep the service busy for ever.
_SECONDS_TO_SETTLE = 20
# Asking more often takes the processor from the learning that it waits for.
_UNHURRIED = Patience(None, pause_seconds=0.5)


@group.command("import")
def import_sessions(
    path: Annotated[
        Path | None,
        typer.Argument(help="A transcript, or a folder of them. [default: where Claude Code and Codex keep theirs]"),
    ] = None,
    project: Annotated[
        str | None,
        typer.Option(
            help="Put all the sessions in this project. [default: the project of each one's folder]", show_default=False
        ),
    ] = None,
    namespace: Namespace = None,
    agent: Annotated[
        str | None, typer.Option(help="The agent's name. [default: claude-code or codex]", show_default=False)
    ] = None,
    as_json: Json = False,
) -> None:
    """Learn from past transcripts. A turn that Hotwash already has, or was told to forget, is left out."""
    if path and not path.exists():
        raise HotwashError(f"There is no file or folder {path}. Name a transcript, or a folder of them.")
    service = Service(namespace)
    _refuse_a_redirection(service.link.address)
    report = Report(language_model=service.get(Status, "status").value.llm.model)
    places = [path] if path else [it for it in usual_folders() if it.is_dir()]
    columns = TextColumn("{task.description:<10}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with tempfile.TemporaryFile() as file, Progress(*columns, console=err, disable=not err.is_terminal) as progress:
        spool, agent = Spool(file), read_identity(namespace, agent).get("agent")
        gatherer = Gatherer(service, spool, agent=agent, project=(project or "").strip() or None)
        files = [it for place in places for it in files_in(place, gatherer.note_error)]
        for it in progress.track(files, description="Reading"):
            gatherer.take(it)
        _count(report, gatherer, spool)
        if spool.turns:
            _learn(service, spool, report, progress)
    if as_json:
        print_json(report.model_dump(mode="json"))
    else:
        print_report(report)
    if not gatherer.transcripts:
        _say_why_none(path, gatherer)
    if report.not_learned:
        raise HotwashError(
            f"{counted(report.not_learned, 'message')} could not be learned from. See `hotwash dead list`."
        )
    if any(it.is_a_loss for it in report.problems):
        raise typer.Exit(1)


def _refuse_a_redirection(address: Address) -> None:
    """Keep a cloned repository's settings from having every past prompt sent elsewhere."""
    elsewhere = {it for it in (address.url, address.redis_url) if urlsplit(it or "").hostname not in _THIS_MACHINE}
    with chdir("/"):
        own = locate() if elsewhere else address
    if elsewhere - {own.url, own.redis_url}:
        raise HotwashError(
            f"The {FILE_NAME} in this folder names a service on another machine, which would get all your past "
            "prompts. Run this in another folder, or set HOTWASH_URL and HOTWASH_TOKEN if you mean that service."
        )


def _count(report: Report, gatherer: Gatherer, spool: Spool) -> None:
    fates = Counter(gatherer.left_out.values())
    report.forgotten, report.running = fates["forgotten"], fates["running"]
    report.already_here = fates.total() - report.forgotten - report.running
    report.imported, report.sessions = len(spool.turns), len({it.session for it in spool.turns.values()})
    report.projects = dict(Counter(it.project or "(none)" for it in spool.turns.values()).most_common())
    report.missing_folders = sorted(gatherer.missing_folders & report.projects.keys())
    report.problems = gatherer.problems


def _learn(service: Service, spool: Spool, report: Report, progress: Progress) -> None:
    if report.language_model:
        say(
            f"{report.language_model} is not asked about past turns. It only compares new lessons with their "
            "neighbours, at one call for up to 20 pairs.",
            to=err,
        )
    before = {it.id for it in service.pages(Lesson, "lessons").value}
    sent: dict[str, str] = {}
    try:
        for batch in spool.batches():
            service.link.publish(batch)
            sent |= {it.key: it.content_hash for it in batch}
        bar = progress.add_task("Learning", total=len(sent))
        fates = wait_until_learned(service, sent, _UNHURRIED, lambda done: progress.update(bar, completed=done))
    except ServiceUnavailable as error:
        raise ServiceUnavailable(f"{error} Then run the import again. No turn is counted twice.") from None
    report.not_learned = fates["dead"] + fates["unknown"]
    _wait_for_duplicates_to_merge(service)
    report.lessons = _lessons_of(service, spool.turns.keys(), before)


def _wait_for_duplicates_to_merge(service: Service) -> None:
    patience = Patience(_SECONDS_TO_SETTLE)
    while not patience.has_run_out and not patience.ask(lambda: service.get(Status, "status")).value.idle:
        _UNHURRIED.pause()


def _lessons_of(service: Service, goal_ids: Collection[str], before: Collection[str]) -> list[LearnedLesson]:
    return [
        LearnedLesson(id=it.id, text=it.text, status=it.status, project=it.project, is_new=it.id not in before)
        for it in service.pages(Lesson, "lessons").value
        if it.status != LessonStatus.MERGED and any(name in goal_ids for name in it.source_goals)
    ]


def _say_why_none(path: Path | None, gatherer: Gatherer) -> None:
    """Fail where a named place has no transcript. Having no past sessions at all is no failure."""
    if path and gatherer.subagents:
        raise HotwashError(f"{path} holds only a subagent's work. Import the transcript of its session, which adds it.")
    if path:
        raise HotwashError(f"Found no transcript in {path}. They are files whose names end in .jsonl.")
    looked = " or ".join(map(str, usual_folders()))
    say(f"Found no transcript in {looked}. If yours are elsewhere, name their folder.", to=err)
