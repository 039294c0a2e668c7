"""A lesson in doubt is told with a warning and ranks lower, until a recheck or the operator decides about it."""

from enum import StrEnum

from sqlalchemy import delete, select, update

from workers.delivery.jobs import NewJob, enqueue
from workers.delivery.kinds import RECHECK_LESSON
from workers.delivery.notices import notify
from workers.judgement.sentences import one_line
from workers.lessons.bank.protection import retire_or_ask
from workers.lessons.citations import flags_on
from workers.lessons.lifecycle import note_in_history
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import Backing, Cause, LessonRow
from workers.lessons.tables import citations, doubts, in_group, lessons, trials
from workers.store.sql import upsert
from workers.store.transactions import Change
from workers.wording import capitalized

_MAX_WARNING_LENGTH = 240


class Ground(StrEnum):
    """Why a lesson is in doubt. It keeps one warning for each."""

    CALLED_WRONG = "called wrong"
    CONTRADICTED = "contradicted"
    MISS = "miss"
    OUTCOMES = "outcomes"


def cast_doubt(
    change: Change, lesson: LessonRow, ground: Ground, warning: str, *, message_id: int | None = None
) -> bool:
    """Put an active lesson in doubt, and return whether that ground is new. The doubt is forgotten with its message."""
    if lesson.status != LessonStatus.ACTIVE:
        return False
    warning = one_line(warning, _MAX_WARNING_LENGTH)
    row = {"lesson_id": lesson.id, "ground": ground, "message_id": message_id, "warning": warning}
    adding = upsert(change.connection, doubts).values(**row, namespace=change.namespace).on_conflict_do_nothing()
    if change.connection.scalar(adding.returning(doubts.c.lesson_id)) is None:
        return False
    reason = f"it came into doubt: {warning.rstrip('.')}"
    note_in_history(change, lesson.id, LessonStatus.ACTIVE, cause=Cause.DOUBT, reason=reason)
    announce_doubt(change, lesson.name, warning, agent=lesson.agent)
    return True


def announce_doubt(change: Change, name: str, warning: str, *, agent: str) -> None:
    """Tell the operator of a new doubt, and have a goal filed to recheck the lesson."""
    notify(change, "lesson.flagged", agent=agent, subject_id=name, text=f"{name} is in doubt. {warning}")
    queue_recheck(change, name)


def queue_recheck(change: Change, name: str) -> None:
    """Queue the job that files a lesson's recheck goal, or drops it once it is not needed."""
    enqueue(change.connection, RECHECK_LESSON, [NewJob(change.namespace, None, name)])


def clear_doubts(change: Change, lesson: LessonRow) -> bool:
    """End all doubt about a lesson, and return whether there was any. Its goals so far count against it no more."""
    members = select(lessons.c.id).where(in_group(lesson.id))
    was_doubted = bool(flags_on(change.connection, [lesson.id])[lesson.id])
    change.connection.execute(update(trials).where(trials.c.lesson_id.in_(members)).values(counts=False))
    if was_doubted:
        change.connection.execute(delete(doubts).where(doubts.c.lesson_id.in_(members)))
        fallen = citations.c.lesson_id.in_(members) & citations.c.doubt.is_not(None)
        change.connection.execute(update(citations).where(fallen).values(is_rechecked=True))
        queue_recheck(change, lesson.name)
    return was_doubted


def lift_doubt(change: Change, lesson: LessonRow, ground: Ground, *, reason: str) -> None:
    """End the doubt on one ground, if there is any."""
    if change.connection.execute(delete(doubts).filter_by(lesson_id=lesson.id, ground=ground)).rowcount:
        note_in_history(change, lesson.id, LessonStatus(lesson.status), cause=Cause.DOUBT, reason=reason)
        queue_recheck(change, lesson.name)


def take_verdict(change: Change, lesson: LessonRow, *, holds: bool, goal_id: str) -> str:
    """Decide a doubt by a recheck, and return what became of the lesson."""
    if holds:
        clear_doubts(change, lesson)
        reason = f"the recheck {goal_id} found that it holds"
        note_in_history(change, lesson.id, LessonStatus(lesson.status), cause=Cause.DOUBT, reason=reason)
        return "upheld"
    if retire_or_ask(change, lesson, cause=Cause.CURATION, reason=f"the recheck {goal_id} found it wrong"):
        text = f"{lesson.name} is retired, as the recheck {goal_id} found it wrong."
        notify(change, "lesson.retired", agent=lesson.agent, subject_id=lesson.name, text=text)
        return "retired"
    return "asked the operator about"


def call_wrong(
    change: Change, lesson: LessonRow, *, by_user: bool, reason: str | None = None, message_id: int | None = None
) -> bool:
    """Retire a lesson on a user's word, or cast doubt on it on an agent's. Return whether it was retired."""
    said = ("a user" if by_user else "an agent") + " called it wrong" + (f": {reason.rstrip('.')}" if reason else "")
    is_told = lesson.status in (LessonStatus.ACTIVE, LessonStatus.CONTESTED)
    if not (by_user and is_told):
        cast_doubt(change, lesson, Ground.CALLED_WRONG, f"{capitalized(said)}.", message_id=message_id)
        return False
    if not retire_or_ask(change, lesson, cause=Cause.OPERATOR, reason=said, on_the_word_of=Backing.STATED):
        return False
    text = f"{lesson.name} is retired, as a user called it wrong. `hotwash lessons restore {lesson.name}` undoes that."
    notify(change, "lesson.retired", agent=lesson.agent, subject_id=lesson.name, text=text)
    queue_recheck(change, lesson.name)
    return True
