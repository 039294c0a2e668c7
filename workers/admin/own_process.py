"""Run long work in a process of its own.

In a thread of the API it would hold Python's lock, which a recall has to win back after each of its statements. The
memory that it needs also goes back to the system.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, TypeVar, cast

from sqlalchemy.exc import SQLAlchemyError

import workers
from hotwash.errors import HotwashError, ServiceUnavailable
from workers.delivery.backend import Backend

T = TypeVar("T")


def in_own_process(backend: Backend, work: Callable[[Backend], T], *, files: Sequence[IO[bytes]] = ()) -> T:
    """Return what `work` returns in a new process, or raise what it raises.

    It must be possible to pickle both. The `files` keep their descriptors there.
    """
    paths = (str(Path(workers.__file__).parents[1]), os.environ.get("PYTHONPATH"))
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        pass_fds=[it.fileno() for it in files],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
    ) as process:
        request, reply = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
        pickle.dump((backend.settings, work), request)
        request.flush()
        answer = reply.read()
        status = process.wait()
    if status:
        raise ServiceUnavailable(
            f"The process that ran this command ended with status {status}. The API's log may say why. "
            "`hotwash status` shows whether anything is unfinished."
        )
    result, error = pickle.loads(answer)
    if error:
        raise error
    return cast(T, result)


def _end_with_the_parent() -> None:
    """Exit once the parent has closed its pipe, as it does when it is killed."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _serve() -> None:
    settings, work = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    reply, sys.stdout = sys.stdout.buffer, sys.stderr
    try:
        outcome: tuple[object, Exception | None] = work(Backend.open(settings)), None
    except (HotwashError, SQLAlchemyError) as error:
        outcome = None, error
    pickle.dump(outcome, reply)
    reply.flush()


if __name__ == "__main__":
    _serve()
