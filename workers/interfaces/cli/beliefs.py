"""`hotwash beliefs`: fuse evidence into beliefs, and show how they changed. With a log file, it needs no service."""

import sys
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer
from pydantic import BaseModel, TypeAdapter, ValidationError

from hotwash.discovery import locate
from hotwash.envelope import describe_errors
from hotwash.fields import Name, Time, end_of_a_bare_date
from hotwash.messages import AnyCaseTruthValue
from workers.beliefs import events
from workers.beliefs.entries import by_node
from workers.beliefs.fusion import Fusion
from workers.beliefs.log_file import DEFAULT_LOG, read_log, run_on_files
from workers.beliefs.responses import Belief, BeliefLink, Feed, Flip, RunResult
from workers.beliefs.sources import readers
from workers.interfaces.cli.answers import Answer, list_answer, local_answer, show_rows
from workers.interfaces.cli.belief_views import print_beliefs, print_flips, print_links, print_run
from workers.interfaces.cli.options import Json, Namespace, Service
from workers.interfaces.cli.terminal import Columns, warn, when
from workers.interfaces.http.responses import LoggedEvent
from workers.settings import SQLITE_FILE, read_settings

group = typer.Typer(help="Weigh the evidence on claims, and show how the verdicts changed.", no_args_is_help=True)

Log = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Use this log file, not the service.", show_default=False)
]
Workspaces = Annotated[
    list[Path] | None,
    typer.Option("--workspace", metavar="DIR", help="A folder to scan for annotations. May be repeated."),
]
Research = Annotated[
    list[Path] | None,
    typer.Option("--research", metavar="FILE", help="A file of claims, or a deep-research result. May be repeated."),
]
LinkId = Annotated[int, typer.Argument(metavar="ID")]
M = TypeVar("M", bound=BaseModel)


def _log_file(given: Path | None, namespace: str | None) -> Path | None:
    """Choose the log file to work on, or return None for the service's store.

    A service that is only stopped must not be swapped for a file.
    """
    if given and given.is_dir():
        raise typer.BadParameter(f"--log takes a file, such as {given / 'beliefs.jsonl'}, and {given} is a folder")
    if given or namespace or locate().url:
        return given
    settings = read_settings()
    return None if settings.database_url or (settings.home / SQLITE_FILE).exists() else DEFAULT_LOG


def _read(kind: Any, text: object, name: str) -> Any:
    try:
        return TypeAdapter(kind).validate_python(text)
    except ValidationError as error:
        raise typer.BadParameter(describe_errors([{**it, "loc": (name,)} for it in error.errors()])) from None


def _local_list(model: type[M], items: Iterable[M]) -> Answer[list[M]]:
    """Make an answer of what was read from a log file."""
    return list_answer(model, (it.model_dump(mode="json") for it in items))


@group.command()
def run(
    workspaces: Workspaces = None,
    research: Research = None,
    log: Log = None,
    trigger: Annotated[str, typer.Option(metavar="NAME", help="The cause to record with each change.")] = "loop",
    fusion: Annotated[
        Fusion | None,
        typer.Option(case_sensitive=False, help="The rules to weigh by: at first fail-closed. The service keeps them."),
    ] = None,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Weigh the evidence, and log each verdict that changed. With no --workspace, it scans the working folder."""
    log, trigger = _log_file(log, namespace), _read(Name, trigger, "--trigger")
    configured = {}
    if not (log or workspaces or research):
        settings = read_settings()
        configured = readers(settings.belief_workspaces, settings.belief_research)
    scans = {feed: read() for feed, read in (configured or readers(workspaces or [Path()], research or ())).items()}
    if log:
        entries = [entry for scan in scans.values() for entry in scan.entries]
        answer = local_answer(run_on_files(entries, log, fusion=fusion or Fusion.FAIL_CLOSED, trigger=trigger))
    else:
        feeds = [
            {"name": feed, "entries": list(map(vars, scan.entries)), "unread": scan.unread}
            for feed, scan in scans.items()
        ]
        answer = Service(namespace).post(RunResult, "beliefs/run", feeds=feeds, trigger=trigger, fusion=fusion)
    warnings = [warning for scan in scans.values() for warning in scan.warnings]
    for warning in warnings:
        warn(warning)
    result = Answer(RunResult, answer.json | {"warnings": warnings})
    result.show(lambda it: print_run(it, where=str(log or "the store")), as_json=as_json)


@group.command("list")
def list_beliefs(
    escalated: Annotated[bool, typer.Option("--escalated", help="Show only those whose sources disagree.")] = False,
    value: Annotated[str | None, typer.Option(help="Show only those with this verdict: T, P, U, D, F or C.")] = None,
    log: Log = None,
    workspaces: Workspaces = None,
    research: Research = None,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """List beliefs, the contradictory ones first. With --log, add --workspace and --research to see the evidence."""
    value = value and _read(AnyCaseTruthValue, value, "--value")
    if log := _log_file(log, namespace):
        said = by_node(entry for read in readers(workspaces or (), research or ()).values() for entry in read().entries)
        held = (Belief.of(it, said.get(node_id, ())) for node_id, it in events.latest(read_log(log)).items())
        wanted = (it for it in held if value in (None, it.truth_value) and (it.escalated or not escalated))
        listed = _local_list(Belief, wanted)
    elif workspaces or research:
        raise typer.BadParameter("--workspace and --research go with --log; the service has its evidence already")
    else:
        listed = Service(namespace).pages(Belief, "beliefs", escalated=escalated, value=value)
    _escalations_first(listed).show(print_beliefs, as_json=as_json)


def _escalations_first(beliefs: Answer[list[Belief]]) -> Answer[list[Belief]]:
    places = [(not it.escalated, it.claim or "", index) for index, it in enumerate(beliefs.value)]
    return list_answer(Belief, (beliefs.json[index] for *_, index in sorted(places)))


@group.command()
def at(
    time: Annotated[str, typer.Argument(help="A time. A bare date means the end of that day, in UTC.")],
    log: Log = None,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Show what was believed at a time."""
    moment = _read(Time, end_of_a_bare_date(time), "TIME")
    if log := _log_file(log, namespace):
        listed = _local_list(Belief, map(Belief.of, events.latest(read_log(log), at=moment).values()))
    else:
        listed = Service(namespace).all(Belief, "beliefs/at", time=moment.isoformat())
    listed.show(print_beliefs, as_json=as_json)


@group.command()
def diff(
    start: Annotated[str, typer.Argument(help="A time. A bare date means the start of that day, in UTC.")],
    end: Annotated[str | None, typer.Argument(help="A time, by default now. A bare date means its end.")] = None,
    log: Log = None,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Show each new claim and each change of verdict between two times."""
    since, until = _read(Time, start, "START"), _read(Time, end_of_a_bare_date(end or datetime.now(UTC)), "END")
    if until < since:
        raise typer.BadParameter("END is before START")
    if log := _log_file(log, namespace):
        flips = _local_list(Flip, map(Flip.of, events.between(read_log(log), since, until)))
    else:
        flips = Service(namespace).all(Flip, "beliefs/diff", start=since.isoformat(), end=until.isoformat())
    flips.show(print_flips, as_json=as_json)


@group.command()
def export(log: Log = None, namespace: Namespace = None, as_json: Json = False) -> None:
    """Print the log as JSON Lines, or with --json as an array."""
    if log := _log_file(log, namespace):
        logged = read_log(log)
    else:
        logged = [it.event for it in Service(namespace).pages(LoggedEvent, "beliefs/events").value]
    lines = [event.as_line() for event in logged]
    sys.stdout.buffer.write((f"[{','.join(lines)}]\n" if as_json else "".join(f"{it}\n" for it in lines)).encode())


@group.command()
def feeds(namespace: Namespace = None, as_json: Json = False) -> None:
    """List the feeds: the folders, files and messages that the service's evidence comes from."""
    columns: Columns[Feed] = {
        "Entries": lambda it: it.entries,
        "Read": lambda it: when(it.at) if it.at else "",
        "Feed": lambda it: it.name + (f"\n{it.problem}" if it.problem else ""),
    }
    show_rows(
        Service(namespace).all(Feed, "beliefs/feeds"), columns, as_json=as_json, if_empty="There are no feeds yet."
    )


@group.command()
def withdraw(feed: str, namespace: Namespace = None, as_json: Json = False) -> None:
    """Take all of a feed's evidence out of the service's beliefs."""
    Service(namespace).post(RunResult, "beliefs/withdraw", feed=feed).show(print_run, as_json=as_json)


@group.command()
def links(namespace: Namespace = None, as_json: Json = False) -> None:
    """List the pairs of claims that seem to agree or clash in different words."""
    Service(namespace).all(BeliefLink, "beliefs/links").show(print_links, as_json=as_json)


@group.command()
def confirm(link_id: LinkId, namespace: Namespace = None, as_json: Json = False) -> None:
    """Confirm a link, so that the evidence on each of its claims counts for the other."""
    Service(namespace).post(RunResult, f"beliefs/links/{link_id}/confirm").show(print_run, as_json=as_json)


@group.command()
def reject(link_id: LinkId, namespace: Namespace = None, as_json: Json = False) -> None:
    """Reject a link, which keeps its claims apart. This also undoes `confirm`."""
    Service(namespace).post(RunResult, f"beliefs/links/{link_id}/reject").show(print_run, as_json=as_json)
