"""Word the cautions on active lessons that may conflict with each other."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection, select

from workers.lessons.recall.briefing import note_on
from workers.lessons.responses import LessonStatus
from workers.lessons.tables import lessons
from workers.store.sql import IDS

_held = lessons.alias("held")
_SHOWN = ("last_seen_at", "id", "name", "text")
_RIVALS = (
    select(*lessons.c[_SHOWN], *_held.c[_SHOWN])
    .join_from(lessons, _held, lessons.c.yields_to == _held.c.id)
    .where(
        lessons.c.id.in_(IDS) | lessons.c.yields_to.in_(IDS),
        lessons.c.status == LessonStatus.ACTIVE,
        _held.c.status == LessonStatus.ACTIVE,
        lessons.c.project.is_not_distinct_from(_held.c.project),  # One may have been moved since.
    )
    .order_by(lessons.c.id.desc())
)


def rival_notes(connection: Connection, lesson_ids: Sequence[int]) -> dict[int, list[str]]:
    """Return by lesson a note on each active one that it may conflict with, which says which is the later."""
    notes: dict[int, list[str]] = defaultdict(list)
    for row in connection.execute(_RIVALS, {"ids": list(lesson_ids)}):
        (_, earlier_id, *earlier), (_, later_id, *later) = sorted((row[: len(_SHOWN)], row[len(_SHOWN) :]))
        notes[later_id].append(f"It may conflict with the earlier {note_on(*earlier)}")
        notes[earlier_id].append(f"It may conflict with the later {note_on(*later)}")
    return notes
