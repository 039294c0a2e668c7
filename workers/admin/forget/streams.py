"""The copies in Redis: entries that intake has yet to read, and notices that went out."""

import json
import re
from collections.abc import Iterator
from typing import Any

from redis import Redis
from sqlalchemy import select

from hotwash.envelope import Envelope
from hotwash.messages import DEFAULT_NAME
from hotwash.stream import STREAM
from workers.admin.forget.scope import Scope
from workers.delivery.backend import Backend
from workers.delivery.intake import Entry, open_entry
from workers.delivery.tables import notices
from workers.delivery.tasks import NOTICE_STREAM
from workers.store.sql import in_pages

_ENTRIES_PER_READ = 500


def _entries(redis: Redis, stream: str) -> Iterator[Entry]:
    page: Any = redis.xrange(stream, count=_ENTRIES_PER_READ)
    while page:
        yield from page
        page = redis.xrange(stream, b"(" + page[-1][0], count=_ENTRIES_PER_READ)


def unread_entries(redis: Redis, scope: Scope) -> dict[bytes, Envelope | None]:
    """Return the unread entries that are in scope, by id. None stands for one that intake would refuse."""
    # Opening an entry is slow. One in scope holds these letters, unless it leaves the name out or is in UTF-16.
    clues = [
        max(re.findall("[A-Za-z0-9]*", it), key=len).encode()
        for it in (scope.namespace, scope.goal_id, scope.agent)
        if it and it != DEFAULT_NAME
    ]
    found: dict[bytes, Envelope | None] = {}
    for entry in _entries(redis, STREAM):
        raw = b"".join(entry[1].values())
        if b"\0" in raw or all(clue in raw for clue in clues):
            opened = open_entry(entry)
            if isinstance(opened, Envelope):
                if scope.covers(opened):
                    found[entry[0]] = opened
            elif opened.namespace == scope.namespace and scope.covers_refused(opened.subject, opened.body):
                found[entry[0]] = None
    return found


def delete_entries(redis: Redis, stream: str, entry_ids: list[bytes]) -> None:
    """Delete entries from a stream."""
    for page in in_pages(entry_ids):
        redis.xdel(stream, *page)


def purge_notices(backend: Backend, namespace: str) -> None:
    """Delete from the stream the notices that the store no longer has.

    The stream is read first, as a notice is stored before it is sent.
    """
    stream = NOTICE_STREAM.format(namespace=namespace)
    sent = {entry_id: json.loads(fields[b"json"])["id"] for entry_id, fields in _entries(backend.redis, stream)}
    with backend.store.read() as connection:
        kept = set(connection.scalars(select(notices.c.id).filter_by(namespace=namespace)))
    delete_entries(backend.redis, stream, [entry_id for entry_id, notice in sent.items() if notice not in kept])
