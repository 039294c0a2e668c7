"""Find the files that may be transcripts, and the host that wrote each."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from hotwash.hook.transcript import Entry
from workers.interfaces.cli.sessions import claude_code, codex
from workers.interfaces.cli.sessions.readers import Reader

READERS = (claude_code.READER, codex.READER)


def usual_folders() -> list[Path]:
    """Return where the hosts keep their transcripts."""
    return [it.host.home / it.folder for it in READERS]


def files_in(place: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """Yield a file itself, or the JSON Lines files at any depth in a folder. Linked folders are entered once."""
    if not place.is_dir():
        yield place
        return
    seen = {place.resolve()}
    for folder, inner, names in os.walk(place, onerror=on_error, followlinks=True):
        real = {Path(folder, name).resolve(): name for name in sorted(inner, reverse=True)}
        inner[:] = sorted(name for path, name in real.items() if path not in seen)
        seen.update(real)
        yield from (Path(folder, name) for name in sorted(names) if name.lower().endswith(".jsonl"))


def reader_for(opening: Sequence[Entry]) -> Reader | None:
    """Return the reader of the host that wrote a file with these first entries."""
    return next((it for it in READERS if it.recognises(opening)), None)
