"""The file of finished tasks: one line of JSON each, so that damage costs only the lines that it touches.

Flower's own `--persistent` pickles the whole history at each save, and keeps a damaged file, ids and all.
"""

import logging
import os
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from hotwash.private_files import write_private

FILE_NAME = "flower-history.jsonl"
_log = logging.getLogger(__name__)


class FinishedTask(BaseModel):  # type: ignore[no-redef]  # Pydantic's plug-in has a `kwargs` of its own.
    """What is kept of a task, under Celery's names for it."""

    uuid: str
    name: str
    state: str
    args: str
    kwargs: str
    result: str
    hostname: str
    received: float
    started: float | None
    runtime: float | None
    timestamp: float


class Checked(BaseModel):
    """For each namespace, the last purge after which the history was cleared of forgotten ids."""

    purged_at: dict[str, int]


Line = FinishedTask | Checked
_LINE: TypeAdapter[Line] = TypeAdapter(Line)


def read_lines(path: Path) -> list[Line]:
    """Return the lines that are sound. A file that is missing or cannot be read has none."""
    try:
        given = path.read_bytes().splitlines()
    except OSError as error:
        if not isinstance(error, FileNotFoundError):
            _log.warning("Flower starts with no history, as %s cannot be read: %s.", path, error.strerror)
        return []
    lines = []
    for line in given:
        try:
            lines.append(_LINE.validate_json(line))
        except ValidationError:
            continue
    if len(lines) < len(given):
        _log.warning(
            "%d of the %d lines of %s are damaged, and are dropped.", len(given) - len(lines), len(given), path
        )
    return lines


def rewrite(path: Path, lines: Iterable[Line]) -> None:
    """Replace the file, and remove any draft of it that a kill left behind."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    for draft in path.parent.glob(f".{path.name}.*.new"):
        draft.unlink()
    write_private(path, _as_text(lines))


def append(path: Path, lines: Iterable[Line]) -> None:
    """Add lines to the file that `rewrite` made."""
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_APPEND), "w", encoding="utf-8") as file:
        file.write(_as_text(lines))


def _as_text(lines: Iterable[Line]) -> str:
    return "".join(f"{line.model_dump_json()}\n" for line in lines)
