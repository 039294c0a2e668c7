"""The folder that holds a local service's state."""

import fcntl
import json
import os
import secrets
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from hotwash.discovery import SERVICE_FILE
from hotwash.errors import HotwashError
from hotwash.private_files import write_private
from workers.settings import Settings

LOOPBACK = "127.0.0.1"
_ACCESS_FILE = "access.json"


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_private(path, json.dumps(content, indent=2) + "\n")


@contextmanager
def exclusive(home: Path) -> Iterator[None]:
    """Create the home and hold its lock, or raise if another service has it.

    The kernel frees the lock when its holder dies, so a `kill -9` leaves nothing to clean up.
    """
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in ("logs", "run"):
            (home / folder).mkdir(mode=0o700, exist_ok=True)
        lock = (home / "run" / "up.lock").open("a+")
    except OSError as error:
        raise HotwashError(f"Cannot use {home} as the home ({error.strerror}). Set HOTWASH_HOME.") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.seek(0)
            raise HotwashError(
                f"Hotwash is already running on {home}, as process {lock.read().strip() or 'unknown'}. "
                "Stop that one, or set another HOTWASH_HOME."
            ) from None
        lock.truncate(0)
        print(os.getpid(), file=lock, flush=True)
        (home / SERVICE_FILE).unlink(missing_ok=True)
        try:
            yield
        finally:
            (home / SERVICE_FILE).unlink(missing_ok=True)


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


def prepare_access(settings: Settings) -> Access:
    path = settings.home / _ACCESS_FILE
    try:
        access = Access(**json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        token, redis_password, flower_password = (secrets.token_hex(24) for _ in range(3))
        access = Access(
            token, redis_password, flower_password, settings.port, settings.flower_port, settings.redis_port
        )
    ports: dict[str, Any] = {}
    for name in ("port", "flower_port", "redis_port"):
        host = settings.host if name == "port" else LOOPBACK
        if name in settings.model_fields_set:
            ports[name] = _require_port(host, getattr(settings, name), setting=f"HOTWASH_{name.upper()}")
        else:
            ports[name] = _free_port(host, (getattr(access, name), getattr(settings, name)), taken=set(ports.values()))
    access = replace(access, **ports)
    write_json(path, asdict(access))
    return access


def _bind(host: str, port: int) -> int:
    with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
        return int(probe.getsockname()[1])


def _require_port(host: str, port: int, *, setting: str) -> int:
    try:
        return _bind(host, port)
    except OSError as error:
        raise HotwashError(f"Cannot listen on {host}:{port} ({error.strerror}). Check {setting}.") from None


def _free_port(host: str, preferred: tuple[int, ...], *, taken: set[int]) -> int:
    """Find a free port, trying the preferred ones first.

    The others lie below the range of outgoing connections, one of which could take the port while its server restarts.
    """
    for port in (*preferred, *(20_000 + secrets.randbelow(10_000) for _ in range(50))):
        try:
            if port not in taken:
                return _bind(host, port)
        except OSError:
            continue
    return _require_port(host, 0, setting="HOTWASH_HOST")
