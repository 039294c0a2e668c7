"""The folder that holds a local service's state."""

import json
import os
import secrets
import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import IO, Any

from hotwash.discovery import SERVICE_FILE
from hotwash.errors import HotwashError
from hotwash.launching import open_lock, take
from hotwash.private_files import write_private
from workers.settings import Settings

LOOPBACK = "127.0.0.1"
REDIS_FOLDER = "redis"
_ACCESS_FILE = "access.json"
_TRIES_FOR_THE_LOCK = 10


@dataclass(frozen=True)
class Running:
    """The addresses, token and pids of a running service, as written to `service.json`."""

    url: str
    token: str
    redis_url: str
    flower_url: str
    pids: dict[str, int]


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    """Write JSON that only its owner can read."""
    write_private(path, json.dumps(content, indent=2) + "\n")


@contextmanager
def exclusive(home: Path) -> Iterator[None]:
    """Create the home and hold its lock, or raise if another service has it.

    The kernel frees the lock when its holder dies, so a `kill -9` leaves nothing to clean up.
    """
    with open_lock(home) as opened, _inherited(opened) or opened as lock:
        if lock is opened:
            _take_or_refuse(home, lock)
        lock.truncate(0)
        print(os.getpid(), file=lock, flush=True)
        try:
            yield
        finally:
            (home / SERVICE_FILE).unlink(missing_ok=True)


def _inherited(lock: IO[str]) -> IO[str] | None:
    """Return the lock that `launch` took for this process and gave it as standard input, if it did."""
    with suppress(OSError):
        if os.path.sameopenfile(0, lock.fileno()):
            held = os.fdopen(os.dup(0), "a+")
            with Path(os.devnull).open("rb") as nothing:
                os.dup2(nothing.fileno(), 0)
            return held
    return None


def _take_or_refuse(home: Path, lock: IO[str]) -> None:
    for _ in range(_TRIES_FOR_THE_LOCK):  # The hook holds it for a moment, to see whether it is free.
        if take(lock):
            return
        time.sleep(0.02)
    lock.seek(0)
    pid = next(iter(lock.read().split()), "unknown")
    raise HotwashError(
        f"Hotwash is already running on {home}, as process {pid}. "
        "Stop that one with `hotwash stop`, or set another HOTWASH_HOME."
    )


@dataclass(frozen=True)
class Access:
    """A local service's secrets and ports.

    They last across restarts, so that agents which were given them keep working.
    """

    token: str
    redis_password: str
    flower_password: str
    port: int
    flower_port: int
    redis_port: int


def prepare_access(settings: Settings, claims: ExitStack) -> Access:
    """Return the home's secrets and ports, making those that are missing and changing a port that is taken.

    No other service takes these ports until `claims` is closed.
    """
    path = settings.home / _ACCESS_FILE
    try:
        access = Access(**json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        token, redis_password, flower_password = (secrets.token_hex(24) for _ in range(3))
        access = Access(
            token, redis_password, flower_password, settings.port, settings.flower_port, settings.redis_port
        )
    ports: dict[str, Any] = {}
    # Those that were set go first, so that a default cannot take one of them.
    for name in sorted(("port", "flower_port", "redis_port"), key=lambda it: it not in settings.model_fields_set):
        host = settings.host if name == "port" else LOOPBACK
        if name in settings.model_fields_set:
            ports[name] = _require_port(host, getattr(settings, name), claims, setting=f"HOTWASH_{name.upper()}")
        else:
            ports[name] = _free_port(host, (getattr(access, name), getattr(settings, name)), claims)
    access = replace(access, **ports)
    write_json(path, asdict(access))
    return access


def _claim(host: str, port: int, claims: ExitStack) -> int:
    """Check that a port is free, and keep other services from choosing it.

    A child listens only seconds later, and not while it restarts. So the claim is the UDP port of the same number,
    which is never read: it holds across homes and users, leaves the TCP port to the child, and ends with this process.
    """
    with ExitStack() as attempt:
        attempt.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind((LOOPBACK, port))
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
        claims.push(attempt.pop_all())
    return port


def _require_port(host: str, port: int, claims: ExitStack, *, setting: str) -> int:
    try:
        return _claim(host, port, claims)
    except OSError as error:
        raise HotwashError(f"Cannot listen on {host}:{port} ({error.strerror}). Check {setting}.") from None


def _free_port(host: str, preferred: tuple[int, ...], claims: ExitStack) -> int:
    """Claim a free port, trying the preferred ones first.

    The others lie below the range of outgoing connections, one of which could take the port while its server restarts.
    """
    *ports, last = (*preferred, *(20_000 + secrets.randbelow(10_000) for _ in range(50)))
    for port in ports:
        with suppress(OSError):
            return _claim(host, port, claims)
    return _require_port(host, last, claims, setting="HOTWASH_HOST")
