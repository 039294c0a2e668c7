"""Run `hotwash` in a fork of a process that has already made the imports which take most of its time.

Each run is still a process of its own, with its own environment, folder and streams.
"""

import atexit
import gc
import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from functools import cache
from importlib import import_module
from pathlib import Path

# No command is among these, so one that needs an import which it does not make itself still fails.
_FOR_COMMANDS = (
    *("hotwash_launcher", "workers.interfaces.cli.app", "workers.interfaces.cli.options", "workers.settings"),
    *("hotwash.api", "hotwash.stream", "httpcore2", "numpy", "psycopg", "sqlalchemy"),
)
_FOR_SERVICES = (
    *("hotwash_launcher", "workers.interfaces.cli.app", "workers.interfaces.cli.running"),
    *("workers.interfaces.local.service", "workers.interfaces.http.app", "alembic.command", "psycopg", "uvicorn"),
    *("celery.bin.celery", "celery.apps.worker", "celery.worker.consumer", "kombu.transport.redis", "flower.app"),
    "huggingface_hub.file_download",
)
_STREAMS = {"stdin": os.O_RDONLY, **dict.fromkeys(("stdout", "stderr"), os.O_WRONLY | os.O_CREAT | os.O_APPEND)}
_POLL_SECONDS = 0.02


class _Parent:
    """The process that has the imports. It starts forks of itself, and tells how they ended."""

    def __init__(self, modules):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # As `up` sets it, before NumPy loads.
        self._process = subprocess.Popen([sys.executable, "-P", __file__, *modules], cwd="/", env=env, **pipes)
        self._numbers, self._one_at_a_time = itertools.count(), threading.Lock()
        atexit.register(self._process.kill)

    def ask(self, **request):
        with self._one_at_a_time:
            asked = next(self._numbers)
            print(json.dumps([asked, request]), file=self._process.stdin, flush=True)
            # A test that timed out has left its answer unread.
            return next(answer for number, answer in map(json.loads, self._process.stdout) if number == asked)


_parent_with = cache(_Parent)


class Fork:
    """A run of `hotwash`, with the part of `subprocess.Popen` that tests use."""

    def __init__(self, modules, command, *, env, cwd, streams):
        self._parent, self._status = _parent_with(modules), None
        folder = str(Path(cwd or ".").absolute())
        self.pid = self._parent.ask(command=command, env=env, cwd=folder, streams=list(map(str, streams)))

    def poll(self):
        if self._status is None:
            self._status = self._parent.ask(pid=self.pid)
        return self._status

    def wait(self):
        while self.poll() is None:
            time.sleep(_POLL_SECONDS)
        return self._status

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def start_service(command, *, env, log):
    """Start `hotwash up`, with its output added to the file `log`."""
    return Fork(_FOR_SERVICES, command, env=env, cwd=None, streams=(os.devnull, log, log))


def run(command, *, env, input, cwd):
    """Run a command as `subprocess.run` would, with its output captured as text."""
    with tempfile.TemporaryDirectory() as folder:
        stdin, *outputs = streams = [Path(folder, name) for name in _STREAMS]
        stdin.write_text(input or "")
        fork = Fork(_FOR_COMMANDS, command, env=env, cwd=cwd, streams=streams)
        try:
            return subprocess.CompletedProcess(command, fork.wait(), *(output.read_text() for output in outputs))
        finally:
            fork.kill()


def _become(command, env, cwd, streams):
    for number, (path, flags) in enumerate(zip(streams, _STREAMS.values(), strict=True)):
        opened = os.open(path, flags)
        os.dup2(opened, number)
        os.close(opened)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = command
    gc.enable()
    sys.modules["hotwash_launcher"].main()


def _status_of(pid):
    ended, status = os.waitpid(pid, os.WNOHANG)
    return os.waitstatus_to_exitcode(status) if ended else None


def _serve(modules):
    gc.disable()
    for module in modules:
        import_module(module)
    gc.freeze()
    for number, request in map(json.loads, sys.stdin):
        if "pid" in request:
            answer = _status_of(request["pid"])
        elif not (answer := os.fork()):
            return _become(**request)
        print(json.dumps([number, answer]), flush=True)
    return None


if __name__ == "__main__":
    _serve(sys.argv[1:])
