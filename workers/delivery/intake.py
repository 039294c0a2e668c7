"""Move entries from the Redis stream into SQL: validate, mask, commit, and only then acknowledge."""

import json
import logging
import os
import socket
import time
from collections.abc import Callable, Sequence
from typing import Any

from redis import ResponseError
from sqlalchemy.exc import StatementError

from hotwash.envelope import Envelope, seal_json
from hotwash.errors import InvalidMessage
from hotwash.stream import FIELD, STREAM
from workers.delivery.backend import Backend
from workers.delivery.dead_letters import Refusal, refuse, store_refusals
from workers.delivery.inbox import count_duplicates, store_messages
from workers.delivery.sentinel import clear_sentinels, split_sparked
from workers.delivery.wake import wake_dispatch
from workers.errors import describe_error
from workers.logs import logging_about
from workers.store.engine import is_outage

GROUP = "hotwash"
BATCH_SIZE = 200
_BLOCK_MS = 1000
# Claiming from an intake that is only slow is harmless, as the unique key drops the second insert.
_CLAIM_AFTER_MS = 5000
_CLAIM_EVERY_SECONDS = 2
_FORGET_CONSUMER_AFTER_MS = 3_600_000

Entry = tuple[bytes, dict[bytes, bytes]]
_log = logging.getLogger(__name__)


class Intake:
    """One consumer of the stream. Several may run at once, and each takes over what a dead one left."""

    def __init__(self, backend: Backend, *, on_progress: Callable[[], None] = lambda: None) -> None:
        self._on_progress = on_progress
        self._redis = backend.redis
        self._store = backend.store
        self._consumer = f"{socket.gethostname()}-{os.getpid()}"
        self._next_claim = 0.0
        self._sentinels_cleared_at_connection = 0
        self._held: list[Entry] = []

    def step(self) -> None:
        """Take in one batch, or wait a moment for one. After an error, the next call goes on with the same batch."""
        self._held = self._held or self._read()
        if not self._held:
            return
        self._take_in(self._held)
        ids = [entry_id for entry_id, _ in self._held]
        self._held = []
        # In one transaction, so that the stream's length is exactly what has not been stored.
        pipeline = self._redis.pipeline()
        pipeline.xack(STREAM, GROUP, *ids)
        pipeline.xdel(STREAM, *ids)
        pipeline.execute()
        wake_dispatch(self._redis)

    def _read(self) -> list[Entry]:
        try:
            if claimed := self._claim_abandoned():
                return claimed
            reply: Any = self._redis.xreadgroup(GROUP, self._consumer, {STREAM: ">"}, BATCH_SIZE, _BLOCK_MS)
        except ResponseError as error:
            if not str(error).startswith(("NOGROUP", "UNBLOCKED")):
                raise
            self._create_group()
            return []
        return list(reply[0][1]) if reply else []

    def _create_group(self) -> None:
        try:
            # From the start: agents may have published before any intake ran.
            self._redis.xgroup_create(STREAM, GROUP, id="0", mkstream=True)
        except ResponseError as error:
            if not str(error).startswith("BUSYGROUP"):
                raise

    def _claim_abandoned(self) -> list[Entry]:
        if time.monotonic() < self._next_claim:
            return []
        claimed = self._redis.xautoclaim(STREAM, GROUP, self._consumer, _CLAIM_AFTER_MS, count=BATCH_SIZE)[1]
        if entries := [entry for entry in claimed if entry[1]]:  # Redis 6.2 lists deleted entries too.
            return entries
        self._next_claim = time.monotonic() + _CLAIM_EVERY_SECONDS
        for consumer in self._redis.xinfo_consumers(STREAM, GROUP):
            if consumer["pending"] == 0 and consumer["idle"] > _FORGET_CONSUMER_AFTER_MS:
                self._redis.xgroup_delconsumer(STREAM, GROUP, consumer["name"])
        return []

    def _take_in(self, entries: Sequence[Entry]) -> None:
        """Store entries as messages or dead letters. Where the database refuses a batch, each entry is tried alone."""
        opened = []
        for entry in entries:
            self._store.let_writers_finish()
            opened.append(open_entry(entry))
            self._on_progress()  # A batch of large messages takes a while to mask.
        try:
            self._commit(opened)
        except StatementError as error:
            if is_outage(error):
                raise
            if len(entries) > 1:
                for entry in entries:
                    self._take_in([entry])
                return
            entry_id, fields = entries[0]
            self._commit([refuse(entry_id, _raw(fields), reason=f"the database refused it: {describe_error(error)}")])

    def _commit(self, opened: Sequence[Envelope | Refusal]) -> None:
        self._clear_sentinels_if_reconnected()
        sparked, others = split_sparked(self._redis, [item for item in opened if isinstance(item, Envelope)])
        refusals = [item for item in opened if isinstance(item, Refusal)]
        with self._store.write() as connection:
            store_messages(connection, others)
            count_duplicates(connection, sparked)
            store_refusals(connection, refusals)
        for refusal in refusals:
            with logging_about(namespace=refusal.namespace, goal_ids=[refusal.subject] if refusal.subject else []):
                _log.warning("A stream entry became a dead letter: %s", refusal.reason)

    def _clear_sentinels_if_reconnected(self) -> None:
        """Drop all sentinels after a new connection to the database.

        It may have been restored, and then the sentinels would drop messages that it no longer has.
        """
        with self._store.read():  # Checking out a connection finds one that has broken.
            opened = self._store.connections_opened
        if opened != self._sentinels_cleared_at_connection:
            clear_sentinels(self._redis)
            self._sentinels_cleared_at_connection = opened


def _raw(fields: dict[bytes, bytes]) -> bytes:
    if FIELD.encode() in fields:
        return fields[FIELD.encode()]
    return json.dumps(
        {name.decode(errors="replace"): it.decode(errors="replace") for name, it in fields.items()}
    ).encode()


def open_entry(entry: Entry) -> Envelope | Refusal:
    """Validate and mask a stream entry, or return the refusal that says why it cannot be accepted."""
    entry_id, fields = entry
    raw = _raw(fields)
    if FIELD.encode() not in fields:
        return refuse(
            entry_id, raw, reason=f"the entry has no '{FIELD}' field; use XADD {STREAM} * {FIELD} '<message>'"
        )
    try:
        return seal_json(raw)
    except InvalidMessage as error:
        return refuse(entry_id, raw, reason=str(error))
    except Exception as error:  # Even a fault of ours must not let one entry block the stream.
        _log.exception("Reading stream entry %s failed", entry_id.decode())
        return refuse(entry_id, raw, reason=f"reading it failed: {describe_error(error)}")
