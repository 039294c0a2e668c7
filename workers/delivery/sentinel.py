"""The spark sentinel: a key that lets intake drop a repeat without an insert.

It is set only after the spark's commit, since one set earlier would hide the retry of work that was lost.
It fails open: the unique key in SQL stands behind it.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from redis import Redis, RedisError

from hotwash.envelope import Envelope

PREFIX = "hotwash:spark:"
LIFETIME_SECONDS = 3600


def set_sentinels(redis: Redis, content_hash_by_key: Mapping[str, str]) -> None:
    """Note in Redis, for an hour, that these messages have sparked."""
    pipeline = redis.pipeline(transaction=False)
    for key, content_hash in content_hash_by_key.items():
        pipeline.set(PREFIX + key, content_hash, ex=LIFETIME_SECONDS)
    with suppress(RedisError):
        pipeline.execute()


def split_sparked(redis: Redis, envelopes: Sequence[Envelope]) -> tuple[list[Envelope], list[Envelope]]:
    """Return the exact repeats of messages that have sparked, and then the other messages."""
    sparked: list[Envelope] = []
    others: list[Envelope] = []
    try:
        held = redis.mget([PREFIX + envelope.key for envelope in envelopes]) if envelopes else []
    except RedisError:
        return [], list(envelopes)
    for envelope, content_hash in zip(envelopes, held, strict=True):
        (sparked if content_hash == envelope.content_hash.encode() else others).append(envelope)
    return sparked, others


def clear_sentinels(redis: Redis) -> None:
    """Delete the sentinels of all namespaces."""
    cursor = None
    while cursor != 0:
        cursor, keys = redis.scan(cursor or 0, match=f"{PREFIX}*", count=5000)
        if keys:
            redis.unlink(*keys)
