"""Run the command line in a fork of a process that has already imported what all commands share.

Those imports take a second, and the command itself a tenth. Each run is still a process of its own, with its own
environment, folder and streams, and it imports its own command.
"""

import atexit
import gc
import json
import os
import subprocess
import sys
import tempfile
import threading
from functools import cache
from importlib import import_module
from pathlib import Path

_SHARED = (
    *("hotwash_launcher", "workers.interfaces.cli.app", "workers.interfaces.cli.options", "workers.settings"),
    *("hotwash.api", "hotwash.stream", "httpcore2", "numpy", "psycopg", "sqlalchemy"),
)
_STREAMS = ("stdin", "stdout", "stderr")
_one_at_a_time = threading.Lock()


@cache
def _parent():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    parent = subprocess.Popen([sys.executable, "-P", __file__], cwd="/", **pipes)
    atexit.register(parent.communicate)
    return parent


def run(command, *, env, input, cwd):
    """Run `hotwash` as `subprocess.run` would, with its output captured as text."""
    with _one_at_a_time, tempfile.TemporaryDirectory() as folder:
        stdin, *outputs = streams = [Path(folder, name) for name in _STREAMS]
        stdin.write_text(input or "")
        request = [command, env, str(Path(cwd or ".").absolute()), list(map(str, streams))]
        try:
            print(json.dumps(request), file=_parent().stdin, flush=True)
            status = int(_parent().stdout.readline())
        except BaseException:  # After a test's time-out, the late answer must not reach the next test.
            _parent().kill()
            _parent.cache_clear()
            raise
        return subprocess.CompletedProcess(command, status, *(output.read_text() for output in outputs))


def _become(command, env, cwd, streams):
    for number, (name, path) in enumerate(zip(_STREAMS, streams, strict=True)):
        opened = os.open(path, os.O_RDONLY if name == "stdin" else os.O_WRONLY | os.O_CREAT)
        os.dup2(opened, number)
        os.close(opened)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = command
    sys.modules["hotwash_launcher"].main()


def _serve():
    for module in _SHARED:
        import_module(module)
    gc.freeze()
    for line in sys.stdin:
        if not (child := os.fork()):
            return _become(*json.loads(line))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    return None


if __name__ == "__main__":
    _serve()
