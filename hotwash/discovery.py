"""Find the service: by arguments, then by settings, then by the file that `hotwash up` writes."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from hotwash.config import home_of, read_config
from hotwash.errors import HotwashError

SERVICE_FILE = "service.json"
TOKEN_PREFIX = "hwt_"
"""The start of each token that belongs to one namespace."""


class Address(NamedTuple):
    """Where a service is, and how to get in."""

    home: Path
    url: str | None = None
    token: str | None = None
    redis_url: str | None = None
    """Set when messages go over Redis; otherwise they go over HTTP."""
    named_as: str = ""
    """What was given to find it by. Unlike the rest, it is the same whether or not the service runs."""
    is_from_file: bool = False
    """Its URL and its token both come from the service file."""

    def is_same_as(self, other: "Address") -> bool:
        """Whether both lead to one service in one way, wherever they were read from."""
        return self._replace(is_from_file=other.is_from_file) == other

    def __repr__(self) -> str:
        """Show no secret."""
        return f"Address(home={self.home!r}, url={self.url!r})"


class UnreadableServiceFile(HotwashError):
    """The service file is damaged."""

    def __init__(self, path: Path, problem: Exception) -> None:
        super().__init__(f"Cannot read {path}: {problem}. `hotwash start` writes it anew.")
        self.path = path


def read_service_file(home: Path) -> dict[str, Any]:
    """Return what the running `hotwash up` says of itself, or nothing where none runs."""
    path = home / SERVICE_FILE
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, TypeError) as error:
        raise UnreadableServiceFile(path, error) from None


def locate(*, url: str | None = None, token: str | None = None, redis_url: str | None = None) -> Address:
    """Return the service's address. Its `url` is None where no service is known."""
    config = read_config()
    home = home_of(config)
    url, token = url or config.get("url"), token or config.get("token")
    named_as = f"{url} {token} {redis_url or config.get('redis_url')}"
    if url and token:
        return Address(home, url, token, redis_url, named_as)
    local = read_service_file(home)
    if url and url.rstrip("/") != local.get("url"):
        local = {}  # The local token and Redis belong to another service than the one asked for.
    if not token:
        redis_url = redis_url or config.get("redis_url") or local.get("redis_url")
    is_from_file = bool(local) and not url and not token
    return Address(home, url or local.get("url"), token or local.get("token"), redis_url, named_as, is_from_file)


def set_service_file_aside(path: Path) -> Path | None:
    """Rename a service file that leads nowhere. Returns its new path, or None where that cannot be done."""
    try:
        return path.replace(path.with_suffix(".stale"))
    except OSError:
        return None
