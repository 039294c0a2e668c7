"""Take evidence out from under the bank. A lesson that others also taught stays, and is described by them."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, delete, func, select, tuple_, update

from hotwash.fields import DEFAULT_CATEGORY
from hotwash.messages import GoalCompleted
from workers.delivery.inbox import load_messages
from workers.lessons.bank.deposits import queue_deduplication, queue_embedding
from workers.lessons.bank.origins import follow_files
from workers.lessons.bank.protection import may_restate
from workers.lessons.extract.drafts import title_of, with_short_title
from workers.lessons.lifecycle import amend, load, load_all, recount, set_status
from workers.lessons.passages import NewPassage, add_passages, situation_of
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import Cause, LessonRow
from workers.lessons.tables import evidence, lessons, passages
from workers.store.transactions import Change

_FORGOTTEN = "what it rested on was forgotten"


def withdraw_evidence(change: Change, is_theirs: ColumnElement[bool]) -> list[LessonRow]:
    """Delete the evidence that meets a condition, and the lessons that have no other. Return those lessons."""
    connection = change.connection
    touched = load_all(change, lessons.c.id.in_(select(evidence.c.lesson_id).where(is_theirs)))
    first_sources = {it.id: _first_source(change, it.id) for it in touched}
    taught = select(evidence.c.lesson_id, evidence.c.message_id).where(is_theirs)
    connection.execute(delete(passages).where(tuple_(passages.c.lesson_id, passages.c.message_id).in_(taught)))
    connection.execute(delete(evidence).where(is_theirs))
    sources_now = {it.id: _first_source(change, it.id) for it in touched}
    bare = {it.id: it for it in touched if sources_now[it.id] is None}
    groups = {it.leader_id for it in touched if it.status == LessonStatus.MERGED} | sources_now.keys()
    for lesson_id in bare:
        groups |= _hand_on(change, load(change, lesson_id), going=bare)
        connection.execute(delete(lessons).where(lessons.c.id == lesson_id))
    for lesson in touched:
        if (source := sources_now[lesson.id]) is not None and not lesson.is_thread:  # A thread is reworded as a whole.
            _rest_on(change, lesson, source, is_new_source=source != first_sources[lesson.id])
    follow_files(change, [it.id for it in touched if it.origin_file and it.id not in bare])
    for lesson_id in sorted(groups - bare.keys()):
        before = load(change, lesson_id)
        recount(change, [lesson_id])
        is_unsupported = before.support and not load(change, lesson_id).support
        if is_unsupported and before.status == LessonStatus.ACTIVE and may_restate(before):
            set_status(change, before, LessonStatus.RETIRED, cause=Cause.UNSUPPORTED, reason=_FORGOTTEN)
    return list(bare.values())


def _first_source(change: Change, lesson_id: int) -> int | None:
    """Return the id of the message that a lesson's description comes from."""
    its_own = select(func.min(evidence.c.message_id)).where(evidence.c.lesson_id == lesson_id)
    first: int | None = change.connection.scalar(its_own.where(evidence.c.supports)) or change.connection.scalar(
        its_own
    )
    return first


def _hand_on(change: Change, lesson: LessonRow, *, going: Collection[int]) -> set[int]:
    """Give a forgotten lesson's place to the first of its other wordings, and return that one's id in a set.

    With no other wording, the lessons that lost to it stand again.
    """
    is_under = lessons.c.yields_to == lesson.id
    under = load_all(change, is_under)
    staying = [it for it in under if it.id not in going]
    if successor := next((it for it in staying if it.status == LessonStatus.MERGED), None):
        cause, reason = (
            Cause(lesson.status_cause or Cause.DUPLICATE),
            f"it takes the place of {lesson.name}, now forgotten",
        )
        set_status(
            change, successor, LessonStatus(lesson.status), cause=cause, reason=reason, yields_to=lesson.yields_to
        )
        amend(change, successor.id, blocking=lesson.blocking and successor.kind == "guardrail", support=lesson.support)
        change.connection.execute(
            update(lessons).where(is_under).values(yields_to=successor.id, revision=change.revision)
        )
        return {successor.id}
    for rival in staying:
        if rival.status_cause == Cause.CONTRADICTION:
            reason = f"{lesson.name}, which it had lost to, is forgotten"
            set_status(change, rival, LessonStatus.ACTIVE, cause=Cause.CONTRADICTION, reason=reason)
            amend(change, rival.id, settled=False)
            queue_deduplication(change)
    change.connection.execute(update(lessons).where(is_under).values(yields_to=None, revision=change.revision))
    return set()


def _rest_on(change: Change, lesson: LessonRow, message_id: int, *, is_new_source: bool) -> None:
    judges = change.connection.scalars(select(evidence.c.judged_by).filter_by(lesson_id=lesson.id)).all()
    if lesson.judged_by not in judges:  # The user who also stated it may be the one who is forgotten.
        amend(change, lesson.id, judged_by=judges[0])
    has_passage = change.connection.scalar(select(passages.c.id).filter_by(lesson_id=lesson.id).limit(1))
    if has_passage and not is_new_source:
        return
    [stored] = load_messages(change.connection, [message_id])
    goal = stored.message if isinstance(stored.message, GoalCompleted) else None
    is_trusted = change.connection.scalar(
        select(evidence.c.supports).filter_by(lesson_id=lesson.id, message_id=message_id)
    )
    when_to_use, tags = with_short_title(goal).title if goal and is_trusted else lesson.text, []
    if lesson.is_fix:  # It is about a command, whatever goal it came from.
        when_to_use, tags, goal = lesson.when_to_use, lesson.tags, None
    if is_new_source:
        source = {"agent": stored.message.agent, "category": getattr(stored.message, "category", DEFAULT_CATEGORY)}
        amend(change, lesson.id, **source, title=title_of(lesson.text), when_to_use=when_to_use, tags=tags)
    if not has_passage:
        summary = goal.summary if goal and is_trusted else None
        situation = situation_of(text=lesson.text, when_to_use=when_to_use, summary=summary)
        add_passages(change, [NewPassage(lesson.id, message_id, situation)])
        queue_embedding(change)
