"""One supervised process, with its descendants."""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil

from hotwash.redaction import redact
from workers.interfaces.local.forking import Forked, can_fork
from workers.interfaces.local.probes import Probe

MAX_LOG_BYTES = 10_000_000
_PR_SET_PDEATHSIG = 1
# On Linux the children of a supervisor that was killed stop by themselves. Elsewhere `stop` or a start ends them.
STOP_WITH_PARENT = (
    partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, int(signal.SIGTERM)) if sys.platform == "linux" else None
)


def _never() -> bool:
    return False


@dataclass(frozen=True)
class Program:
    name: str
    command: Sequence[str]
    folder: Path
    environment: Mapping[str, str]
    probe: Probe
    stalls_after_seconds: float = 12
    starts_within_seconds: float = 90
    has_pool: bool = False
    is_idle: Probe = _never
    """True when the program may be stopped to free its memory. It is started again once `has_work` is true."""
    has_work: Probe = _never


def _launch(program: Program, log: int) -> subprocess.Popen[bytes] | Forked:
    """Start a program in a session of its own. Ctrl-C then reaches only the supervisor, which stops things in order."""
    if can_fork(program.command):
        return Forked(program.command, cwd=program.folder, env=program.environment, log=log, first=STOP_WITH_PARENT)
    return subprocess.Popen(
        program.command,
        cwd=program.folder,
        env=program.environment,
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        preexec_fn=STOP_WITH_PARENT,
    )


class Child:
    def __init__(self, program: Program, log: Path) -> None:
        self.program, self.log = program, log
        self.is_ready = False
        self.is_resting = False
        """It was asked to stop for being idle, and has not been started since."""
        self._process: subprocess.Popen[bytes] | Forked | None = None
        self._silent_seconds = 0.0
        self._log_start = 0
        self.started_at = float("-inf")

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    def start(self) -> None:
        self.program.is_idle()  # Clear any sign of idleness that the last process left.
        self.is_resting = False
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            self._process = _launch(self.program, log.fileno())
        self.is_ready, self._silent_seconds, self.started_at = False, 0.0, time.monotonic()

    def exit_reason(self) -> str | None:
        code = self._process.poll() if self._process else None
        if code is None:
            return None
        return f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"

    def stall_reason(self, *, elapsed: float) -> str | None:
        """Probe the child, and say how it has stalled, or return None. `elapsed` is the time since the last call."""
        if self.program.probe() and not self._has_frozen_descendant():
            self.is_ready, self._silent_seconds = True, 0.0
            return None
        self._silent_seconds += elapsed
        limit = self.program.stalls_after_seconds if self.is_ready else self.program.starts_within_seconds
        return f"made no progress for {limit:.0f} s" if self._silent_seconds > limit else None

    def _has_frozen_descendant(self) -> bool:
        """Return whether a process of the child's pool is stopped.

        Such a process may hold the database's lock, while its parent looks well.
        """
        if not self.program.has_pool:
            return False
        with suppress(psutil.Error):
            return any(it.status() == psutil.STATUS_STOPPED for it in psutil.Process(self.pid).children())
        return False

    def rest_if_idle(self) -> None:
        """Ask the child to stop, if it says that it is idle."""
        if not self.is_resting and self.program.is_idle() and not self.program.has_work():
            self.is_resting = True
            self.ask_to_stop()

    def ask_to_stop(self) -> None:
        if self._process:
            self._process.terminate()

    def kill(self) -> None:
        if self._process:
            kill_group(self._process.pid)
            self._process.kill()  # It may be too young to have its group.
            self._process.wait()
            self._process, self.is_ready = None, False

    def rotate_log(self) -> None:
        with suppress(OSError):
            if self.log.stat().st_size > MAX_LOG_BYTES:
                shutil.copyfile(self.log, self.log.with_suffix(".log.1"))
                os.truncate(self.log, 0)  # The child appends, so it goes on at the new end.

    def end_of_log(self) -> str:
        lines = self.log.read_bytes()[self._log_start :].decode(errors="replace").strip().splitlines()
        return redact("\n".join(lines[-6:]))


def kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
