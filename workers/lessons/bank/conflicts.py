"""Which of two lessons that contradict each other stands."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import distinct, func, select

from hotwash.messages import PAST_SESSION
from workers.delivery.notices import notify
from workers.delivery.tables import messages
from workers.lessons.bank.protection import may_overturn, may_restate
from workers.lessons.lifecycle import load, set_status
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import Cause, LessonRow
from workers.lessons.tables import evidence, in_group, lessons
from workers.store.transactions import Change

OUTWEIGHS = 3


class Contender(NamedTuple):
    """What counts for a lesson in a contradiction. Contenders sort by the time of their latest evidence."""

    last_seen_at: datetime
    id: int
    support: int


def which_stands(a: Contender, b: Contender) -> tuple[Contender, bool]:
    """Return the lesson that stands, and whether it is the earlier one, in which case the operator is asked."""
    earlier, later = sorted((a, b))
    outweighs = earlier.support >= OUTWEIGHS * max(later.support, 1)
    return (earlier, True) if outweighs else (later, False)


def decide_conflict(
    change: Change, a: LessonRow, b: LessonRow, *, is_certain: bool, judge: str
) -> tuple[LessonRow, LessonRow]:
    """Decide a contradiction, and return the winner and the loser.

    Only a certain contradiction retires the loser; a likely one contests it.
    """
    earlier, later = sorted((a, b), key=lambda it: (it.last_seen_at, it.id))
    belated = _imported_since(change, earlier, later)
    stands, is_doubtful = which_stands(
        Contender(earlier.last_seen_at, earlier.id, earlier.support - belated),
        Contender(later.last_seen_at, later.id, later.support),
    )
    winner, loser = (a, b) if stands.id == a.id else (b, a)
    is_only_history = loser is earlier and 0 < belated >= earlier.support and may_restate(earlier)
    if not (is_only_history or may_overturn(loser, on_the_word_of=winner.backing)):
        winner, loser, is_doubtful = loser, winner, True
    if winner.status != LessonStatus.ACTIVE:
        reason = f"its latest evidence is later than that for {loser.name}"
        set_status(change, winner, LessonStatus.ACTIVE, cause=Cause.CONTRADICTION, reason=reason)
    if loser.status == LessonStatus.ACTIVE:
        status = LessonStatus.RETIRED if is_certain and not is_doubtful else LessonStatus.CONTESTED
        reason = (
            f"it conflicts with {winner.name}, by {judge}, and that {'outweighs it' if is_doubtful else 'is later'}"
        )
        set_status(change, loser, status, cause=Cause.CONTRADICTION, reason=reason, yields_to=winner.id)
        if is_doubtful:
            question = (
                f"{loser.name} is later than {winner.name} and conflicts with it, but {winner.name} outweighs it and "
                f"stands. `hotwash lessons approve {loser.name}` reverses that."
            )
            notify(change, "lesson.conflict", agent=loser.agent, subject_id=loser.name, text=question)
    return winner, loser


def _imported_since(change: Change, earlier: LessonRow, later: LessonRow) -> int:
    """Count the past turns behind a lesson that were imported once a later one stood. They do not unseat it."""
    turn = messages.alias()
    is_imported = select(turn.c.id).where(
        turn.c.namespace == messages.c.namespace,
        turn.c.subject == messages.c.subject,
        turn.c.body.contains(f'"source":"{PAST_SESSION}"'),
    )
    first = select(func.min(evidence.c.message_id)).where(evidence.c.lesson_id == later.id).correlate(None)
    behind = select(func.count(distinct(messages.c.id))).select_from(evidence.join(lessons).join(messages))
    belated = behind.where(in_group(earlier.id), evidence.c.supports, messages.c.id > first.scalar_subquery())
    return int(change.connection.execute(belated.where(is_imported.exists())).scalar_one())


def rematch(change: Change, loser_id: int) -> None:
    """Decide a contradiction again, now that the lesson which lost it has new evidence."""
    loser = load(change, loser_id)
    if loser.status_cause != Cause.CONTRADICTION or loser.yields_to is None:
        return
    winner = load(change, loser.yields_to)
    if winner.status == LessonStatus.ACTIVE:
        decide_conflict(
            change, loser, winner, is_certain=loser.status == LessonStatus.RETIRED, judge="an earlier verdict"
        )
    else:
        reason = f"it has new evidence, and {winner.name} no longer stands"
        set_status(change, loser, LessonStatus.ACTIVE, cause=Cause.CONTRADICTION, reason=reason)
