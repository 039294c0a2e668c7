"""Keep beliefs in a log file, with no service."""

import fcntl
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from pydantic import ValidationError

from hotwash.decoding import UNICODE, NotText, decode, unicode_form
from hotwash.envelope import describe_errors
from hotwash.errors import HotwashError, InvalidMessage
from hotwash.json_input import parse_json, plain_json
from workers.beliefs.entries import Entry, by_node
from workers.beliefs.events import Event, latest, new_event
from workers.beliefs.fusion import Fusion, fuse
from workers.beliefs.responses import Belief, Flip, RunResult
from workers.store import clock

DEFAULT_LOG = Path("state/assumptions/belief-events.jsonl")
_LINE_END = re.compile(r"\r\n?|\n")


def _lines(data: bytes, path: Path) -> list[str]:
    try:
        return _LINE_END.split(decode(data, UNICODE).text)
    except NotText as error:
        raise HotwashError(f"{path}, line {error.line}, is not {error.expected}. Mend or remove that line.") from None


def parse_log(data: bytes, path: Path) -> list[Event]:
    """Read a log's events, or raise `HotwashError` at the first bad line. `path` is only for that message."""
    events = []
    for number, line in enumerate(_lines(data, path), 1):
        try:
            if line.strip("\ufeff \t"):
                events.append(Event.model_validate(plain_json(parse_json(line))))
        except (InvalidMessage, ValidationError) as error:
            problem = describe_errors(error.errors()) if isinstance(error, ValidationError) else error
            raise HotwashError(
                f"{path}, line {number}, is not a belief event: {problem}. Mend or remove that line."
            ) from None
    return events


def read_log(path: Path) -> list[Event]:
    """Read the events of a log file, or raise `HotwashError`."""
    try:
        return parse_log(path.read_bytes(), path)
    except OSError as error:
        raise HotwashError(f"Cannot read {path}: {error.strerror}. `hotwash beliefs run` makes a log.") from None


def run_on_files(entries: Iterable[Entry], log: Path, *, fusion: Fusion, trigger: str) -> RunResult:
    """Fuse the entries, and append an event to the log for each verdict that is new or has changed.

    A claim that is no longer among the entries keeps its last verdict, as this run may have read fewer files.
    """
    nodes, real_log = by_node(entries), log.resolve()
    verdicts = {node_id: fuse(said, fusion) for node_id, said in nodes.items()}
    with _locked(real_log.parent) as folder:
        data = real_log.read_bytes() if real_log.exists() else b""
        events = parse_log(data, log)
        was = {node_id: event.to_truth_value for node_id, event in latest(events).items()}
        # Never before the last event, or `at` would put them out of order.
        at = max([clock.now(), *(event.at + timedelta(microseconds=1) for event in events[-1:])])
        new = [
            new_event(node_id, said[0].claim, said, verdicts[node_id], was=was.get(node_id), at=at, trigger=trigger)
            for node_id, said in nodes.items()
            if verdicts[node_id].truth_value != was.get(node_id)
        ]
        if new or not real_log.exists():
            _append(real_log, data, new, folder=folder)
    now = latest([*events, *new])
    return RunResult(
        fusion=fusion,
        nodes=len(nodes),
        events=len(events) + len(new),
        appended=len(new),
        flips=[Flip.of(event) for event in new if event.from_truth_value],
        escalated=[Belief.of(now[node_id], nodes[node_id]) for node_id, it in verdicts.items() if it.is_escalated],
    )


@contextmanager
def _locked(folder: Path) -> Iterator[int]:
    """Lock the log's folder, as the log itself is replaced. The kernel frees the lock of a run that is killed."""
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor
    finally:
        os.close(descriptor)


def _append(log: Path, data: bytes, events: Sequence[Event], *, folder: int) -> None:
    """Add events to the log in its own encoding, changing no old byte.

    They go to a copy that then takes the log's place, as even a single write can be cut short.
    """
    draft = log.with_name(f".{log.name}.new")
    newline = "\n".encode(encoding := unicode_form(data))
    draft.unlink(missing_ok=True)
    with draft.open("xb") as file:
        file.write(data + (newline if data and not data.endswith(newline) else b""))
        file.writelines(event.as_line().encode(encoding) + newline for event in events)
        file.flush()
        os.fsync(file.fileno())
    if log.exists():
        shutil.copymode(log, draft)
    draft.replace(log)
    os.fsync(folder)
