"""What each briefing told, and so what a session already knows."""

import secrets
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Connection, bindparam, select, update

from workers.lessons.tables import briefed, briefings, evidence, fix_offers, lessons
from workers.store import clock
from workers.store.sql import IDS, in_pages, read_revisions, upsert_built_once

CHECK = "check"
"""The arm of a receipt for a warning. No goal names one."""

_LATER_LESSONS_READ = 200
_TOLD = (
    select(briefed.c.lesson_id)
    .join_from(briefed, briefings)
    .where(briefings.c.session == bindparam("session"), briefings.c.namespace + "" == bindparam("namespace"))
)
_WARNED = _TOLD.where(briefings.c.arm == CHECK)
_EXISTING = select(lessons.c.id).where(lessons.c.id.in_(IDS))
_STORED = ("id", "at", "namespace", "agent", "session", "query", "arm", "length")
_INSERTS = {
    table: upsert_built_once(table, lambda insert: insert.on_conflict_do_nothing())
    for table in (briefings, briefed, fix_offers)
}
# Another namespace's lessons may be among these. They are in no index of this one.
_TAUGHT = select(evidence.c.lesson_id).where(evidence.c.session == bindparam("session"))
_later = lessons.alias("later")
_ANSWERED_ELSEWHERE = select(lessons.c.id).where(
    lessons.c.id.in_(IDS),
    select(_later.c.id)
    .where(_later.c.id.between(lessons.c.id, lessons.c.id + _LATER_LESSONS_READ), _later.c.project != lessons.c.project)
    .where(_later.c.namespace + "" == lessons.c.namespace, _later.c.when_to_use == lessons.c.when_to_use)
    .exists(),
)


def new_briefing_id() -> str:
    """Return an id that starts with the time, so that a goal which names it can tell that its receipt is on its way."""
    return f"{int(time.time()):08x}{secrets.token_hex(12)}"


@dataclass(frozen=True, kw_only=True)
class Receipt:
    """One briefing or warning, and the lessons that it told."""

    id: str = field(default_factory=new_briefing_id)
    at: datetime = field(default_factory=lambda: clock.now())
    namespace: str
    revision: int
    """Of the namespace, when it was given. It shows whether a forget has come since."""
    agent: str
    session: str | None
    query: str = ""
    arm: str = CHECK
    length: int = 0
    """Of the text that was told, in characters."""
    lesson_ids: Sequence[int]
    is_new_context: bool = False
    """The session has lost its context, so its earlier briefings no longer count as told."""


@dataclass(frozen=True, kw_only=True)
class FixOffer:
    """A fix that was offered. The session's next completion says whether it was followed."""

    at: datetime = field(default_factory=lambda: clock.now())
    namespace: str
    revision: int
    lesson_id: int
    agent: str
    project: str | None
    session: str | None
    moment: Literal["error", "before"]
    length: int


def told_to(connection: Connection, namespace: str, session: str, *, warnings_only: bool = False) -> set[int]:
    """Return the ids of the lessons that a session's stored receipts have told it since it last lost its context."""
    return set(connection.scalars(_WARNED if warnings_only else _TOLD, {"session": session, "namespace": namespace}))


def taught_by(connection: Connection, session: str) -> set[int]:
    """Return the ids of the lessons that a session has given evidence for."""
    return set(connection.scalars(_TAUGHT, {"session": session}))


def answered_elsewhere(connection: Connection, lesson_ids: Collection[int]) -> set[int]:
    """Return those of these lessons whose very task another project has since learned something about."""
    return set(connection.scalars(_ANSWERED_ELSEWHERE, {"ids": list(lesson_ids)})) if lesson_ids else set()


def store_receipts(connection: Connection, records: Sequence[Receipt | FixOffer]) -> None:
    """Store receipts and offers in their order, without what has been forgotten since they were given."""
    receipts, offers = (
        [it for it in records if isinstance(it, Receipt)],
        [it for it in records if isinstance(it, FixOffer)],
    )
    named = {*(lesson_id for it in receipts for lesson_id in it.lesson_ids), *(it.lesson_id for it in offers)}
    kept = {it for some in in_pages(named) for it in connection.scalars(_EXISTING, {"ids": some})}
    purged_at = {name: read_revisions(connection, name).purged_at for name in {it.namespace for it in records}}
    rows: list[dict[str, Any]] = []
    for receipt in receipts:
        if receipt.is_new_context and receipt.session:
            _clear_session(connection, receipt, rows)
        # What was forgotten meanwhile may have been this agent, or these words.
        is_stale = purged_at[receipt.namespace] > receipt.revision
        blanked = {"agent": "", "query": ""} if is_stale or not kept.issuperset(receipt.lesson_ids) else {}
        rows.append({name: getattr(receipt, name) for name in _STORED} | blanked)
    shown = [
        {"briefing_id": receipt.id, "lesson_id": lesson_id, "rank": rank}
        for receipt in receipts
        for rank, lesson_id in enumerate(receipt.lesson_ids, 1)
        if lesson_id in kept
    ]
    offered = [
        {name: value for name, value in vars(it).items() if name != "revision"}
        for it in offers
        if it.lesson_id in kept and purged_at[it.namespace] <= it.revision
    ]
    for table, values in ((briefings, rows), (briefed, shown), (fix_offers, offered)):
        if values:  # One that is read back after a crash may be there already.
            connection.execute(_INSERTS[table](connection), values)


def _clear_session(connection: Connection, receipt: Receipt, unstored: list[dict[str, Any]]) -> None:
    earlier = update(briefings).filter_by(session=receipt.session, namespace=receipt.namespace)
    connection.execute(earlier.values(session=None))
    for row in unstored:
        if (row["session"], row["namespace"]) == (receipt.session, receipt.namespace):
            row["session"] = None
