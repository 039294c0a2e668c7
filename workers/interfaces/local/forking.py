"""Start a Python child as a copy of this process, so that all of them share one set of imports.

Seven interpreters that each import the service take most of the time and memory that a start needs.
"""

import gc
import multiprocessing
import os
import runpy
import signal
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from pathlib import Path

from workers.settings import process_settings

# `-P` keeps the working folder off the import path.
PYTHON = (sys.executable, "-P", "-m")
_LIBRARIES = (
    "celery.bin.celery",
    "celery.apps.worker",
    "celery.concurrency.prefork",
    "kombu.transport.redis",
    "celery.worker.consumer",
    "huggingface_hub.file_download",
    "safetensors",
)


def can_fork(command: Sequence[str]) -> bool:
    """Return whether a command can start as a fork of this process.

    A fork is unsafe beside another thread, which may hold a lock, and with macOS's system libraries.
    """
    return sys.platform == "linux" and threading.active_count() == 1 and tuple(command[: len(PYTHON)]) == PYTHON


def _import_what_is_shared() -> None:
    from workers.celery import TASK_MODULES

    for module in (*TASK_MODULES, *_LIBRARIES):  # Ours first, as they turn off the libraries' telemetry.
        import_module(module)
    gc.freeze()  # A collection would write to every object, and so copy its page.


class Forked:
    """A forked child, with the part of `subprocess.Popen` that a supervisor uses."""

    def __init__(
        self, command: Sequence[str], *, cwd: Path, env: Mapping[str, str], log: int, first: Callable[[], object] | None
    ) -> None:
        _import_what_is_shared()
        arguments = (command[len(PYTHON) :], cwd, dict(env), log, first)
        self._process = multiprocessing.get_context("fork").Process(target=_become, args=arguments, name="MainProcess")
        self._process.start()
        self.pid = self._process.pid or 0
        self.terminate, self.kill, self.wait = self._process.terminate, self._process.kill, self._process.join

    def poll(self) -> int | None:
        return self._process.exitcode


def _become(
    command: Sequence[str], folder: Path, environment: Mapping[str, str], log: int, first: Callable[[], object] | None
) -> None:
    from setproctitle import setproctitle

    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    os.setsid()
    if first:
        first()
    _let_go_of_files(log)
    os.chdir(folder)
    setproctitle(" ".join(command))  # It finds its room through the environment that the process began with.
    os.environ.clear()
    os.environ.update(environment)
    process_settings.cache_clear()
    sys.argv = list(command)
    runpy.run_module(command[0], run_name="__main__", alter_sys=True)


def _let_go_of_files(log: int) -> None:
    """Send output to the log, and point every other inherited file, above all the home's lock, at /dev/null.

    They are not closed, as inherited objects would later close a reused number.
    """
    for output in (1, 2):
        os.dup2(log, output)
    nothing = os.open(os.devnull, os.O_RDWR)
    for number in [int(it.name) for it in Path("/proc/self/fd").iterdir()]:
        if number not in (1, 2, nothing):
            os.dup2(nothing, number, inheritable=number == 0)
