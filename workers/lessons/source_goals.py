"""The goals behind a lesson. A routine can support one without end, so only its latest evidence is read."""

from collections import defaultdict
from collections.abc import Collection
from functools import cache

from sqlalchemy import Connection, FromClause, Select, bindparam, literal, select, true

from workers.delivery.tables import messages
from workers.lessons.responses import LessonStatus
from workers.lessons.tables import evidence, group_of, lessons
from workers.store.sql import IDS, in_pages

MAX_SOURCE_GOALS = 100
_MERGED = select(lessons.c.id).where(lessons.c.yields_to.in_(IDS), lessons.c.status == LessonStatus.MERGED)


@cache
def _latest_goals(dialect: str) -> Select[int, int, str]:
    """Return the query for each lesson's latest evidence. SQLite has no LATERAL, and PostgreSQL needs it."""
    latest = (
        select(evidence.c.message_id)
        .where(evidence.c.lesson_id == lessons.c.id, evidence.c.supports == bindparam("supports"))
        .order_by(evidence.c.message_id.desc())
        .correlate(lessons)
    )
    goal: FromClause = messages
    if dialect == "sqlite":
        joined = lessons.join(messages, messages.c.id.in_(latest.limit(MAX_SOURCE_GOALS)))
    else:
        # Both limits hold the planner to the indexes, whatever its statistics say. It cannot read the first, so it
        # expects to stop early and does not sort all the evidence. The second keeps it from scanning all messages.
        ids = latest.limit(select(literal(MAX_SOURCE_GOALS)).scalar_subquery()).lateral()
        goal = select(*messages.c["id", "at", "subject"]).where(messages.c.id == ids.c.message_id).limit(1).lateral()
        joined = lessons.join(ids, true()).join(goal, true())
    found = select(lessons.c.id, group_of, goal.c.subject).select_from(joined).where(lessons.c.id.in_(IDS))
    return found.order_by(goal.c.at.desc(), goal.c.id.desc())


def source_goals(
    connection: Connection, lesson_ids: Collection[int], *, merged_ids: Collection[int] | None = None
) -> dict[int, list[str]]:
    """Return the goals behind each lesson, the latest first.

    A survivor also names the goals of the lessons that were merged into it; a caller that knows their ids can give
    them. Goals that add no support are named only where there are no others.
    """
    if merged_ids is None:
        merged_ids = connection.scalars(_MERGED, {"ids": list(lesson_ids)}).all()
    found = _goals_by_lesson(connection, [*lesson_ids, *merged_ids], supports=True)
    if any(it not in found for it in lesson_ids):
        found = _goals_by_lesson(connection, [*lesson_ids, *merged_ids], supports=False) | found
    return {it: list(found.get(it, ()))[:MAX_SOURCE_GOALS] for it in lesson_ids}


def _goals_by_lesson(connection: Connection, ids: list[int], *, supports: bool) -> dict[int, dict[str, None]]:
    goals: dict[int, dict[str, None]] = defaultdict(dict)
    for some in in_pages(ids):
        rows = connection.execute(_latest_goals(connection.dialect.name), {"ids": some, "supports": supports})
        for lesson_id, survivor_id, goal_id in rows.all():
            goals[lesson_id][goal_id] = goals[survivor_id][goal_id] = None
    return goals
