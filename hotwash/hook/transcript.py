"""Read what is new in a transcript that is still being written."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

MAX_READ_BYTES = 64_000_000

Entry = dict[str, Any]


def as_object(value: object) -> dict[str, Any]:
    """Return a JSON object as it is, and an empty one for anything else."""
    return value if isinstance(value, dict) else {}


def _parsed(line: bytes) -> Entry | None:
    """Parse a line that holds a message, or one of the two other things that a turn depends on."""
    is_wanted = b'"queued_command"' in line or b'"compact_boundary"' in line
    try:
        entry = json.loads(line.decode("utf-8-sig", errors="replace")) if is_wanted or b'"message"' in line else None
    except (ValueError, RecursionError):
        return None
    return entry if isinstance(entry, dict) and (is_wanted or isinstance(entry.get("message"), dict)) else None


def read_entries(
    path: Path,
    offset: int = 0,
    *,
    max_bytes: int | None = MAX_READ_BYTES,
    parse: Callable[[bytes], Entry | None] = _parsed,
) -> tuple[list[Entry], int]:
    """Return the entries after an offset, each with its own `offset`, and the offset to go on from.

    Only the last `max_bytes` are read. A last line that is still being written is left for the next time.
    `parse` returns None for a line that is not needed, and by default reads Claude Code's.
    """
    entries = []
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        place = file.seek(max(offset if offset <= size else 0, size - (max_bytes or size), 0))
        for line in file:
            if entry := None if line.isspace() else parse(line):
                entries.append(entry | {"offset": place})
            if entry or line.endswith(b"\n"):
                place += len(line)
    return entries, place


def has_content(path: object) -> bool:
    """Whether a payload's path names a file with something in it."""
    try:
        return isinstance(path, str) and Path(path).is_file() and Path(path).stat().st_size > 0
    except (OSError, ValueError):
        return False
