"""The beliefs that lessons rest on, and the warnings on lessons that are in doubt."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from sqlalchemy import ColumnElement, Connection, bindparam, select, union_all

from workers.lessons.responses import LessonStatus
from workers.lessons.tables import citations, doubts, group_of, lessons
from workers.store.sql import IDS, upsert
from workers.store.transactions import Change

_SOURCES = (
    (doubts.c.warning, ()),
    (citations.c.doubt, (citations.c.doubt.is_not(None), ~citations.c.is_rechecked)),
)
_DOUBTED = union_all(
    *(
        select(group_of)
        .select_from(warning.table.join(lessons))
        .where(warning.table.c.namespace == bindparam("namespace"), *conditions)
        for warning, conditions in _SOURCES
    )
)
_WARNINGS = union_all(
    *(
        select(lessons.c.id, group_of, warning.label("warning"))
        .join_from(warning.table, lessons)
        .where(lessons.c.id.in_(IDS) | lessons.c.yields_to.in_(IDS), *conditions)
        for warning, conditions in _SOURCES
    )
).order_by("warning")


def cite(change: Change, cited: Iterable[tuple[int, str]]) -> bool:
    """Record that lessons rest on beliefs, from pairs of their ids, and return whether there were any."""
    if rows := [{"lesson_id": lesson_id, "node_id": node_id} for lesson_id, node_id in cited]:
        citing = upsert(change.connection, citations).values(namespace=change.namespace).on_conflict_do_nothing()
        change.connection.execute(citing, rows)
    return bool(rows)


def flags_on(connection: Connection, lesson_ids: Collection[int]) -> dict[int, list[str]]:
    """Return by lesson the warnings that it is told with while it is in doubt.

    A survivor takes on those of the lessons that were merged into it.
    """
    flags: dict[int, list[str]] = defaultdict(list)
    for *owners, doubt in connection.execute(_WARNINGS, {"ids": list(lesson_ids)}):
        for owner in (it for it in owners if doubt not in flags[it]):
            flags[owner].append(doubt)
    return flags


def doubted_in(connection: Connection, namespace: str) -> set[int]:
    """Return the ids of a namespace's lessons that are in doubt."""
    return set(connection.scalars(_DOUBTED, {"namespace": namespace}))


def is_in_doubt(namespace: str) -> ColumnElement[bool]:
    """Return the condition that one of a namespace's lessons is told with a warning."""
    return (lessons.c.status == LessonStatus.ACTIVE) & lessons.c.id.in_(_DOUBTED.params(namespace=namespace))
