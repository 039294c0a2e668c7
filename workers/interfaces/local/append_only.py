"""Check the private Redis's append-only file, and mend the end that a power cut leaves.

Redis refuses to start on a tail of NUL bytes. It cuts a torn one with no copy, and takes a damaged length in the
middle of the file for a torn tail, which drops all that follows.
"""

import mmap
import os
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from hotwash.errors import HotwashError
from workers.store import clock

_COPY_PREFIX = "before-mending-"
_COMMAND = re.compile(rb"\*([1-9]\d{0,9})\r\n(?=\$\d{1,10}\r\n(\w+)\r\n)")
_ARGUMENT = re.compile(rb"\$(\d{1,10})\r\n")
# Redis 6 starts the file with a snapshot. That ends in 0xFF and a checksum, and the first command picks a database.
_END_OF_SNAPSHOT = re.compile(rb"\xff.{8}(?=\*2\r\n\$6\r\nSELECT\r\n)", re.DOTALL)
_LISTED_FILE = re.compile(r"^file (\S+) seq \d+ type [bi]\b", re.MULTILINE)
Content = bytes | mmap.mmap


@dataclass(frozen=True)
class Break:
    """The byte up to which a file is sound, and whether any command comes after the damage."""

    at: int
    is_in_the_middle: bool


@dataclass(frozen=True)
class TornEnd:
    """A file whose last write is incomplete, and the size that it has without it."""

    path: Path
    sound_bytes: int


def find_break(content: Content) -> Break | None:
    """Return where a file of Redis commands stops being sound, or None where all of it is."""
    at = 0
    if content[:5] in (b"REDIS", b"VALKE"):  # Redis checks a snapshot itself, by its checksum.
        snapshot = _END_OF_SNAPSHOT.search(content)
        at = snapshot.end() if snapshot else len(content)
    sound, is_in_transaction = at, False
    while (command := _COMMAND.match(content, at)) and (end := _end_of(command, content)):
        at = end
        is_in_transaction = {b"MULTI": True, b"EXEC": False}.get(command[2].upper(), is_in_transaction)
        if not is_in_transaction:
            sound = at
    if sound == len(content):
        return None
    return Break(sound, is_in_the_middle=_COMMAND.search(content, at + 1) is not None)


def _end_of(command: re.Match[bytes], content: Content) -> int | None:
    at = command.end()
    for _ in range(int(command[1])):
        if not (argument := _ARGUMENT.match(content, at)):
            return None
        at = argument.end() + int(argument[1]) + 2
        if content[at - 2 : at] != b"\r\n":
            return None
    return at


def find_torn_end(folder: Path) -> TornEnd | None:
    """Return the incomplete end of the file of a Redis that is stopped. Raises for damage that is not safe to cut."""
    files = _files_with_content(folder)
    for path in files:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            found = find_break(content)
        if found and (found.is_in_the_middle or path != files[-1]):
            raise _beyond_mending(folder, f"{path} is damaged at byte {found.at:,}, and has later writes after that")
        if found:
            return TornEnd(path, found.at)
    return None


def _files_with_content(folder: Path) -> list[Path]:
    """List the parts of the append-only file, oldest first. Before Redis 7 it has one part and no manifest."""
    manifest = folder / "appendonlydir" / "appendonly.aof.manifest"
    if not manifest.exists():
        return [path for path in folder.glob("appendonly.aof") if path.stat().st_size]
    files = [manifest.with_name(name) for name in _LISTED_FILE.findall(manifest.read_text(errors="replace"))]
    if not files or not all(path.exists() for path in files):
        raise _beyond_mending(folder, f"{manifest} is damaged, or lists a file that is missing")
    return [path for path in files if path.stat().st_size]


def _beyond_mending(folder: Path, problem: str) -> HotwashError:
    move = shlex.join(["mv", str(folder), f"{folder}-damaged-{_stamp()}"])
    return HotwashError(
        f"Redis's append-only file cannot be mended safely, and was left as it is: {problem}. "
        f"The database has every message that intake had read. To start without those that it had not, run `{move}`. "
        "Publishing them again is safe."
    )


def _stamp() -> str:
    return f"{clock.now():%Y%m%dT%H%M%S.%f}"[:-3]


def mend_torn_end(folder: Path) -> str | None:
    """Cut an incomplete last write, once a copy of the file is on disk, and return what to tell the user."""
    if not (torn := find_torn_end(folder)):
        return None
    copy, cut = folder / f"{_COPY_PREFIX}{_stamp()}.aof", torn.path.stat().st_size - torn.sound_bytes
    try:
        with torn.path.open("rb") as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target)
            target.flush()
            os.fsync(target.fileno())
    except OSError as error:
        copy.unlink(missing_ok=True)
        raise HotwashError(
            f"{torn.path} needs mending, and no copy of it can be kept ({error.strerror}). Make room in {folder}."
        ) from None
    os.truncate(torn.path, torn.sound_bytes)
    return (
        f"Redis's append-only file ended in an incomplete write, as after a power cut. Its last {cut:,} bytes were "
        f"cut, and every whole write was kept. The file as it was is {copy}."
    )


def reminder_of_copies(folder: Path) -> str | None:
    """Return a reminder of the copies that mending has left, which hold messages that `forget` does not reach."""
    copies = ", ".join(sorted(map(str, folder.glob(f"{_COPY_PREFIX}*"))))
    if not copies:
        return None
    return f"An incomplete write was cut from Redis's append-only file. Delete the copy when you like: {copies}"
