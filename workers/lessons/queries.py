"""Read lessons for people and for briefings."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Row, func, select

from hotwash.errors import NotFound
from workers.delivery.tables import messages
from workers.lessons.tables import evidence, lessons
from workers.reports import Evidence, Lesson, LessonDetail

# A recurring goal can support one lesson without end.
MAX_SOURCE_GOALS = 100
MAX_EVIDENCE_SHOWN = 1000


def source_goals(connection: Connection, lesson_ids: Iterable[int]) -> dict[int, list[str]]:
    """The latest first. Goals that add no support are named only where there are no others."""
    latest = func.max(messages.c.at).desc(), func.max(messages.c.id).desc()
    place = func.row_number().over(partition_by=evidence.c.lesson_id, order_by=(evidence.c.supports.desc(), *latest))
    ranked = (
        select(evidence.c.lesson_id, messages.c.subject, evidence.c.supports, place.label("place"))
        .join_from(evidence, messages)
        .where(evidence.c.lesson_id.in_(list(lesson_ids)))
        .group_by(evidence.c.lesson_id, messages.c.subject, evidence.c.supports)
        .subquery()
    )
    goals: dict[int, list[str]] = defaultdict(list)
    supported = set()
    for row in connection.execute(select(ranked).where(ranked.c.place <= MAX_SOURCE_GOALS).order_by(ranked.c.place)):
        if row.supports:
            supported.add(row.lesson_id)
        if row.supports or row.lesson_id not in supported:
            goals[row.lesson_id].append(row.subject)
    return goals


def _as_lessons(connection: Connection, rows: Sequence[Row[Any]]) -> list[Lesson]:
    goals = source_goals(connection, (row.id for row in rows))
    return [Lesson.model_validate({**row._mapping, "id": row.name, "source_goals": goals[row.id]}) for row in rows]


def find_lesson(connection: Connection, namespace: str, name: str) -> Row[Any]:
    this = select(lessons).where(lessons.c.namespace == namespace, lessons.c.name == name.strip().lower())
    row = connection.execute(this).first()
    if row is None:
        raise NotFound(f"Namespace '{namespace}' has no lesson '{name}'. `hotwash lessons list` shows them.")
    return row


def list_lessons(
    connection: Connection,
    namespace: str,
    *,
    status: str | None = None,
    kind: str | None = None,
    agent: str | None = None,
    after: str | None = None,
    limit: int | None = None,
) -> list[Lesson]:
    """The oldest first."""
    statement = select(lessons).where(lessons.c.namespace == namespace).order_by(lessons.c.id).limit(limit)
    for column, wanted in ((lessons.c.status, status), (lessons.c.kind, kind), (lessons.c.agent, agent)):
        if wanted is not None:
            statement = statement.where(column == wanted)
    if after is not None:
        statement = statement.where(lessons.c.id > find_lesson(connection, namespace, after).id)
    return _as_lessons(connection, connection.execute(statement).all())


def show_lesson(connection: Connection, namespace: str, name: str) -> LessonDetail:
    row = find_lesson(connection, namespace, name)
    behind = (
        select(
            messages.c.subject.label("goal_id"), *messages.c["key", "agent", "at"], *evidence.c["judged_by", "supports"]
        )
        .join_from(evidence, messages)
        .where(evidence.c.lesson_id == row.id)
        .order_by(messages.c.at.desc(), messages.c.id.desc())
        .limit(MAX_EVIDENCE_SHOWN)
    )
    found = [Evidence(**it) for it in connection.execute(behind).mappings()]
    return LessonDetail(**vars(_as_lessons(connection, [row])[0]), evidence=found)


def count_by_status(connection: Connection, namespace: str) -> dict[str, int]:
    statement = (
        select(lessons.c.status, func.count()).where(lessons.c.namespace == namespace).group_by(lessons.c.status)
    )
    return {status: count for status, count in connection.execute(statement)}  # noqa: C416
