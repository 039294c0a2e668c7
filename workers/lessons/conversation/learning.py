"""The steps of learning from conversations, inside the transaction that banks their completions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from sqlalchemy import select

from hotwash.messages import GoalCompleted
from workers.delivery.inbox import Stored, load_messages
from workers.delivery.trail import Decision
from workers.judgement.judge import Judge
from workers.lessons.bank.deposits import PreparedLesson
from workers.lessons.bank.usefulness import record_outcomes
from workers.lessons.conversation.amendments import join_earlier_decision
from workers.lessons.conversation.decisions import keep_decisions
from workers.lessons.conversation.notes import let_notes_stand_in
from workers.lessons.conversation.objecting import hear_objections
from workers.lessons.conversation.occasions import file_rules_under_their_tasks, retire_rules_taken_back
from workers.lessons.conversation.threads import StoredTurn, thread_of
from workers.lessons.conversation.turns import Heard, conversation_key, load_turns, session_turns, store_turns
from workers.lessons.extract.objections import objections_in
from workers.lessons.keys import session_of
from workers.lessons.lifecycle import load_all
from workers.lessons.tables import lessons, turns
from workers.store.transactions import Change

_OUTCOME_BY_REACTION = {
    "approval": ("completed", "The user's next message approves of the work."),
    "complaint": ("failed", "The user's next message complains about the work."),
}


def learn_from_turns(change: Change, heard: Sequence[Heard]) -> list[Decision]:
    """Store what was said, keep each session's decisions up to date, and let the user's reactions decide outcomes."""
    store_turns(change, heard)
    by_session: dict[str, list[Heard]] = defaultdict(list)
    for it in (it for it in heard if it.turns):
        by_session[it.session].append(it)
    decisions = []
    for key, of_session in by_session.items():
        session = session_turns(change.connection, change.namespace, key)
        new = {it.completion.id for it in of_session}
        file_rules_under_their_tasks(change, session, of_session)
        retire_rules_taken_back(change, session, new)
        decisions += keep_decisions(change, session, of_session)
        decisions += hear_objections(change, session, of_session)
        decisions += _outcomes_by_reaction(change, session, new=new)
    return decisions


def _outcomes_by_reaction(change: Change, session: Sequence[StoredTurn], *, new: set[int]) -> Iterator[Decision]:
    """Count an uncertain goal as completed or failed, where the user's next message says which."""
    reactions = {
        before.message_id: turn.reading.reaction
        for before, turn in pairwise(session)
        if turn.reading.reaction and before.message_id != turn.message_id and {before.message_id, turn.message_id} & new
        if not any(it.says_lesson for it in objections_in(turn.reading.words)) or turn.reading.reaction == "complaint"
    }
    for stored in load_messages(change.connection, reactions) if reactions else ():
        if isinstance(goal := stored.message, GoalCompleted) and goal.status == "uncertain":
            status, detail = _OUTCOME_BY_REACTION[reactions[stored.id]]
            yield Decision(stored.id, "outcome", status, detail)
            decided = Stored(**{**vars(stored), "message": goal.model_copy(update={"status": status})})
            yield from record_outcomes(change, [decided])


def relate_to_decisions(change: Change, banked: Sequence[PreparedLesson]) -> None:
    """Let new notes stand in for their session's threads, and a user's new rule amend an earlier decision."""
    trusted = [it for it in banked if not it.draft.distrust]
    if rules := {it.text_key for it in trusted if it.draft.judged_by is Judge.USER}:
        for rule in load_all(change, lessons.c.namespace == change.namespace, lessons.c.text_key.in_(rules)):
            if rule.decision is None:
                join_earlier_decision(change, rule)
    noted = {
        conversation_key(it.completion): session_of(it.completion.message)
        for it in trusted
        if it.draft.judged_by in (Judge.AGENT, Judge.MODEL)
    }
    if not noted:
        return
    threaded = select(turns.c.lesson_id, turns.c.session).where(
        turns.c.session.in_(noted), turns.c.lesson_id.is_not(None)
    )
    sessions = {
        row.lesson_id: row.session for row in change.connection.execute(threaded.filter_by(namespace=change.namespace))
    }
    for lesson in load_all(change, lessons.c.id.in_(sessions)) if sessions else ():
        if thread := thread_of(load_turns(change.connection, turns.c.lesson_id == lesson.id)):
            let_notes_stand_in(change, lesson, thread, noted[sessions[lesson.id]])
