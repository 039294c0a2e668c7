"""Keep one lesson for each task in which the user decided something. It is reworded as its thread grows or shrinks."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from sqlalchemy import Select, delete, insert, select, tuple_, update

from hotwash.experience import project_of
from workers.delivery.notices import notify
from workers.delivery.trail import Decision
from workers.judgement.judge import Judge
from workers.judgement.sentences import shorten
from workers.judgement.words import digest
from workers.lessons.bank import deposits
from workers.lessons.bank.protection import may_restate
from workers.lessons.conversation.amendments import join_earlier_decision
from workers.lessons.conversation.notes import let_notes_stand_in
from workers.lessons.conversation.threads import StoredTurn, Thread, split_into_tasks, thread_of
from workers.lessons.conversation.turns import Heard, load_turns
from workers.lessons.extract.drafts import from_the_user, title_of
from workers.lessons.keys import in_project, session_of
from workers.lessons.lifecycle import amend, load, load_all, recount, retire
from workers.lessons.passages import NOT_EMBEDDED, Embedded, pack, unpack
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import Cause, LessonRow
from workers.lessons.tables import evidence, lessons, passages, turns
from workers.store.sql import upsert
from workers.store.transactions import Change

DECISION_TAG = "decision"
_MAX_SITUATION_LENGTH, _FULL_WEIGHT_AT_LENGTH = 4000, 300


def keep_decisions(change: Change, session: Sequence[StoredTurn], heard: Sequence[Heard]) -> list[Decision]:
    """Bring up to date the lessons of the tasks that these completions, all of one session, have turns in.

    Turns may arrive in any order, so the session is split into tasks anew.
    """
    new = {it.completion.id for it in heard}
    tasks = split_into_tasks(session)
    # A late turn can also change where the task after its own begins.
    touched = [
        task for before, task in pairwise([[], *tasks]) if any(it.message_id in new for it in (*before[-1:], *task))
    ]
    unclaimed = {it.lesson_id for task in touched for it in task if it.lesson_id is not None}
    elsewhere = {it.lesson_id for task in tasks if task not in touched for it in task}
    decisions = []
    for thread in filter(None, map(thread_of, touched)):
        known = next((it.lesson_id for it in thread.turns if it.lesson_id in unclaimed - elsewhere), None)
        unclaimed.discard(known)
        source = next((it for it in reversed(heard) if it.completion.id == thread.turns[-1].message_id), heard[-1])
        if decision := _keep_thread(change, thread, source, load(change, known) if known else None):
            decisions.append(decision)
    if orphans := unclaimed - elsewhere:
        left = load_all(change, lessons.c.id.in_(orphans), lessons.c.status == LessonStatus.ACTIVE)
        reason = "a turn of its session arrived late, and with that turn it is not a decision of its own"
        retire(change, [it for it in left if may_restate(it)], cause=Cause.UNSUPPORTED, reason=reason)
    return decisions


def _keep_thread(change: Change, thread: Thread, source: Heard, known: LessonRow | None) -> Decision | None:
    """Create a thread's lesson, or update the one that it has. Return what was done, if the lesson's text changed."""
    session = session_of(source.completion.message)
    if known and known.edited_at:
        _grow_under_an_edit(change, known, thread, session)
        return None
    if known and known.text == thread.text:
        return None
    lesson_id = known.id if known else _create(change, thread, source)
    _reword(change, lesson_id, thread, session=session)
    join_earlier_decision(change, load(change, lesson_id))
    lesson = load(change, lesson_id)  # It may have joined another decision.
    let_notes_stand_in(change, lesson, thread, session)
    outcome = "extended" if known else "created"
    return Decision(source.completion.id, deposits.STEP, outcome, "The user made a decision in this task.", lesson.name)


def _create(change: Change, thread: Thread, source: Heard) -> int:
    goal = source.completion.message
    draft = replace(
        from_the_user(thread.text, goal, kind="reasoning"),
        title=title_of(thread.task),
        when_to_use=thread.task,
        tags=(DECISION_TAG,),
        is_templated=True,
    )
    # Its text changes, so its key cannot come from that.
    project = project_of(goal)
    text_key = in_project(
        digest("thread", str(change.revision), source.session, thread.text, str(thread.turns[0].position)), project
    )
    prepared = deposits.PreparedLesson(source.completion, draft, text_key, "", thread.turns[-1].embedded, project)
    [lesson_id] = deposits.create(change, [prepared])
    amend(change, lesson_id, decision=lesson_id)
    return lesson_id


def _grow_under_an_edit(change: Change, lesson: LessonRow, thread: Thread, session: str | None) -> None:
    """Attach a thread's new turns to a lesson that was edited, leave its text alone, and tell the operator."""
    before = thread_of(load_turns(change.connection, turns.c.lesson_id == lesson.id))
    if before is None or before.text != thread.text:
        _take_turns(change, lesson.id, thread, session=session)
        recount(change, [lesson.id])
        question = (
            f"The user has said more about {lesson.name}. That lesson was edited, so its text was left as it is. "
            f"`hotwash lessons show {lesson.name}` lists the goals that it comes from."
        )
        notify(change, "lesson.protected", agent=lesson.agent, subject_id=lesson.name, text=question)


def _take_turns(change: Change, lesson_id: int, thread: Thread, *, session: str | None) -> None:
    """Attach a thread's turns to its lesson. Only the last counts as support, and gives the lesson its date."""
    connection = change.connection
    its_turns = tuple_(turns.c.message_id, turns.c.position).in_([(it.message_id, it.position) for it in thread.turns])
    connection.execute(update(turns).where(its_turns).values(lesson_id=lesson_id))
    behind = upsert(connection, evidence).values(
        lesson_id=lesson_id, judged_by=Judge.USER, supports=False, session=session
    )
    connection.execute(
        behind.on_conflict_do_nothing(), [{"message_id": it} for it in {it.message_id for it in thread.turns}]
    )
    is_last = evidence.c.message_id == thread.turns[-1].message_id
    connection.execute(update(evidence).filter_by(lesson_id=lesson_id).values(supports=is_last))


def _reword(change: Change, lesson_id: int, thread: Thread, *, session: str | None) -> None:
    """Replace a lesson's text with its thread's, attach the thread's turns, and index it for recall again."""
    connection = change.connection
    amend(change, lesson_id, text=thread.text, title=title_of(thread.task), when_to_use=thread.task, edited_at=None)
    _take_turns(change, lesson_id, thread, session=session)
    connection.execute(delete(passages).filter_by(lesson_id=lesson_id))
    situation, embedded = _situation(thread), _centres(thread.turns)
    where = {"namespace": change.namespace, "lesson_id": lesson_id, "message_id": thread.turns[-1].message_id}
    searched = {"digest": digest(situation), "situation": situation, **embedded._asdict()}
    connection.execute(insert(passages).values(**where, **searched, revision=change.revision))
    if embedded.vectors is None:
        deposits.queue_embedding(change)
    recount(change, {lesson_id, load(change, lesson_id).leader_id})


def _situation(thread: Thread) -> str:
    """Return what else was said in a thread. Recall searches that too."""
    said = (text for turn in thread.turns for text in (*(it.text for it in turn.reading.said), *turn.reading.reply))
    return shorten(" ".join(it for it in said if it not in thread.text), _MAX_SITUATION_LENGTH) or thread.task


def _centres(of_turns: Sequence[StoredTurn]) -> Embedded:
    """Return the mean vector of the user's words, and that of all that was said. Long messages count for more.

    The best single message matches a later task far less reliably, as "Seven." is close to anything short.
    """
    models = {it.embedded.embedded_by for it in of_turns}
    vectors = np.array([unpack(it.embedded.vectors) for it in of_turns if it.embedded.vectors and len(models) == 1])
    if not len(vectors):
        return Embedded(NOT_EMBEDDED, None)
    lengths = [(len(it.reading.task + it.reading.words), sum(map(len, it.reading.reply))) for it in of_turns]
    weighted = (vectors * np.minimum(lengths, _FULL_WEIGHT_AT_LENGTH)[..., None]).sum(axis=0)
    centres = np.stack([weighted[0], weighted.sum(axis=0)])
    return Embedded(models.pop(), pack(centres / np.linalg.norm(centres, axis=1, keepdims=True)))


def withdraw_turns(change: Change, message_ids: Select[int]) -> list[int]:
    """Delete these messages' turns, and reword each decision without them. Return the ids of those left empty.

    An edit of such a lesson is discarded, as it may quote those messages.
    """
    connection = change.connection
    resting_on_them = select(evidence.c.lesson_id).where(evidence.c.message_id.in_(message_ids))
    threads = load_all(
        change, lessons.c.id.in_(resting_on_them), lessons.c.is_templated, lessons.c.judged_by == Judge.USER
    )
    connection.execute(delete(turns).where(turns.c.message_id.in_(message_ids)))
    emptied = []
    for lesson in threads:
        # The first turn that is left was an answer to the agent, and must not be read as the task's opening.
        rest = load_turns(connection, turns.c.lesson_id == lesson.id)
        rest[:1] = [replace(it, reading=it.reading.model_copy(update={"is_answer": True})) for it in rest[:1]]
        if thread := thread_of(rest):
            _reword(change, lesson.id, thread, session=None)
        else:
            emptied.append(lesson.id)
    return emptied
