"""Whether the Redis that a URL names can serve Hotwash."""

import os
from contextlib import suppress
from typing import Any

from redis import AuthenticationError, Redis, RedisError, ResponseError

from hotwash.errors import HotwashError, ServiceUnavailable
from hotwash.redaction import redact
from hotwash.stream import connect, cure_for_tls

OLDEST_VERSION = (6, 2)  # The first with XAUTOCLAIM.
_TLS_FILES = ("ssl_ca_certs", "ssl_ca_path", "ssl_certfile", "ssl_keyfile")
_OR_A_PRIVATE_ONE = "or unset it to have Hotwash run a private server"
_A_CLUSTER = (
    "is part of a Redis Cluster, which Celery's queues cannot use. "
    f"Set HOTWASH_REDIS_URL to a server with `cluster-enabled no`, {_OR_A_PRIVATE_ONE}."
)


def inspect_redis(url: str) -> dict[str, Any]:
    """Return a server's `INFO`, which is empty where the server forbids that command.

    Raises `ServiceUnavailable` where it does not answer, and `HotwashError` where it cannot serve Hotwash.
    """
    where = f"Redis at {redact(url)}"
    with connect(url) as redis:
        try:
            info = _info(redis)
        except RedisError as error:
            state, cure = _diagnosis(error)
            raise ServiceUnavailable(f"{where} {state} ({str(error).rstrip('.')}). {cure}") from None
    if problem := _unfitness(info):
        raise HotwashError(f"{where} {problem}")
    return info


def redis_problem(redis: Redis) -> str | None:
    """Say why a Redis cannot serve Hotwash, and how to mend that. It names no address, so any caller may see it."""
    try:
        problem = _unfitness(_info(redis))
    except RedisError as error:
        problem = ". ".join(_diagnosis(error))
    return problem and f"Redis {problem}"


def refuse_unfit_redis(url: str) -> None:
    """Raise where a server answers but cannot serve Hotwash. One that is down passes, as it may come back."""
    with suppress(ServiceUnavailable):
        inspect_redis(url)


def require_tls_files(url: str) -> None:
    """Raise where a URL names a certificate or a key that the processes of `up` could not read."""
    options = connect(url).get_connection_kwargs()
    for name in _TLS_FILES:
        if (path := options.get(name)) and not (path.startswith("/") and os.access(path, os.R_OK)):
            raise HotwashError(
                f"`{name}` in HOTWASH_REDIS_URL must be the absolute path of a readable file, but is {path}."
            )


def _info(redis: Redis) -> dict[str, Any]:
    try:
        redis.ping()
    except ResponseError as error:
        if "cluster mode" in str(error):  # It refused to select a database, as it has none but 0.
            return {"cluster_enabled": 1}
        raise
    with suppress(ResponseError):
        return redis.info()
    return {}


def _diagnosis(error: RedisError) -> tuple[str, str]:
    """Return the state that an error shows a server to be in, and the cure."""
    if cure := cure_for_tls(error):
        return "was not sent the password", cure
    if isinstance(error, AuthenticationError):
        return "refuses the password", "Check HOTWASH_REDIS_URL."
    if "DB index" in str(error):
        return "has no database of that number", "Give a lower number in HOTWASH_REDIS_URL."
    if isinstance(error, ResponseError):
        return "refuses commands", "Read its log, and check HOTWASH_REDIS_URL."
    return "is not answering", f"Start it, check HOTWASH_REDIS_URL, {_OR_A_PRIVATE_ONE}."


def _unfitness(info: dict[str, Any]) -> str | None:
    if info.get("cluster_enabled"):
        return _A_CLUSTER
    if "sentinel_masters" in info:
        return "is a Sentinel, which holds no data. Set HOTWASH_REDIS_URL to the primary."
    if info.get("role") == "slave":
        return "is a replica. Set HOTWASH_REDIS_URL to the primary."
    version = str(info.get("redis_version", ""))
    if version and tuple(map(int, version.split(".")[:2])) < OLDEST_VERSION:
        return f"is version {version}. Hotwash needs 6.2 or newer."
    return None
