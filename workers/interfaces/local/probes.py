"""Probes of whether a child does its job. A live pid says too little: a worker can hang while it shuts down."""

from collections.abc import Callable, Sequence
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from redis import RedisError

from hotwash.stream import connect

Probe = Callable[[], bool]
_TIMEOUT_SECONDS = 1


def redis_answers(url: str) -> Probe:
    redis = connect(url, timeout=_TIMEOUT_SECONDS)

    def probe() -> bool:
        try:
            return bool(redis.ping())
        except RedisError:
            return False

    return probe


def queues_hold_tasks(url: str, queues: Sequence[str]) -> Probe:
    """Return a probe that is true while a task waits in one of Celery's queues."""
    redis = connect(url, timeout=_TIMEOUT_SECONDS)

    def probe() -> bool:
        try:
            return bool(redis.exists(*queues))
        except RedisError:
            return False

    return probe


def http_answers(host: str, port: int, path: str) -> Probe:
    def probe() -> bool:
        connection = HTTPConnection(host, port, timeout=_TIMEOUT_SECONDS)
        try:
            connection.request("GET", path)
            return connection.getresponse().status == 200
        except (OSError, HTTPException):
            return False
        finally:
            connection.close()

    return probe


def file_is_touched(path: Path) -> Probe:
    """Return a probe that is true once for each touch of a file."""
    path.unlink(missing_ok=True)

    def probe() -> bool:
        try:
            path.unlink()
        except FileNotFoundError:
            return False
        return True

    return probe
