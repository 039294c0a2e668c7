"""Store messages under their unique keys, each with its first job, and read them back."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import Connection, select

from hotwash.envelope import Envelope
from hotwash.messages import MESSAGE_TYPES, PAST_SESSION, Message
from workers.delivery.job_args import MessageArgs
from workers.delivery.jobs import NewJob, enqueue
from workers.delivery.kinds import FIRST_JOB_OF
from workers.delivery.tables import MessageState, conflicts, messages
from workers.store import clock
from workers.store.fences import IMPORT, add_note, fenced
from workers.store.sql import add_to_counter, ensure_namespaces, upsert

DUPLICATES = "duplicates"
ENVELOPES = TypeAdapter(list[Envelope])
_MAX_LIGHT_LENGTH = 2000
_LIGHT = MessageArgs(light=True)
M = TypeVar("M", bound=Message)


@dataclass(frozen=True)
class Stored(Generic[M]):
    """A message as it is read back from the store."""

    id: int
    key: str
    content_hash: str
    at: datetime
    type: str
    message: M


def store_messages(connection: Connection, envelopes: Sequence[Envelope]) -> int:
    """Store the new messages, each with its first job, and return how many there were. Repeats are counted."""
    if not envelopes:
        return 0
    now = clock.now()
    ensure_namespaces(connection, (envelope.namespace for envelope in envelopes))
    first_by_key: dict[str, Envelope] = {}
    for envelope in envelopes:
        first_by_key.setdefault(envelope.key, envelope)
    inserted = connection.execute(
        upsert(connection, messages)
        .on_conflict_do_nothing(index_elements=["key"])
        .returning(messages.c.id, messages.c.key),
        [_row(envelope, now) for envelope in first_by_key.values()],
    )
    new = {message_id: first_by_key[key] for message_id, key in sorted(map(tuple, inserted))}
    for type_name in {envelope.type for envelope in new.values()}:
        of_type = [
            NewJob(it.namespace, message_id, it.subject, _LIGHT if _is_light(it) else None)
            for message_id, it in new.items()
            if it.type == type_name
        ]
        enqueue(connection, FIRST_JOB_OF[type_name], of_type)

    unclaimed = {envelope.key for envelope in new.values()}
    repeats = []
    for envelope in envelopes:
        if envelope.key in unclaimed:
            unclaimed.remove(envelope.key)
        else:
            repeats.append(envelope)
    _keep_conflicts(connection, repeats, now)
    _keep_until_imported(connection, repeats)
    count_duplicates(connection, repeats)
    return len(new)


def _is_light(envelope: Envelope) -> bool:
    """Whether this is a short routine completion. This only sizes a batch, so a look at the body's text will do."""
    body = envelope.body
    return len(body) <= _MAX_LIGHT_LENGTH and '"outcome_class":"routine"' in body and '"status":"failed"' not in body


def store_applied(connection: Connection, envelope: Envelope) -> int:
    """Store a message as done, and return its id. A record that came by another way needs one as its source."""
    row = {**_row(envelope, clock.now()), "state": MessageState.DONE}
    connection.execute(upsert(connection, messages).on_conflict_do_nothing(index_elements=["key"]), row)
    return int(connection.execute(select(messages.c.id).where(messages.c.key == envelope.key)).scalar_one())


def _row(envelope: Envelope, now: datetime) -> dict[str, object]:
    # A time in the future would outrank everything that is learned until then.
    at = min(envelope.at or now, now)
    return {**vars(envelope), "state": MessageState.PENDING, "at": at, "received_at": now}


def store_keys(connection: Connection, namespace: str, keys: Sequence[str]) -> None:
    """Store the keys of forgotten messages by themselves, so that a replay is never applied."""
    blank, now = dict.fromkeys(("content_hash", "agent", "type", "subject", "body"), ""), clock.now()
    rest = {"namespace": namespace, "state": MessageState.FORGOTTEN, "warnings": [], "at": now, "received_at": now}
    if keys:
        tombstone = upsert(connection, messages).values(**blank, **rest).on_conflict_do_nothing(index_elements=["key"])
        connection.execute(tombstone, [{"key": it} for it in keys])


def _keep_conflicts(connection: Connection, repeats: Sequence[Envelope], now: datetime) -> None:
    if not repeats:
        return
    originals = select(messages.c.key, messages.c.id, messages.c.content_hash).where(
        messages.c.key.in_({repeat.key for repeat in repeats})
    )
    by_key = {row.key: row for row in connection.execute(originals.with_for_update(read=True, key_share=True))}
    # A forgotten message has no hash. The lock waits for one that is being forgotten, which then has no row.
    others = [it for it in repeats if it.key in by_key and by_key[it.key].content_hash not in (it.content_hash, "")]
    # An import and the hook word the same turn a little differently.
    bodies = select(messages.c.key, messages.c.body).where(messages.c.key.in_({it.key for it in others}))
    imported = {row.key for row in connection.execute(bodies) if _is_imported(row.body)} if others else set()
    rows = [
        {"message_id": by_key[it.key].id, "content_hash": it.content_hash, "body": it.body, "received_at": now}
        for it in others
        if it.key not in imported and not _is_imported(it.body)
    ]
    if rows:
        connection.execute(upsert(connection, conflicts).on_conflict_do_nothing(), rows)


def _keep_until_imported(connection: Connection, repeats: Sequence[Envelope]) -> None:
    """Note the repeats that arrive during an import, as what they repeat goes again if it fails."""
    for namespace, work in fenced(connection).items() if repeats else ():
        if work == IMPORT and (its_own := [it for it in repeats if it.namespace == namespace]):
            add_note(connection, namespace, published=ENVELOPES.dump_python(its_own, mode="json"))


def _is_imported(body: str) -> bool:
    return PAST_SESSION in body and json.loads(body).get("source") == PAST_SESSION


def count_duplicates(connection: Connection, repeats: Iterable[Envelope]) -> None:
    """Add repeats to the count that `status` shows."""
    for namespace, count in sorted(Counter(repeat.namespace for repeat in repeats).items()):
        add_to_counter(connection, namespace, DUPLICATES, count)


def load_messages(connection: Connection, ids: Iterable[int]) -> list[Stored[Message]]:
    """Read messages back, in the order of their arrival."""
    rows = connection.execute(select(messages).where(messages.c.id.in_(list(ids))).order_by(messages.c.id))
    return [
        Stored(
            row.id, row.key, row.content_hash, row.at, row.type, MESSAGE_TYPES[row.type].model_validate_json(row.body)
        )
        for row in rows
    ]
