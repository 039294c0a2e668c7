"""Find and end the processes that a home's service has left behind.

A recorded pid proves nothing, as it may have been reused. A process counts as the service's only if it also works in
the home, as every child does.
"""

import json
import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import psutil

from hotwash.errors import HotwashError
from workers.interfaces.local.home import REDIS_FOLDER

CHILDREN_FILE = Path("run", "children.json")
_GONE_WITHIN_SECONDS = 8.0
# A start time is counted from the boot, which moves when the clock is set.
_START_TIME_TOLERANCE_SECONDS = 2


def end_leftovers(home: Path) -> int:
    """Kill what is left of a service, and return how many processes that was. The caller holds the home's lock."""
    home, ended = home.resolve(), set[psutil.Process]()
    deadline = time.monotonic() + _GONE_WITHIN_SECONDS
    # Until none is found, as a worker may fork while it is being killed.
    while alive := {it for it in ended | _find(home) if is_alive(it)}:
        if time.monotonic() > deadline:
            pids = ", ".join(sorted(str(it.pid) for it in alive))
            raise HotwashError(f"These processes were killed and have not ended: {pids}. Check the disk of {home}.")
        for process in alive:
            with suppress(psutil.Error):
                process.kill()
        ended |= alive
        time.sleep(0.05)
    (home / CHILDREN_FILE).unlink(missing_ok=True)
    return len(ended)


def is_alive(process: psutil.Process) -> bool:
    """Return whether a process still runs. One that waits to be reaped does not."""
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _find(home: Path) -> set[psutil.Process]:
    recorded = _recorded(home)
    sessions: dict[psutil.Process, int] = {}
    found = set()
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            sessions[process] = session = os.getsid(pid)
            is_in_home = Path(process.cwd()) in (home / "run", home / REDIS_FOLDER)
            if is_in_home and (session in recorded or _writes_to_a_log(process, home)):
                found.add(process)
    # Each child leads a session, and what it runs stays in that session wherever it works.
    led = {sessions[it] for it in found if sessions[it] == it.pid or sessions[it] in recorded} - {os.getsid(0)}
    return {it for it, session in sessions.items() if (it in found or session in led) and it.pid != os.getpid()}


def _recorded(home: Path) -> set[int]:
    """Return the children's recorded pids, without those that now belong to another process."""
    try:
        children: Mapping[str, Iterable[float]] = json.loads((home / CHILDREN_FILE).read_bytes())
        return {int(pid) for pid, created_at in children.values() if not _is_reused(int(pid), float(created_at))}
    except (OSError, ValueError, TypeError, AttributeError, OverflowError):
        return set()


def _is_reused(pid: int, created_at: float) -> bool:
    with suppress(psutil.NoSuchProcess):
        try:
            return abs(psutil.Process(pid).create_time() - created_at) > _START_TIME_TOLERANCE_SECONDS
        except psutil.AccessDenied:
            return True
    return False


def _writes_to_a_log(process: psutil.Process, home: Path) -> bool:
    """Recognise a child that was never recorded, as its supervisor was killed just after starting it."""
    outputs = {it.fd: Path(it.path) for it in process.open_files()}
    return 1 in outputs and outputs[1] == outputs.get(2) and outputs[1].parent == home / "logs"
