"""`hotwash beliefs`. With a log file, it needs no service."""

import sys
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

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
from workers.beliefs.responses import Belief, Flip
from workers.beliefs.sources import readers
from workers.interfaces.cli.belief_views import print_beliefs, print_flips, print_links, print_run
from workers.interfaces.cli.options import Json, Namespace, Service
from workers.interfaces.cli.terminal import print_rows, warn, when
from workers.settings import SQLITE_FILE, read_settings

group = typer.Typer(help="What is believed, on what evidence, and how that changed.", no_args_is_help=True)

Log = Annotated[Path | None, typer.Option(metavar="FILE", help="Use this log, and no service.", show_default=False)]
Workspaces = Annotated[
    list[Path] | None, typer.Option("--workspace", metavar="DIR", help="Scan it for annotations. May be repeated.")
]
Research = Annotated[
    list[Path] | None,
    typer.Option("--research", metavar="FILE", help="Claims, or a deep-research result. May be repeated."),
]
LinkId = Annotated[int, typer.Argument(metavar="ID")]


def _log_file(given: Path | None, namespace: str | None) -> Path | None:
    """None stands for the service's store. A service that is only stopped must not be swapped for a file."""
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


def _as_json(models: Iterable[BaseModel]) -> list[dict[str, Any]]:
    return [it.model_dump(mode="json") for it in models]


@group.command()
def run(
    workspaces: Workspaces = None,
    research: Research = None,
    log: Log = None,
    trigger: Annotated[str, typer.Option(metavar="NAME", help="What the events name as their cause.")] = "loop",
    fusion: Annotated[
        Fusion | None,
        typer.Option(case_sensitive=False, help="At first, fail-closed. The store keeps the last one given."),
    ] = None,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Fuse the evidence, and log each verdict that changed. With no --workspace, the working folder is scanned."""
    log, trigger = _log_file(log, namespace), _read(Name, trigger, "--trigger")
    configured = {}
    if not (log or workspaces or research):
        settings = read_settings()
        configured = readers(settings.belief_workspaces, settings.belief_research)
    scans = {feed: read() for feed, read in (configured or readers(workspaces or [Path()], research or ())).items()}
    if log:
        entries = [entry for scan in scans.values() for entry in scan.entries]
        result = run_on_files(entries, log, fusion=fusion or Fusion.FAIL_CLOSED, trigger=trigger).model_dump(
            mode="json"
        )
    else:
        feeds = [
            {"name": feed, "entries": list(map(vars, scan.entries)), "unread": scan.unread}
            for feed, scan in scans.items()
        ]
        result = Service(namespace).post("beliefs/run", feeds=feeds, trigger=trigger, fusion=fusion)
    result["warnings"] = [warning for scan in scans.values() for warning in scan.warnings]
    for warning in result["warnings"]:
        warn(warning)
    print_run(result, where=str(log or "the store"), as_json=as_json)


@group.command("list")
def list_beliefs(
    escalated: Annotated[bool, typer.Option("--escalated", help="Only those whose sources contradict.")] = False,
    value: Annotated[str | None, typer.Option(help="Only T, P, U, D, F or C.")] = None,
    log: Log = None,
    workspaces: Workspaces = None,
    research: Research = None,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """List beliefs, escalations first. With a log, --workspace and --research add the evidence on each side."""
    value = value and _read(AnyCaseTruthValue, value, "--value")
    if log := _log_file(log, namespace):
        said = by_node(entry for read in readers(workspaces or (), research or ()).values() for entry in read().entries)
        listed = _as_json(Belief.of(it, said.get(node_id, ())) for node_id, it in events.latest(read_log(log)).items())
        listed = [it for it in listed if value in (None, it["truth_value"]) and (it["escalated"] or not escalated)]
    elif workspaces or research:
        raise typer.BadParameter("--workspace and --research go with --log; the store has its evidence already")
    else:
        listed = list(Service(namespace).pages("beliefs", escalated=escalated, value=value))
    print_beliefs(sorted(listed, key=lambda it: (not it["escalated"], it["claim"] or "")), as_json=as_json)


@group.command()
def at(
    time: Annotated[str, typer.Argument(help="A bare date means its end, in UTC.")],
    log: Log = None,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Show what was believed at a time."""
    moment = _read(Time, end_of_a_bare_date(time), "TIME")
    if log := _log_file(log, namespace):
        listed = _as_json(map(Belief.of, events.latest(read_log(log), at=moment).values()))
    else:
        listed = Service(namespace).all("beliefs/at", time=moment.isoformat())
    print_beliefs(listed, as_json=as_json)


@group.command()
def diff(
    start: Annotated[str, typer.Argument(help="A bare date means its start, in UTC.")],
    end: Annotated[str | None, typer.Argument(help="A bare date means its end. By default, now.")] = None,
    log: Log = None,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Show every flip and new claim between two times."""
    since, until = _read(Time, start, "START"), _read(Time, end_of_a_bare_date(end or datetime.now(UTC)), "END")
    if until < since:
        raise typer.BadParameter("END is before START")
    if log := _log_file(log, namespace):
        flips = _as_json(map(Flip.of, events.between(read_log(log), since, until)))
    else:
        flips = Service(namespace).all("beliefs/diff", start=since.isoformat(), end=until.isoformat())
    print_flips(flips, as_json=as_json)


@group.command()
def export(log: Log = None, namespace: Namespace = None, as_json: Json = False) -> None:
    """Print the log as JSON Lines, or with --json as an array."""
    if log := _log_file(log, namespace):
        logged = read_log(log)
    else:
        logged = [events.Event(**it["event"]) for it in Service(namespace).pages("beliefs/events")]
    lines = [event.as_line() for event in logged]
    sys.stdout.buffer.write((f"[{','.join(lines)}]\n" if as_json else "".join(f"{it}\n" for it in lines)).encode())


@group.command()
def feeds(namespace: Namespace = None, as_json: Json = False) -> None:
    """List where the store's evidence comes from."""
    columns: dict[str, Any] = {
        "Entries": "entries",
        "Read": lambda it: when(it["at"]) if it["at"] else "",
        "Feed": lambda it: it["name"] + (f"\n{it['problem']}" if it["problem"] else ""),
    }
    print_rows(Service(namespace).all("beliefs/feeds"), columns, as_json=as_json, if_empty="No feeds.")


@group.command()
def withdraw(feed: str, namespace: Namespace = None, as_json: Json = False) -> None:
    """Take all of a feed's evidence out of the store."""
    print_run(Service(namespace).post("beliefs/withdraw", feed=feed), where="the store", as_json=as_json)


@group.command()
def links(namespace: Namespace = None, as_json: Json = False) -> None:
    """List claims that seem to entail or contradict each other in different words."""
    print_links(Service(namespace).all("beliefs/links"), as_json=as_json)


@group.command()
def confirm(link_id: LinkId, namespace: Namespace = None, as_json: Json = False) -> None:
    """Let evidence cross a link."""
    print_run(Service(namespace).post(f"beliefs/links/{link_id}/confirm"), where="the store", as_json=as_json)


@group.command()
def reject(link_id: LinkId, namespace: Namespace = None, as_json: Json = False) -> None:
    """Keep a link's claims apart. This also undoes `confirm`."""
    print_run(Service(namespace).post(f"beliefs/links/{link_id}/reject"), where="the store", as_json=as_json)
