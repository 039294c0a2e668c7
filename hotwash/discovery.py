"""Find the service: by arguments, then by settings, then by the file that `hotwash up` writes."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hotwash.config import home_of, read_config
from hotwash.errors import HotwashError

SERVICE_FILE = "service.json"
TOKEN_PREFIX = "hwt_"
"""Of the tokens that belong to one namespace."""


@dataclass(frozen=True)
class Address:
    home: Path
    url: str | None = None
    token: str | None = field(default=None, repr=False)
    redis_url: str | None = field(default=None, repr=False)
    """Set when messages go over Redis; otherwise they go over HTTP."""
    named_as: str = field(default="", repr=False)
    """What was given to find it by. Unlike the rest, it is the same whether or not the service runs."""


def read_service_file(home: Path) -> dict[str, Any]:
    path = home / SERVICE_FILE
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, TypeError) as error:
        raise HotwashError(f"Cannot read {path}: {error}. `hotwash up` writes it anew.") from None


def locate(*, url: str | None = None, token: str | None = None, redis_url: str | None = None) -> Address:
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
    return Address(home, url or local.get("url"), token or local.get("token"), redis_url, named_as)
