"""`hotwash publish`: send messages from a file or a pipe."""

import os
import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, BinaryIO, NamedTuple

import typer
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from hotwash.config import read_project
from hotwash.envelope import Envelope, seal_json
from hotwash.errors import HotwashError, InvalidMessage, ServiceUnavailable
from hotwash.link import BATCH_BYTES, BATCH_MESSAGES
from workers.interfaces.cli.options import Agent, Json, Namespace, Service, Timeout, setting
from workers.interfaces.cli.terminal import err, plain, print_json, say, warn
from workers.interfaces.cli.waiting import Patience, wait_until_learned
from workers.json_files import read_records
from workers.wording import counted

_PROBLEMS_SHOWN = 20
_CONFLICT = (
    "not applied, as a different message with the same subject and the same id or time came first. "
    "`hotwash explain` shows how they differ. To report a new run, give it a new id"
)
_FORGOTTEN = "not applied, as it was published before and then forgotten"


class RejectedLine(NamedTuple):
    """A line of the input that was left out, and why."""

    line: int
    error: str


@dataclass
class _Outcome:
    published: int = 0
    content_hashes: dict[str, str] = field(default_factory=dict)
    rejected: list[RejectedLine] = field(default_factory=list)
    warnings: Counter[str] = field(default_factory=Counter)


def publish(
    file: Annotated[str, typer.Argument(help="A file of JSON or JSON Lines, or - for standard input.")],
    wait: Annotated[bool, typer.Option("--wait", help="Wait until their lessons can be recalled.")] = False,
    timeout: Timeout = None,
    project: Annotated[str | None, typer.Option(help="The project for the messages that name none.")] = None,
    namespace: Namespace = None,
    agent: Agent = None,
    as_json: Json = False,
) -> None:
    """Publish messages. A bad one is reported and does not stop the others. Publishing a file again is harmless."""
    service = Service(namespace)
    defaults = {"namespace": service.namespace, "agent": setting("agent", agent)}
    if name := read_project(project):
        defaults["project"] = name
    columns = TextColumn("{task.description:<10}"), BarColumn(), TextColumn("{task.fields[done]}"), TimeElapsedColumn()
    outcome, not_learned = _Outcome(), 0
    try:
        with open_input(file) as source, Progress(*columns, console=err, disable=not err.is_terminal) as progress:
            _send(source, service, defaults, outcome, progress)
            if wait and outcome.published:
                total = len(outcome.content_hashes)
                bar = progress.add_task("Learning", total=total, done="")
                fates = wait_until_learned(
                    service,
                    outcome.content_hashes,
                    Patience(timeout),
                    lambda done: progress.update(bar, completed=done, done=f"{done:,} of {total:,}"),
                )
                not_learned = fates["dead"] + fates["unknown"]
                outcome.warnings += Counter({_CONFLICT: fates["conflict"], _FORGOTTEN: fates["forgotten"]})
    except HotwashError:
        if outcome.published or outcome.rejected:
            _report(outcome, as_json=as_json)
        raise
    _report(outcome, as_json=as_json, suffix=" Any lessons can now be recalled." if wait and not not_learned else "")
    if not_learned:
        raise HotwashError(f"{counted(not_learned, 'message')} could not be learned from. See `hotwash dead list`.")
    if outcome.rejected:
        raise typer.Exit(1)


def open_input(file: str) -> BinaryIO:
    """Open a file to read, or standard input for `-`."""
    try:
        return sys.stdin.buffer if file == "-" else Path(file).open("rb")
    except OSError as error:
        raise HotwashError(f"Cannot read {file}: {error.strerror}.") from None


def _send(
    source: BinaryIO, service: Service, defaults: Mapping[str, str], outcome: _Outcome, progress: Progress
) -> None:
    is_file = source.seekable()
    bar = progress.add_task("Publishing", total=os.fstat(source.fileno()).st_size if is_file else None, done="")
    batch: list[Envelope] = []
    size = position = 0

    def flush() -> None:
        try:
            service.link.publish(batch)
        except ServiceUnavailable as error:
            again = " It is safe to publish the whole file again." if outcome.published else ""
            raise ServiceUnavailable(f"{error}{again}") from None
        outcome.published += len(batch)
        outcome.content_hashes |= {envelope.key: envelope.content_hash for envelope in batch}
        batch.clear()
        progress.update(bar, completed=position, done=counted(outcome.published, "message"))

    for record in read_records(source):
        position = source.tell() if is_file else 0
        try:
            if record.error:
                raise InvalidMessage(record.error)
            envelope = seal_json(record.text, defaults=defaults)
        except InvalidMessage as error:
            outcome.rejected.append(RejectedLine(record.line, str(error)))
            continue
        outcome.warnings.update(envelope.warnings)
        batch.append(envelope)
        size += len(envelope.body)
        # A pipe may stay open for hours, so its messages go out as they come.
        if not is_file or len(batch) >= BATCH_MESSAGES or size >= BATCH_BYTES:
            flush()
            size = 0
    if batch:
        flush()
    progress.update(bar, total=1, completed=1)


def print_rejected(rejected: list[RejectedLine]) -> None:
    """Print the first of the lines that were left out, each with its reason."""
    for it in rejected[:_PROBLEMS_SHOWN]:
        say(plain(f"Line {it.line}: ", "red"), it.error, to=err)
    if len(rejected) > _PROBLEMS_SHOWN:
        say(f"... and {len(rejected) - _PROBLEMS_SHOWN:,} more. --json lists them all.", to=err)


def _report(outcome: _Outcome, *, as_json: bool, suffix: str = "") -> None:
    for warning, times in outcome.warnings.most_common(_PROBLEMS_SHOWN):
        warn(f"{warning} ({counted(times, 'message')})")
    if not outcome.published and not outcome.rejected:
        warn("the input holds no messages")
    if as_json:
        lines = [it._asdict() for it in outcome.rejected]
        print_json({"published": outcome.published, "rejected": lines, "warnings": list(outcome.warnings)})
        return
    print_rejected(outcome.rejected)
    rejected = f" and rejected {len(outcome.rejected):,}" if outcome.rejected else ""
    say(f"Published {counted(outcome.published, 'message')}{rejected}.{suffix if outcome.published else ''}")
