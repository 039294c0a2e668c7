"""What each briefing told, and so what a session already knows."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, insert, select, update

from workers.lessons.tables import briefed, briefings, evidence, lessons
from workers.store import clock
from workers.store.sql import IDS

CHECK = "check"
"""The arm of a receipt for a warning. No goal names one."""

_LATER_LESSONS_READ = 200
_TOLD = (
    select(briefed.c.lesson_id)
    .join_from(briefed, briefings)
    .where(briefings.c.session == bindparam("session"), briefings.c.namespace + "" == bindparam("namespace"))
)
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


class Receipt(NamedTuple):
    """One briefing, as it is stored."""

    id: str
    namespace: str
    agent: str
    session: str | None
    query: str
    arm: str
    length: int = 0
    """Of the text that was told, in characters."""


def told_to(connection: Connection, namespace: str, session: str) -> set[int]:
    """Return the ids of the lessons that a session has been told since it last lost its context."""
    return set(connection.scalars(_TOLD, {"session": session, "namespace": namespace}))


def taught_by(connection: Connection, session: str) -> set[int]:
    """Return the ids of the lessons that a session has given evidence for."""
    return set(connection.scalars(_TAUGHT, {"session": session}))


def answered_elsewhere(connection: Connection, lesson_ids: Collection[int]) -> set[int]:
    """Return those of these lessons whose very task another project has since learned something about."""
    return set(connection.scalars(_ANSWERED_ELSEWHERE, {"ids": list(lesson_ids)})) if lesson_ids else set()


def keep_receipt(
    connection: Connection, receipt: Receipt, lesson_ids: Sequence[int], *, is_new_context: bool = False
) -> None:
    """Store a briefing with its lessons. In a new context, the session's earlier briefings no longer count as told."""
    if is_new_context and receipt.session:
        earlier = update(briefings).filter_by(session=receipt.session, namespace=receipt.namespace)
        connection.execute(earlier.values(session=None))
    connection.execute(insert(briefings), {**receipt._asdict(), "at": clock.now()})
    if shown := [{"briefing_id": receipt.id, "lesson_id": it, "rank": rank} for rank, it in enumerate(lesson_ids, 1)]:
        connection.execute(insert(briefed), shown)
