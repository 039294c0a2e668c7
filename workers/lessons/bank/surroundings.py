"""What an operator needs to know beside a lesson itself, before deciding about it."""

from typing import NamedTuple

from sqlalchemy import Connection, distinct, func, select

from workers.lessons.queries import as_lessons
from workers.lessons.responses import Lesson, LessonStatus
from workers.lessons.rows import LessonRow
from workers.lessons.tables import group_of, lessons, trials
from workers.store.rows import all_of


class Surroundings(NamedTuple):
    """The lessons that a decision on one would reach, and the parts of its record that its counts leave out."""

    others: list[Lesson]
    """The lesson that it yields to, and those that yield to it without being merged into it."""
    goals_told: int
    """Since it was learned. Its `outcomes` start again when it is restored or edited."""


def surroundings_of(connection: Connection, lesson: LessonRow) -> Surroundings:
    """Read a lesson's surroundings."""
    yields_to_it = lessons.c.yields_to == lesson.id
    is_other = (lessons.c.id == (lesson.yields_to or 0)) | (yields_to_it & (lessons.c.status != LessonStatus.MERGED))
    others = all_of(LessonRow, connection.execute(select(lessons).where(is_other).order_by(lessons.c.id)))
    its_group = select(lessons.c.id).where((lessons.c.id == lesson.id) | (yields_to_it & (group_of == lesson.id)))
    told = select(func.count(distinct(trials.c.message_id))).where(trials.c.lesson_id.in_(its_group))
    return Surroundings(as_lessons(connection, others), connection.execute(told).scalar_one())
