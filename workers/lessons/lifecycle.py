"""Change a lesson's status. Each change keeps its reason, and an operator can undo it."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, bindparam, distinct, func, insert, select, update

from workers.deeds import Deed
from workers.delivery.tables import messages
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import Cause, LessonRow, LessonStanding
from workers.lessons.tables import briefed, evidence, group_of, lesson_changes, lessons
from workers.store.rows import all_of, first_of, one_of
from workers.store.sql import IDS, in_pages
from workers.store.transactions import Change

_SUPPORT = (
    select(
        group_of.label("lesson"),
        func.count(distinct(messages.c.id)).label("support"),
        func.min(messages.c.at).label("first_seen_at"),
        func.max(messages.c.at).label("last_seen_at"),
    )
    .select_from(evidence.join(lessons).join(messages))
    .where(lessons.c.id.in_(IDS) | lessons.c.yields_to.in_(IDS), group_of.in_(IDS), evidence.c.supports)
    .group_by(group_of)
)


def load(change: Change, lesson_id: int) -> LessonRow:
    """Return the lesson with this row id, which must exist."""
    return one_of(LessonRow, change.connection.execute(select(lessons).where(lessons.c.id == lesson_id)))


def load_all(change: Change, *conditions: ColumnElement[bool]) -> list[LessonRow]:
    """Return the lessons that meet the conditions, the oldest first."""
    return all_of(LessonRow, change.connection.execute(select(lessons).where(*conditions).order_by(lessons.c.id)))


def survivor_of(change: Change, lesson: LessonRow) -> LessonRow:
    """Return the lesson that this one is merged into, or else itself."""
    return load(change, lesson.leader_id) if lesson.status == LessonStatus.MERGED else lesson


def amend(change: Change, lesson_id: int, **values: Any) -> None:
    """Change a lesson's columns, and raise its revision so that the indexes follow."""
    change.connection.execute(
        update(lessons).where(lessons.c.id == lesson_id).values(**values, revision=change.revision)
    )


def note_in_history(change: Change, lesson_id: int, status: LessonStatus, *, cause: Cause, reason: str) -> None:
    """Add a line to the history that `lessons show` lists."""
    line = {"lesson_id": lesson_id, "at": change.now, "status": status, "cause": cause, "reason": reason}
    change.connection.execute(insert(lesson_changes).values(line))


def set_status(
    change: Change, lesson: LessonRow, status: LessonStatus, *, cause: Cause, reason: str, yields_to: int | None = None
) -> None:
    """Change a lesson's status, note the reason in its history, and move the lessons that stood under it.

    `yields_to` is the lesson that it was merged into, or lost to.
    """
    amend(change, lesson.id, status=status, status_cause=cause, status_reason=reason, yields_to=yields_to)
    if status in (LessonStatus.MERGED, LessonStatus.RETIRED):
        change.count(Deed.LESSON_MERGED if status is LessonStatus.MERGED else Deed.LESSON_RETIRED)
    note_in_history(change, lesson.id, status, cause=cause, reason=reason)
    if yields_to is not None:
        # What stood under it moves up, unless it was merged into a lesson that only lost a contradiction.
        under = (lessons.c.yields_to == lesson.id) & (lessons.c.id != yields_to)
        if status is not LessonStatus.MERGED:
            under &= lessons.c.status.not_in((LessonStatus.MERGED, LessonStatus.ACTIVE))
        change.connection.execute(update(lessons).where(under).values(yields_to=yields_to, revision=change.revision))
    elif status is LessonStatus.RETIRED:
        _release_rivals(change, lesson)


def retire(change: Change, retired: Sequence[LessonRow], *, cause: Cause, reason: str) -> None:
    """Retire several lessons at once, as `set_status` does for one."""
    if not retired:
        return
    ids, status = [it.id for it in retired], LessonStatus.RETIRED
    standing = {"status": status, "status_cause": cause, "status_reason": reason, "yields_to": None}
    change.connection.execute(update(lessons).where(lessons.c.id.in_(ids)).values(**standing, revision=change.revision))
    history = {"at": change.now, "status": status, "cause": cause, "reason": reason}
    change.connection.execute(insert(lesson_changes), [{**history, "lesson_id": it} for it in ids])
    followed = set(change.connection.scalars(select(lessons.c.yields_to).where(lessons.c.yields_to.in_(ids))))
    for lesson in (it for it in retired if it.id in followed):
        _release_rivals(change, lesson)


def _release_rivals(change: Change, retired: LessonRow) -> None:
    """Make the latest of the lessons that a retired one contested active, and put the rest under it."""
    contested = (lessons.c.yields_to == retired.id) & (lessons.c.status == LessonStatus.CONTESTED)
    latest_first = select(lessons).where(contested).order_by(lessons.c.last_seen_at.desc(), lessons.c.id.desc())
    if successor := first_of(LessonRow, change.connection.execute(latest_first)):
        reason = f"{retired.name}, which it had lost to, is retired"
        set_status(change, successor, LessonStatus.ACTIVE, cause=Cause.CONTRADICTION, reason=reason)
        change.connection.execute(
            update(lessons).where(contested).values(yields_to=successor.id, revision=change.revision)
        )


def part_from_rivals(change: Change, lesson: LessonRow) -> list[int]:
    """Stop telling a lesson beside the active ones that it may conflict with, and return their ids."""
    is_linked = ((lessons.c.id == lesson.id) & lessons.c.yields_to.is_not(None)) | (lessons.c.yields_to == lesson.id)
    holders = load_all(change, is_linked, lessons.c.status == LessonStatus.ACTIVE)
    for holder in holders:
        amend(change, holder.id, yields_to=None)
    return [end for it in holders for end in (it.id, it.yields_to) if end and end != lesson.id]


def is_struck_out(lesson: LessonRow | LessonStanding) -> bool:
    """Whether a lesson was retired for what it says, so that its rewordings follow it."""
    return lesson.status == LessonStatus.RETIRED and lesson.status_cause in (Cause.OPERATOR, Cause.CURATION)


def merge(change: Change, duplicate: LessonRow, survivor: LessonRow, *, judge: str) -> None:
    """Merge a duplicate into the lesson that survives, and count their support anew."""
    reason = f"it says the same as {survivor.name}, by {judge}"
    set_status(change, duplicate, LessonStatus.MERGED, cause=Cause.DUPLICATE, reason=reason, yields_to=survivor.id)
    # A goal that was told the one and reported the other only repeated its briefing.
    was_told = select(briefed).where(
        briefed.c.briefing_id == evidence.c.briefing_id, briefed.c.lesson_id.in_((duplicate.id, survivor.id))
    )
    change.connection.execute(
        update(evidence)
        .where(evidence.c.lesson_id.in_((duplicate.id, survivor.id)), was_told.exists())
        .values(supports=False)
    )
    recount(change, [duplicate.id, survivor.id])


def recount(change: Change, lesson_ids: Iterable[int]) -> None:
    """Work out support anew: the distinct completions behind a lesson and those merged into it."""
    for some in in_pages(lesson_ids):
        counted = {row.lesson: row._asdict() for row in change.connection.execute(_SUPPORT, {"ids": some})}
        if counted:
            amending = update(lessons).where(lessons.c.id == bindparam("lesson")).values(revision=change.revision)
            change.connection.execute(amending, list(counted.values()))
        if bare := set(some) - counted.keys():
            change.connection.execute(
                update(lessons).where(lessons.c.id.in_(bare)).values(support=0, revision=change.revision)
            )
