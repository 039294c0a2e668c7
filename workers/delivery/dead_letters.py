"""What could not be accepted or applied, kept with the reason until an operator retries or discards it."""

import hashlib
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import Connection, Select, delete, func, insert, select, update

from hotwash.envelope import KEY_FIELDS, seal_json
from hotwash.errors import InvalidMessage, NotFound
from hotwash.fields import Name, fold
from hotwash.json_input import parse_json, plain_json, storable
from hotwash.messages import DEFAULT_NAME
from hotwash.redaction import redact, redact_json
from workers.delivery.inbox import store_messages
from workers.delivery.responses import DeadLetter, RetriedLetter
from workers.delivery.rows import DeadLetterRow, FailedJobRow
from workers.delivery.tables import JobState, MessageState, dead_letters, jobs, messages
from workers.store import clock
from workers.store.rows import first_of
from workers.store.sql import DatabaseClock, upsert

# Masking takes time, and Redis allows entries of 512 MB.
MAX_KEPT_BYTES = 2 * 1024 * 1024
EXCERPT_LENGTH = 200
_SUBJECT_FIELDS = ("goal_id", "hypothesis_id", "aspiration_id", "session_id", "routine_id", "metric")
_NEVER_MASKED = {fold(name) for name in (*KEY_FIELDS, *_SUBJECT_FIELDS)}
_NAME = TypeAdapter(Name)


@dataclass(frozen=True)
class Refusal:
    """A stream entry that intake cannot accept, masked and ready to store."""

    entry_digest: str
    namespace: str
    subject: str | None
    reason: str
    body: str
    body_is_whole: bool


def refuse(entry_id: bytes, raw: bytes, *, reason: str) -> Refusal:
    """Turn a stream entry into a refusal: masked, cut to size, and under its namespace if that can be read."""
    kept = raw[:MAX_KEPT_BYTES]
    fields: dict[str, Any] = {}
    try:
        parsed = parse_json(kept)
        fields = parsed if isinstance(parsed, dict) else {}
        body = _masked(plain_json(parsed))
    except InvalidMessage:
        # Without its NULs, text in UTF-16 can be masked too.
        body = redact(storable(kept.replace(b"\0", b"").decode(errors="backslashreplace")))
    # Otherwise a token for `default` could read it.
    fields = fields or {name: named_in(body, name) for name in ("namespace", "goal_id")}
    is_whole = len(kept) == len(raw)
    return Refusal(
        # A redelivered entry must not leave a second letter.
        entry_digest=hashlib.sha256(entry_id + kept).hexdigest(),
        namespace=_first_name(fields, ["namespace"]) or DEFAULT_NAME,
        subject=_first_name(fields, _SUBJECT_FIELDS),
        reason=storable(reason) + ("" if is_whole else " (only its first 2 MiB are kept)"),
        body=body,
        body_is_whole=is_whole,
    )


def named_in(body: str, field: str) -> str | None:
    """Find a field's value in text that is meant to be JSON, but may not parse."""
    found = re.search(rf'(?i)"{field}"\s{{0,20}}:\s{{0,20}}(?:"([^"\\]{{1,255}})"|(\d{{1,255}}))', body)
    return found[1] or found[2] if found else None


def _masked(parsed: Any) -> str:
    if not isinstance(parsed, dict):
        return json.dumps(redact_json(parsed), ensure_ascii=False)
    keys = {name: value for name, value in parsed.items() if fold(name) in _NEVER_MASKED and isinstance(value, str)}
    return json.dumps(redact_json(parsed) | keys, ensure_ascii=False)


def _first_name(fields: dict[str, Any], names: Sequence[str]) -> str | None:
    folded = {fold(name): value for name, value in fields.items()}
    for name in names:
        with suppress(ValidationError):
            return _NAME.validate_python(folded.get(fold(name)))
    return None


def store_refusals(connection: Connection, refusals: Sequence[Refusal]) -> None:
    """Store refusals as dead letters, once for each stream entry."""
    if rows := [{**vars(refusal), "at": clock.now()} for refusal in refusals]:
        connection.execute(upsert(connection, dead_letters).on_conflict_do_nothing(), rows)


def bury_job(connection: Connection, job: FailedJobRow, *, reason: str) -> None:
    """Mark a job and its message as dead, and leave a dead letter with the reason."""
    connection.execute(update(jobs).where(jobs.c.id == job.id).values(state=JobState.DEAD))
    connection.execute(update(messages).where(messages.c.id == job.message_id).values(state=MessageState.DEAD))
    letter = {"namespace": job.namespace, "subject": job.label, "reason": reason, "job_id": job.id}
    connection.execute(insert(dead_letters).values(**letter, at=clock.now(), body_is_whole=True))


def _letters(namespace: str, *, whole: bool) -> Select[Any]:
    body = func.coalesce(dead_letters.c.body, messages.c.body, "")
    return (
        select(
            *dead_letters.c["id", "reason", "subject", "at"],
            jobs.c.task,
            (body if whole else func.substr(body, 1, EXCERPT_LENGTH)).label("body"),
        )
        .select_from(dead_letters.outerjoin(jobs).outerjoin(messages))
        .where(dead_letters.c.namespace == namespace)
        .order_by(dead_letters.c.id)
    )


def list_letters(
    connection: Connection, namespace: str, *, subject: str | None = None, after: int = 0, limit: int | None = None
) -> list[DeadLetter]:
    """Return a namespace's dead letters, the oldest first, with only the start of each body."""
    statement = _letters(namespace, whole=False).where(dead_letters.c.id > after).limit(limit)
    if subject is not None:
        statement = statement.where(dead_letters.c.subject == subject)
    return [DeadLetter(**row) for row in connection.execute(statement).mappings()]


def show_letter(connection: Connection, namespace: str, letter_id: int) -> DeadLetter:
    """Return a dead letter with all of its body, or raise `NotFound`."""
    row = connection.execute(_letters(namespace, whole=True).where(dead_letters.c.id == letter_id)).mappings().first()
    if row is None:
        raise _no_such_letter(namespace, letter_id)
    return DeadLetter(**row)


def _no_such_letter(namespace: str, letter_id: int) -> NotFound:
    return NotFound(f"Namespace '{namespace}' has no dead letter {letter_id}. `hotwash dead list` shows them.")


def _locked_letter(connection: Connection, namespace: str, letter_id: int) -> DeadLetterRow:
    this = select(dead_letters).where(dead_letters.c.namespace == namespace, dead_letters.c.id == letter_id)
    letter = first_of(DeadLetterRow, connection.execute(this.with_for_update()))
    if letter is None:
        raise _no_such_letter(namespace, letter_id)
    return letter


def retry_letter(connection: Connection, namespace: str, letter_id: int) -> RetriedLetter:
    """Try a dead letter again, and remove it unless it is still refused.

    A job gets fresh attempts. A refused entry is read again, which helps after an upgrade.
    """
    letter = _locked_letter(connection, namespace, letter_id)
    if letter.job_id is not None:
        fresh = {"state": JobState.WAITING, "attempts": 0, "due_at": DatabaseClock()}
        message_id = connection.scalar(
            update(jobs).where(jobs.c.id == letter.job_id).values(fresh).returning(jobs.c.message_id)
        )
        connection.execute(update(messages).where(messages.c.id == message_id).values(state=MessageState.PENDING))
    else:
        try:
            if letter.body is None or not letter.body_is_whole:
                raise InvalidMessage
            store_messages(connection, [seal_json(letter.body)])
        except InvalidMessage:
            return RetriedLetter(id=letter_id, reason=letter.reason, retried=False)
    connection.execute(delete(dead_letters).where(dead_letters.c.id == letter_id))
    return RetriedLetter(id=letter_id, reason=letter.reason, retried=True)


def discard_letter(connection: Connection, namespace: str, letter_id: int) -> DeadLetter:
    """Delete a dead letter, and return it.

    A stored message stays dead, so publishing it again still counts as a repeat.
    """
    _locked_letter(connection, namespace, letter_id)
    letter = show_letter(connection, namespace, letter_id)
    connection.execute(delete(dead_letters).where(dead_letters.c.id == letter_id))
    return letter
