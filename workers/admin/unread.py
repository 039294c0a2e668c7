"""Count one namespace's entries on the stream, which all namespaces share."""

import json
import threading
from collections import Counter, deque
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from redis import Redis

from hotwash.fields import Owner, fold
from hotwash.messages import DEFAULT_NAME
from hotwash.stream import FIELD, STREAM

ENTRIES_PER_READ = 100
# One call reads no more than this, so that it answers soon. The next call goes on from there.
ENTRIES_PER_CALL, _BYTES_PER_CALL = 20_000, 64 * 1024 * 1024
_OWNER = TypeAdapter(Owner)

_EntryId = tuple[int, ...]


class UnreadCount(NamedTuple):
    """How many entries intake has yet to store."""

    in_all: int
    own: int
    """Those of one namespace. An entry whose namespace is not known yet counts too, so that no wait ends early."""


def count_unread(redis: Redis, namespace: str) -> UnreadCount:
    """Count the stream's entries, and those of them that may be this namespace's."""
    return _tally_of(redis).count(namespace)


def _namespace_of(fields: dict[bytes, bytes]) -> str | None:
    """Return the namespace that an entry is for, or None where only intake can tell."""
    try:
        message = json.loads(fields[FIELD.encode()])
        named = {_OWNER.validate_python(value) for name, value in message.items() if fold(name) == "namespace"}
    except (KeyError, ValueError, AttributeError, RecursionError):
        return None
    return None if len(named) > 1 else next(iter(named), DEFAULT_NAME)


def _as_numbers(entry_id: bytes) -> _EntryId:
    return tuple(map(int, entry_id.split(b"-")))


class _Tally:
    """The namespace of each entry on the stream. `status --wait` asks many times, so each entry is read only once."""

    def __init__(self, redis: Redis) -> None:
        self._redis, self._lock = redis, threading.Lock()
        self._entries: deque[tuple[_EntryId, str | None]] = deque()
        self._counts = Counter[str | None]()

    def count(self, namespace: str) -> UnreadCount:
        with self._lock:
            pipeline = self._redis.pipeline()
            pipeline.xlen(STREAM)
            pipeline.xrange(STREAM, count=1)
            length, first = pipeline.execute()
            self._drop_entries_before(_as_numbers(first[0][0]) if first else None)
            has_read_all = not length or self._read_on()
            unknown = 0 if has_read_all else max(length - len(self._entries), 1)
            own = self._counts[namespace] + self._counts[None] + unknown
        return UnreadCount(in_all=max(length, own), own=own)

    def _drop_entries_before(self, first: _EntryId | None) -> None:
        """Drop what intake has stored, and start again if the stream now begins with an entry that was never read."""
        while self._entries and self._entries[0][0] != first:
            self._counts[self._entries.popleft()[1]] -= 1
        self._counts = +self._counts

    def _read_on(self) -> bool:
        """Read the entries that have come since the last call, and return whether that was all of them."""
        entries_read = bytes_read = 0
        while entries_read < ENTRIES_PER_CALL and bytes_read < _BYTES_PER_CALL:
            after = "({}-{}".format(*self._entries[-1][0]) if self._entries else "-"
            page: Any = self._redis.xrange(STREAM, after, count=ENTRIES_PER_READ)
            for entry_id, fields in page:
                namespace = _namespace_of(fields)
                self._entries.append((_as_numbers(entry_id), namespace))
                self._counts[namespace] += 1
                bytes_read += sum(map(len, fields.values()))
            if len(page) < ENTRIES_PER_READ:
                return True
            entries_read += len(page)
        return False


_tally_of = lru_cache(maxsize=4)(_Tally)
