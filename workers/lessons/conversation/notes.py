"""A note that sums up a decision is told in place of the raw thread, which stays searchable under it."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import select

from workers.delivery.tables import messages
from workers.judgement.judge import Judge
from workers.judgement.words import particulars, terms
from workers.lessons.bank.protection import may_restate
from workers.lessons.conversation.amendments import join
from workers.lessons.conversation.threads import Thread
from workers.lessons.lifecycle import load_all, recount, set_status
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import Cause, LessonRow
from workers.lessons.tables import evidence, lessons
from workers.store.transactions import Change

# A note is in other words, and leaves out values that were rejected. It must not leave out most of them.
SHARED_TERMS, KEPT_PARTICULARS = 0.3, 0.5
_CONFIRMING_TERMS = 2  # As in "right, leave it at 7".


def is_about(note: str, thread: Thread) -> bool:
    """Whether a note is on a thread's subject."""
    own = set(terms(note))
    return len(own & set(terms(thread.text))) >= SHARED_TERMS * len(own) > 0


def sums_up(notes: Sequence[str], thread: Thread, *, written_at: datetime) -> bool:
    """Whether notes hold enough of a decision's numbers and names, and all of what the user has added since."""
    wanted, written = particulars(" ".join(thread.decided)), " ".join(notes)
    since = " ".join(it.reading.words for it in thread.turns if it.at > written_at)
    is_up_to_date = (
        particulars(since) <= particulars(written) and len(set(terms(since)) - set(terms(written))) <= _CONFIRMING_TERMS
    )
    return is_up_to_date and len(wanted & particulars(written)) >= KEPT_PARTICULARS * len(wanted)


def let_notes_stand_in(change: Change, lesson: LessonRow, thread: Thread, session: str | None) -> None:
    """Put a thread under its session's latest note on it, unless the user has decided more since that was written."""
    its_messages = evidence.c.message_id.in_([it.message_id for it in thread.turns])
    written = (
        select(evidence.c.lesson_id, messages.c.at)
        .join(messages)
        .where(
            (evidence.c.session == session) | its_messages if session else its_messages,
            evidence.c.judged_by.in_((Judge.AGENT, Judge.MODEL)),
            evidence.c.supports,
        )
    )
    written_at = {row.lesson_id: row.at for row in change.connection.execute(written.order_by(messages.c.at))}
    candidates = load_all(change, lessons.c.id.in_(written_at), lessons.c.namespace == change.namespace)
    notes = [
        it
        for it in candidates
        if it.status == LessonStatus.ACTIVE
        and it.audience == lesson.audience
        and written_at[it.id] >= thread.turns[0].at
        and is_about(it.text, thread)
    ]
    if not notes or not may_restate(lesson):
        return
    join(change, [lesson, *notes])
    latest = max(notes, key=lambda it: (written_at[it.id], it.id))
    is_replaced = sums_up([it.text for it in notes], thread, written_at=written_at[latest.id])
    if is_replaced and lesson.status == LessonStatus.ACTIVE:
        reason = f"{latest.name} sums it up, and is told in its place"
        set_status(change, lesson, LessonStatus.MERGED, cause=Cause.DUPLICATE, reason=reason, yields_to=latest.id)
    elif not is_replaced and lesson.status == LessonStatus.MERGED:
        reason = "the user decided more than the note on it says"
        set_status(change, lesson, LessonStatus.ACTIVE, cause=Cause.DUPLICATE, reason=reason)
    recount(change, {lesson.id, lesson.leader_id, latest.id})
