"""The beliefs that lessons rest on. The belief loop notes a doubt on one that has fallen."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from sqlalchemy import Connection, select

from workers.lessons.tables import citations, group_of, lessons
from workers.store.sql import IDS, upsert
from workers.store.transactions import Change

_DOUBTS = (
    select(lessons.c.id, group_of, citations.c.doubt)
    .join_from(citations, lessons)
    .where(lessons.c.id.in_(IDS) | lessons.c.yields_to.in_(IDS), citations.c.doubt.is_not(None))
    .order_by(citations.c.node_id)
)


def cite(change: Change, cited: Iterable[tuple[int, str]]) -> bool:
    """Record that lessons rest on beliefs, from pairs of their ids, and return whether there were any."""
    if rows := [{"lesson_id": lesson_id, "node_id": node_id} for lesson_id, node_id in cited]:
        citing = upsert(change.connection, citations).values(namespace=change.namespace).on_conflict_do_nothing()
        change.connection.execute(citing, rows)
    return bool(rows)


def flags_on(connection: Connection, lesson_ids: Collection[int]) -> dict[int, list[str]]:
    """Return by lesson the notes on fallen beliefs that it rests on.

    A survivor takes on those of the lessons that were merged into it.
    """
    flags: dict[int, list[str]] = defaultdict(list)
    for *owners, doubt in connection.execute(_DOUBTS, {"ids": list(lesson_ids)}):
        for owner in (it for it in owners if doubt not in flags[it]):
            flags[owner].append(doubt)
    return flags
