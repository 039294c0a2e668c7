"""Start the local service in the background. The hook does this too, so it needs only the standard library."""

import fcntl
import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from hotwash.discovery import SERVICE_FILE
from hotwash.errors import HotwashError
from hotwash.private_files import write_private

LOCK_FILE, LOG_FILE = Path("run", "up.lock"), Path("logs", "up.log")
RECIPE_FILE = "start.json"
WANTED_FILE = Path("run", "wanted")
"""It exists from a `start` until a `stop`. Only then may the hook start the service."""
_MAX_LOG_BYTES = 10_000_000


class Recipe(NamedTuple):
    """The Python and the environment that the service runs with, whoever starts it."""

    python: str
    environment: dict[str, str]

    @property
    def command(self) -> list[str]:
        """The command that runs the service in the foreground."""
        return [self.python, "-P", "-m", "hotwash_launcher", "up"]

    def keep(self, home: Path) -> None:
        """Write the recipe in the home, for its owner alone, as settings may hold secrets."""
        write_private(home / RECIPE_FILE, json.dumps(self._asdict(), indent=2) + "\n")


def read_recipe(home: Path) -> Recipe:
    """Return the recipe that is kept in a home, or raise where it is missing or damaged."""
    path = home / RECIPE_FILE
    try:
        kept = json.loads(path.read_bytes())
        environment = {str(name): str(value) for name, value in kept["environment"].items()}
        # The home may have been moved or copied since.
        return Recipe(str(kept["python"]), environment | {"HOTWASH_HOME": str(home)})
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        raise HotwashError(f"{path} is missing or damaged. `hotwash start` writes it anew.") from None


def open_lock(home: Path) -> IO[str]:
    """Create the home, and open the file whose lock its service holds."""
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in ("logs", "run"):
            (home / folder).mkdir(mode=0o700, exist_ok=True)
        return (home / LOCK_FILE).open("a+")
    except OSError as error:
        raise HotwashError(f"Cannot use {home} as the home ({error.strerror}). Set HOTWASH_HOME.") from None


def take(lock: IO[str]) -> bool:
    """Take the home's lock if it is free, and clear what a service that was killed said of itself."""
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    lock.truncate(0)
    (Path(lock.name).parents[1] / SERVICE_FILE).unlink(missing_ok=True)
    return True


def open_log(home: Path) -> IO[bytes]:
    """Open the log of a service that has no terminal."""
    path = home / LOG_FILE
    with suppress(FileNotFoundError):
        if path.stat().st_size > _MAX_LOG_BYTES:
            path.replace(path.with_suffix(".log.1"))
    return os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab")


def launch(home: Path, recipe: Recipe, lock: IO[str], log: IO[bytes]) -> subprocess.Popen[bytes]:
    """Start the service in a session of its own, without waiting for it. The caller must have taken the lock.

    The service inherits the lock as its standard input, so there is no moment at which a second one could start.
    """
    try:
        process = subprocess.Popen(
            recipe.command, cwd=home, env=recipe.environment, stdin=lock, stdout=log, stderr=log, start_new_session=True
        )
    except OSError as error:
        raise HotwashError(f"Cannot run {recipe.python} ({error.strerror}).") from None
    print(process.pid, file=lock, flush=True)
    return process
