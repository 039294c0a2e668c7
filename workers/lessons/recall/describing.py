"""Read the lessons that a search found, as a briefing gives them."""

from collections.abc import Sequence
from itertools import chain

from sqlalchemy import Connection, select

from hotwash.briefing import RecalledLesson
from workers.lessons.citations import flags_on
from workers.lessons.recall.briefing import note_on, why_it_applies
from workers.lessons.recall.index import Hit
from workers.lessons.recall.rival_notes import rival_notes
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import watcher_among
from workers.lessons.source_goals import source_goals
from workers.lessons.tables import lessons
from workers.store.sql import IDS

_NOTES_PER_LESSON = 2
_TOLD = select(
    *lessons.c["id", "name", "kind", "text", "when_to_use", "category", "support", "project", "origin_file"],
    *lessons.c["last_seen_at", "pinned", "edited_at", "is_templated", "tags"],
).where(lessons.c.id.in_(IDS))
_LOSERS = (
    select(*lessons.c["yields_to", "name", "text"])
    .where(lessons.c.yields_to.in_(IDS), lessons.c.status == LessonStatus.CONTESTED)
    .order_by(lessons.c.last_seen_at.desc())
)


def describe(connection: Connection, hits: Sequence[Hit], *, category: str | None = None) -> list[RecalledLesson]:
    """Return a lesson for each hit, in their order. Raises `KeyError` for one that has since been forgotten."""
    if not hits:
        return []
    ids = [hit.lesson_id for hit in hits]
    rows = {row.id: row for row in connection.execute(_TOLD, {"ids": list({*ids, *(it.wording_id for it in hits)})})}
    known = [hit.merged_ids for hit in hits if hit.merged_ids is not None]
    goals = source_goals(connection, ids, merged_ids=list(chain(*known)) if len(known) == len(hits) else None)
    noted = [hit.lesson_id for hit in hits if hit.may_have_notes]
    flags, rivals = (flags_on(connection, noted), rival_notes(connection, noted)) if noted else ({}, {})
    contested = connection.execute(_LOSERS, {"ids": noted}).all() if noted else []
    described = []
    for hit in hits:
        lesson = rows[hit.lesson_id]
        wording = lesson if lesson.edited_at else rows[hit.wording_id]  # Its other wordings say what it used to.
        losers = [it for it in contested if it.yields_to == lesson.id]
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
                flags=[note for notes in (flags, rivals) for note in notes.get(lesson.id, [])[:_NOTES_PER_LESSON]],
                contested=[note_on(it.name, it.text) for it in losers[:_NOTES_PER_LESSON]],
            )
        )
    return described
