"""Read lessons for people and for briefings."""

from collections.abc import Sequence

from sqlalchemy import BindParameter, ColumnElement, Connection, bindparam, func, select

from hotwash.errors import NotFound
from workers.delivery.tables import messages
from workers.lessons.citations import flags_on
from workers.lessons.commands.preview import preview
from workers.lessons.responses import Evidence, FixRecord, Lesson, LessonDetail, LessonStatus, StatusChange
from workers.lessons.rows import LessonRow
from workers.lessons.source_goals import source_goals
from workers.lessons.tables import evidence, fixes, group_of, lesson_changes, lessons
from workers.store.rows import all_of, first_of

MAX_EVIDENCE_SHOWN = 1000


def as_lessons(connection: Connection, rows: Sequence[LessonRow]) -> list[Lesson]:
    """Turn rows into responses, with their source goals, their flags and the names of the lessons they yield to."""
    ids = [row.id for row in rows]
    goals, flags = source_goals(connection, ids), flags_on(connection, ids)
    others = select(lessons.c.id, lessons.c.name).where(lessons.c.id.in_({row.yields_to for row in rows} - {None}))
    names = {row.id: row.name for row in connection.execute(others)}
    return [
        Lesson.model_validate(
            {
                **row._asdict(),
                "id": row.name,
                "flags": flags[row.id],
                "source_goals": goals[row.id],
                "yields_to": names.get(row.yields_to),
            }
        )
        for row in rows
    ]


def lesson_named(connection: Connection, namespace: str, name: str, *, for_agent: str) -> LessonRow | None:
    """Return the lesson that an agent means by an id: a merged one's survivor, and no other agent's `specific` one."""
    meant = select(group_of).where(lessons.c.namespace == namespace, lessons.c.name == name.strip().lower())
    row = first_of(LessonRow, connection.execute(select(lessons).where(lessons.c.id == connection.scalar(meant))))
    return None if row is None or (row.applies_to == "specific" and row.agent != for_agent) else row


def holds_in(project: str | BindParameter[str]) -> ColumnElement[bool]:
    """Return the condition that a lesson is this project's, or holds everywhere."""
    return lessons.c.project.is_(None) | (lessons.c.project == project)


_LATEST_IN_CATEGORY = (
    select(lessons.c.name, lessons.c.text)
    .filter_by(namespace=bindparam("namespace"), category=bindparam("category"), status=LessonStatus.ACTIVE)
    .where(lessons.c.applies_to != "specific", holds_in(bindparam("project")))
    .where(lessons.c.id.not_in(select(evidence.c.lesson_id).filter_by(message_id=bindparam("apart_from"))))
    .order_by(lessons.c.id.desc())
    .limit(bindparam("limit"))
)


def latest_in_category(
    connection: Connection, namespace: str, category: str, *, project: str | None, apart_from: int, limit: int
) -> dict[str, str]:
    """Return the texts of a category's newest lessons by id, without those that the message `apart_from` gave."""
    wanted = {"namespace": namespace, "category": category, "apart_from": apart_from, "limit": limit}
    wanted["project"] = project or ""
    return {row.name: row.text for row in connection.execute(_LATEST_IN_CATEGORY, wanted)}


def find_lesson(connection: Connection, namespace: str, name: str) -> LessonRow:
    """Return the lesson with a public id such as `rb-001`, or raise `NotFound`."""
    this = select(lessons).where(lessons.c.namespace == namespace, lessons.c.name == name.strip().lower())
    row = first_of(LessonRow, connection.execute(this))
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
    project: str | None = None,
    after: str | None = None,
    limit: int | None = None,
) -> list[Lesson]:
    """Return the lessons that match, the oldest first. A project has its own, and those that hold everywhere."""
    statement = select(lessons).where(lessons.c.namespace == namespace).order_by(lessons.c.id).limit(limit)
    for column, wanted in ((lessons.c.status, status), (lessons.c.kind, kind), (lessons.c.agent, agent)):
        if wanted is not None:
            statement = statement.where(column == wanted)
    if project is not None:
        statement = statement.where(holds_in(project))
    if after is not None:
        statement = statement.where(lessons.c.id > find_lesson(connection, namespace, after).id)
    return as_lessons(connection, all_of(LessonRow, connection.execute(statement)))


def show_lesson(connection: Connection, namespace: str, name: str) -> LessonDetail:
    """Return a lesson with its evidence, its other wordings and its history."""
    row = find_lesson(connection, namespace, name)
    members = select(lessons).where(lessons.c.yields_to == row.id, lessons.c.status == LessonStatus.MERGED)
    merged = all_of(LessonRow, connection.execute(members.order_by(lessons.c.id)))
    changes = select(lesson_changes).where(lesson_changes.c.lesson_id == row.id).order_by(lesson_changes.c.id)
    behind = (
        select(
            messages.c.subject.label("goal_id"), *messages.c["key", "agent", "at"], *evidence.c["judged_by", "supports"]
        )
        .join_from(evidence, messages)
        .where(evidence.c.lesson_id.in_([row.id, *(member.id for member in merged)]))
        .order_by(messages.c.at.desc(), messages.c.id.desc())
        .limit(MAX_EVIDENCE_SHOWN)
    )
    found = [Evidence(**it) for it in connection.execute(behind).mappings()]
    record = connection.execute(select(*fixes.c["worked", "failed"]).filter_by(lesson_id=row.id)).mappings().first()
    return LessonDetail(
        **vars(as_lessons(connection, [row])[0]),
        evidence=found,
        wordings={member.name: member.text for member in merged},
        history=[StatusChange(**it) for it in connection.execute(changes).mappings()],
        commands=preview(connection, row, merged),
        fix=FixRecord(**record) if record else None,
    )


def count_by_status(connection: Connection, namespace: str) -> dict[str, int]:
    """Return how many lessons have each status."""
    statement = (
        select(lessons.c.status, func.count()).where(lessons.c.namespace == namespace).group_by(lessons.c.status)
    )
    return {status: count for status, count in connection.execute(statement)}  # noqa: C416
