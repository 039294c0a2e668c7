"""Tell dispatch to look now. It polls too, so a lost signal costs only time."""

from contextlib import suppress

from redis import Redis, RedisError

_WAKE = "hotwash:wake"
_LOST_LEASES = "hotwash:lost-leases"
_MAX_LOST_LEASES = 1000


def _push(redis: Redis, key: str, value: str, *, keep: int) -> None:
    pipeline = redis.pipeline(transaction=False)
    pipeline.lpush(key, value)
    pipeline.ltrim(key, 0, keep - 1)
    with suppress(RedisError):
        pipeline.execute()


def wake_dispatch(redis: Redis) -> None:
    """Signal that there may be jobs to send. An error of Redis is ignored."""
    _push(redis, _WAKE, "", keep=1)


def report_lost_lease(redis: Redis, lease: str) -> None:
    """Tell dispatch that the process which held `lease` has died, so its jobs need not wait for it to expire."""
    _push(redis, _LOST_LEASES, lease, keep=_MAX_LOST_LEASES)


def wait_for_wake(redis: Redis, *, seconds: float) -> str | None:
    """Wait up to `seconds` for a signal, and return a lease if one was reported lost."""
    popped = redis.blpop([_LOST_LEASES, _WAKE], timeout=seconds)
    return popped[1].decode(errors="replace") or None if popped and isinstance(popped[1], bytes) else None
