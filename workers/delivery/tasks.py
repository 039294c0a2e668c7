"""Send notices."""

import hashlib
from datetime import timedelta
from typing import Any

from redis import RedisError

from workers.deeds import Deed
from workers.delivery.jobs import enqueue_once
from workers.delivery.kinds import PUSH_NOTICES, STREAM_NOTICES, JobKind
from workers.delivery.notices import list_notices
from workers.delivery.responses import Notice
from workers.delivery.runner import Batch, Deferred, Effects, handles
from workers.store import clock
from workers.store.sql import read_counter, set_counter
from workers.store.transactions import Change

NOTICE_STREAM = "hotwash:notices:{namespace}"
MAX_STREAM_LENGTH = 10_000
_NOTICES_PER_JOB = 200
_STREAMED = "notices:stream"
# A URL that was just added gets only what is recent, and not all of history.
_NEW_URL_LOOKS_BACK = timedelta(hours=1)


def _unsent(batch: Batch, cursor: str) -> tuple[int, list[Notice]]:
    with batch.backend.store.read() as connection:
        last = read_counter(connection, batch.namespace, cursor)
        return last, list_notices(connection, batch.namespace, after=last, limit=_NOTICES_PER_JOB)


def _queue(change: Change, kind: JobKind[Any]) -> None:
    enqueue_once(change.connection, kind, namespace=change.namespace, label="notices")


@handles(STREAM_NOTICES)
def stream_notices(batch: Batch) -> Effects:
    """Add a namespace's unsent notices to its Redis stream, and queue their push to any URLs."""
    _, unsent = _unsent(batch, _STREAMED)
    pipeline = batch.backend.redis.pipeline(transaction=False)
    for notice in unsent:
        stream = NOTICE_STREAM.format(namespace=batch.namespace)
        pipeline.xadd(stream, {"json": notice.model_dump_json()}, maxlen=MAX_STREAM_LENGTH)
    try:
        pipeline.execute()
    except RedisError:
        raise Deferred("Redis, to send notices", seconds=2) from None

    def effects(change: Change) -> None:
        change.count(Deed.NOTICE_STREAMED, len(unsent))
        if unsent:
            set_counter(change.connection, batch.namespace, _STREAMED, unsent[-1].id)
        if len(unsent) == _NOTICES_PER_JOB:
            _queue(change, STREAM_NOTICES)
        if batch.backend.settings.notify_urls:
            _queue(change, PUSH_NOTICES)

    return effects


@handles(PUSH_NOTICES)
def push_notices(batch: Batch) -> Effects:
    """Send a namespace's unsent notices to each of `HOTWASH_NOTIFY_URLS`.

    Each URL has a cursor of its own, so one that is down makes no other hear things twice.
    """
    outcomes = [_push(batch, url) for url in batch.backend.settings.notify_urls]
    if None in outcomes:
        raise Deferred(f"number {outcomes.index(None) + 1} of HOTWASH_NOTIFY_URLS, which is down or wrong", seconds=30)

    def effects(change: Change) -> None:
        change.count(Deed.NOTICE_PUSHED, max(filter(None, outcomes), default=0))
        if _NOTICES_PER_JOB in outcomes:
            _queue(change, PUSH_NOTICES)

    return effects


def _push(batch: Batch, url: str) -> int | None:
    """Send one URL its unsent notices, and return how many it got through, or None if the URL failed."""
    from apprise import Apprise, NotifyFormat

    cursor = f"notices:{hashlib.sha256(url.encode()).hexdigest()[:16]}"
    last, unsent = _unsent(batch, cursor)
    since = clock.now() - _NEW_URL_LOOKS_BACK
    target = Apprise(url)
    for notice in unsent:
        title = f"Hotwash: {notice.kind} {notice.subject_id}"
        is_due = last > 0 or notice.at >= since
        if is_due and not target.notify(body=notice.text, title=title, body_format=NotifyFormat.TEXT):
            return None
        if is_due or notice is unsent[-1]:
            with batch.backend.store.write() as connection:
                set_counter(connection, batch.namespace, cursor, notice.id)
    return len(unsent)
