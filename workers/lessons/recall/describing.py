"""Read the lessons that a search found, as a briefing gives them."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from hotwash.briefing import RecalledLesson
from workers.lessons.citations import flags_on
from workers.lessons.queries import source_goals
from workers.lessons.recall.briefing import note_on, why_it_applies
from workers.lessons.recall.index import Hit
from workers.lessons.recall.rival_notes import rival_notes
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import watcher_among
from workers.lessons.tables import lessons
from workers.store.sql import IDS

_NOTES_PER_LESSON = 2
_WITH_LOSERS = (
    select(
        *lessons.c["id", "name", "kind", "text", "when_to_use", "category", "support", "status", "yields_to"],
        *lessons.c["project", "origin_file", "last_seen_at", "pinned", "edited_at", "is_templated", "tags"],
    )
    .where(lessons.c.id.in_(IDS) | (lessons.c.yields_to.in_(IDS) & (lessons.c.status == LessonStatus.CONTESTED)))
    .order_by(lessons.c.last_seen_at.desc())
)


def describe(connection: Connection, hits: Sequence[Hit], *, category: str | None = None) -> list[RecalledLesson]:
    """Return a lesson for each hit, in their order. Raises `KeyError` for one that has since been forgotten."""
    if not hits:
        return []
    ids = [hit.lesson_id for hit in hits]
    rows = {row.id: row for row in connection.execute(_WITH_LOSERS, {"ids": [*ids, *(it.wording_id for it in hits)]})}
    goals, flags = source_goals(connection, ids), flags_on(connection, ids)
    rivals = rival_notes(connection, ids)
    described = []
    for hit in hits:
        lesson = rows[hit.lesson_id]
        wording = lesson if lesson.edited_at else rows[hit.wording_id]  # Its other wordings say what it used to.
        losers = [it for it in rows.values() if it.status == LessonStatus.CONTESTED and it.yields_to == lesson.id]
        why = why_it_applies(hit, in_category=category if lesson.category == category else None)
        described.append(
            RecalledLesson(
                id=lesson.name,
                kind=lesson.kind,
                text=wording.text,
                when_to_use=wording.when_to_use,
                why=why or ("pinned" if lesson.pinned else "part of the same decision"),
                support=lesson.support,
                source_goals=goals[lesson.id],
                project=lesson.project,
                origin_file=lesson.origin_file,
                last_seen_at=lesson.last_seen_at,
                pinned=lesson.pinned,
                hypothesis_id=watcher_among(lesson.tags) if lesson.is_templated else None,
                flags=[*flags[lesson.id][:_NOTES_PER_LESSON], *rivals[lesson.id][:_NOTES_PER_LESSON]],
                contested=[note_on(it.name, it.text) for it in losers[:_NOTES_PER_LESSON]],
            )
        )
    return described
