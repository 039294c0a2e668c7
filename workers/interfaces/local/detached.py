"""Start the service with no terminal, wait until it is ready, and stop it."""

import fcntl
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple
from urllib.parse import urlsplit

import psutil

from hotwash.discovery import UnreadableServiceFile, read_service_file, set_service_file_aside
from hotwash.errors import HotwashError
from hotwash.launching import (
    LOCK_FILE,
    LOG_FILE,
    RECIPE_FILE,
    WANTED_FILE,
    Recipe,
    launch,
    open_lock,
    open_log,
    read_recipe,
    take,
)
from hotwash.redaction import redact
from workers.interfaces.local.home import Running
from workers.interfaces.local.leftovers import end_leftovers, is_alive
from workers.interfaces.local.probes import http_answers

# A supervisor gives its children 8 s, and then Redis as long.
STOPS_WITHIN_SECONDS = 20.0
_POLL_SECONDS = 0.05
_LINES_OF_A_CAUSE = 12


class Started(NamedTuple):
    """A service that is ready, and whether this call is what started it."""

    running: Running
    is_new: bool


class _Launched(NamedTuple):
    process: subprocess.Popen[bytes]
    log_start: int


class Stopped(NamedTuple):
    """What it took to stop a service."""

    was_running: bool
    killed: int
    """How many processes were killed here. A child that its supervisor killed is not counted."""


def start_service(home: Path, recipe: Recipe, *, seconds: float) -> Started:
    """Start the service unless it runs, and wait until it is ready. From then on the hook may start it too.

    A start that fails leaves the hook as it was: allowed or not, and with the recipe that last worked.
    """
    deadline = time.monotonic() + seconds
    with _one_start_at_a_time(home, seconds):
        was_wanted, old_recipe = (home / WANTED_FILE).exists(), kept_recipe(home)
        (home / WANTED_FILE).touch()
        launched = None
        while not (running := ready_service(home)):
            launched = launched or _launch_if_free(home, recipe)
            if launched and (status := launched.process.poll()) is not None:
                _require_wanted(home)
                _restore(home, old_recipe, was_wanted=was_wanted)
                ending = f"It was killed by signal {-status}" if status < 0 else f"It exited with status {status}"
                raise HotwashError(_cause_of_failure(home, launched.log_start, ending))
            if time.monotonic() > deadline:
                raise _not_ready(home, seconds)
            time.sleep(_POLL_SECONDS)
        if not kept_recipe(home):
            recipe.keep(home)
        return Started(running, is_new=bool(launched))


@contextmanager
def _one_start_at_a_time(home: Path, seconds: float) -> Iterator[None]:
    """Wait for any other `start`, which would otherwise undo this one's work when it fails."""
    open_lock(home).close()
    deadline = time.monotonic() + seconds
    with (home / "run" / "start.lock").open("a") as lock:
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise _not_ready(home, seconds) from None
                time.sleep(_POLL_SECONDS)
        yield


def _launch_if_free(home: Path, recipe: Recipe) -> _Launched | None:
    with open_lock(home) as lock:
        if not take(lock):
            return None
        _require_wanted(home)  # A `stop` may have had the lock just now.
        recipe.keep(home)
        with open_log(home) as log:
            log_start = log.tell()
            return _Launched(launch(home, _with_our_variables(recipe), lock, log), log_start)


def _restore(home: Path, recipe: Recipe | None, *, was_wanted: bool) -> None:
    if not was_wanted:
        forbid_restarts(home)
    if recipe:
        recipe.keep(home)
    else:
        (home / RECIPE_FILE).unlink(missing_ok=True)


def forbid_restarts(home: Path) -> None:
    """Keep the hook from starting the service, until the next `start`."""
    with suppress(FileNotFoundError, NotADirectoryError):
        (home / WANTED_FILE).unlink()


def stop_service(home: Path, *, seconds: float = STOPS_WITHIN_SECONDS) -> Stopped:
    """Stop a home's service, and return once none of its processes is left. The hook then leaves it stopped."""
    if not (home / "run").is_dir():
        return Stopped(was_running=False, killed=0)
    forbid_restarts(home)
    deadline, killed = time.monotonic() + seconds, 0
    asked: set[psutil.Process] = set()
    with open_lock(home) as lock:
        while not (take(lock) and not any(map(is_alive, asked))):
            if (supervisor := supervisor_of(home)) and supervisor not in asked:
                asked.add(supervisor)
                _signal(supervisor, signal.SIGTERM, signal.SIGCONT)
            if time.monotonic() > deadline + STOPS_WITHIN_SECONDS:
                raise HotwashError(f"Another process holds {home / LOCK_FILE}. `lsof` on that file names it.")
            if time.monotonic() > deadline:
                for process in filter(is_alive, asked):
                    _signal(process, signal.SIGKILL)
                    killed = 1
            time.sleep(_POLL_SECONDS)
        killed += end_leftovers(home)
    return Stopped(was_running=bool(asked or killed), killed=killed)


def become_service(home: Path) -> None:
    """Replace this process with the service, as its recipe says. This returns only where a service already runs."""
    with open_lock(home) as lock, open_log(home) as log:
        for _ in range(10):  # The hook holds the lock for a moment, to see whether it is free.
            if take(lock):
                _become(home, lock, log)
            time.sleep(_POLL_SECONDS)


def _become(home: Path, lock: IO[str], log: IO[bytes]) -> None:
    for number, file in enumerate((lock.fileno(), log.fileno(), log.fileno())):
        os.dup2(file, number)
    print(os.getpid(), file=lock, flush=True)
    recipe = read_recipe(home)
    os.chdir(home)
    os.execve(recipe.python, recipe.command, recipe.environment)


def supervisor_of(home: Path) -> psutil.Process | None:
    """Return the process that runs a home's service. The pid in the lock counts only if that process has it open."""
    lock = (home / LOCK_FILE).resolve()
    with suppress(OSError, ValueError, IndexError, OverflowError, psutil.Error):
        process = psutil.Process(int(lock.read_text().split()[0]))
        if process.pid != os.getpid() and any(Path(it.path) == lock for it in process.open_files()):
            return process
    return None


def ready_service(home: Path) -> Running | None:
    """Return the contents of the home's `service.json`, if its service is ready and answers."""
    try:
        running = Running(**read_service_file(home))
    except UnreadableServiceFile as error:
        set_service_file_aside(error.path)  # A service that runs writes it again.
        return None
    except TypeError:
        return None
    url = urlsplit(running.url)
    is_ready = supervisor_of(home) and http_answers(str(url.hostname), url.port or 80, "/healthz")()
    return running if is_ready else None


def wait_until_ready(home: Path, *, seconds: float) -> Running:
    """Wait for a service that a service manager is starting."""
    deadline = time.monotonic() + seconds
    log_start = (home / LOG_FILE).stat().st_size if (home / LOG_FILE).exists() else 0
    seen = None
    while not (running := ready_service(home)):
        seen = seen or supervisor_of(home)
        if seen and not is_alive(seen):
            raise HotwashError(_cause_of_failure(home, log_start, "It ended"))
        if time.monotonic() > deadline:
            raise _not_ready(home, seconds)
        time.sleep(_POLL_SECONDS)
    return running


def kept_recipe(home: Path) -> Recipe | None:
    """Return the home's recipe, or None where it has none that can be read."""
    with suppress(HotwashError):
        return read_recipe(home)
    return None


def _signal(process: psutil.Process, *numbers: int) -> None:
    with suppress(psutil.NoSuchProcess):  # psutil raises this too where the pid has been reused.
        for number in numbers:
            process.send_signal(number)


def _with_our_variables(recipe: Recipe) -> Recipe:
    return recipe._replace(environment={**os.environ, **recipe.environment})


def _require_wanted(home: Path) -> None:
    if not (home / WANTED_FILE).exists():
        raise HotwashError("Hotwash was stopped while it was starting.")


def _not_ready(home: Path, seconds: float) -> HotwashError:
    return HotwashError(
        f"Hotwash is not ready after {seconds:g} s, and has been left running. Its logs are in {home / 'logs'}. "
        "Run `hotwash start` to wait again, or `hotwash stop` first to start it afresh."
    )


def _cause_of_failure(home: Path, log_start: int, ending: str) -> str:
    path, said = home / LOG_FILE, ""
    with suppress(OSError), path.open("rb") as log:
        log.seek(log_start)
        said = "\n" + log.read().decode(errors="replace").strip()
    _, is_ours, error = said.partition("\nError: ")
    cause = error if is_ours else "\n".join([f"{ending}.", *said.strip().splitlines()[-_LINES_OF_A_CAUSE:]])
    return f"Hotwash did not start. {redact(cause)}\nIts log is {path}."
