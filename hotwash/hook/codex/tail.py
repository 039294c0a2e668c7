"""Look up what a rollout has just recorded, without reading all of it."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hotwash.hook.transcript import Entry, as_object, has_content

# Codex keeps up to 1 MiB of a command's output, in one line.
_TAIL_BYTES = 4_000_000


def command_item(path: object, call_id: object) -> Entry:
    """Return the record of a command that has ended, which alone has its exit status. It is empty if there is none."""
    items = (as_object(it.get("item")) for it in _latest(path, str(call_id))) if call_id else ()
    return next((it for it in items if it.get("id") == call_id and it.get("type") == "CommandExecution"), {})


def turn_start(path: object) -> Entry:
    """Return the record that began the latest turn, with its `offset`. It is empty if that is far back."""
    return next((it for it in _latest(path, '"task_started"') if it.get("type") == "task_started"), {})


def session_facts(path: object) -> Entry:
    """Return what a rollout's first line says of its session, if anything."""
    with suppress(OSError, ValueError, RecursionError):
        if has_content(path):
            with Path(str(path)).open("rb") as file:
                return as_object(as_object(json.loads(file.readline(_TAIL_BYTES))).get("payload"))
    return {}


def _latest(path: object, text: str) -> Iterator[Entry]:
    """Yield the payloads of the last lines that hold a text, latest first."""
    tail, base, wanted = b"", 0, text.encode(errors="replace")
    with suppress(OSError):
        if has_content(path):
            with Path(str(path)).open("rb") as file:
                base = file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
                tail = file.read()
    start = len(tail)
    while (found := tail.rfind(wanted, 0, start)) >= 0:
        start, end = tail.rfind(b"\n", 0, found) + 1, tail.find(b"\n", found)
        try:
            entry = json.loads(tail[start : end if end >= 0 else None])
        except (ValueError, RecursionError):
            continue
        yield as_object(as_object(entry).get("payload")) | {"offset": base + start}
