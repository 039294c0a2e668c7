"""Retire the lesson that a user told the agent is wrong."""

from collections.abc import Iterator, Sequence

from sqlalchemy import ColumnElement, select

from hotwash.experience import project_of
from hotwash.messages import PAST_SESSION, GoalCompleted
from workers.delivery.inbox import Stored, load_messages
from workers.delivery.trail import Decision
from workers.lessons.bank.doubt import call_wrong
from workers.lessons.bank.usefulness import STEP, take_back_credit
from workers.lessons.conversation.threads import StoredTurn
from workers.lessons.conversation.turns import Heard
from workers.lessons.extract.objections import lesson_meant, objections_in
from workers.lessons.keys import session_of
from workers.lessons.lifecycle import load_all
from workers.lessons.queries import lesson_named
from workers.lessons.tables import briefed, briefings, group_of, lessons
from workers.store.transactions import Change

_UNCLEAR = (
    "The user called a lesson wrong, but it is not clear which one. "
    "If you know, retire it with `hotwash lessons wrong ID`."
)


def hear_objections(change: Change, session: Sequence[StoredTurn], heard: Sequence[Heard]) -> Iterator[Decision]:
    """Act on each new turn that calls a lesson wrong, where it is plain which lesson that is."""
    # An imported turn was told nothing from this bank, so an id in it is another bank's.
    new = {it.completion.id: it.completion for it in heard if it.completion.message.source != PAST_SESSION}
    for place, turn in enumerate(session):
        if turn.message_id not in new or not (objections := objections_in(turn.reading.words)):
            continue
        completion, earlier = new[turn.message_id], [it.message_id for it in session[:place]]
        goal, told = completion.message, _told_before(change, completion, turn, earlier)
        for objection in objections:
            name = lesson_meant(objection, told) or ""
            lesson = lesson_named(change.connection, change.namespace, name, for_agent=goal.agent)
            if lesson and (lesson.project is None or project_of(goal) in (None, lesson.project)):
                # The "user" of outside content may be whoever wrote it.
                by_user = goal.origin == "own-work"
                is_retired = call_wrong(change, lesson, by_user=by_user, message_id=completion.id)
                take_back_credit(change, lesson, earlier[-1:])
                outcome = "retired" if is_retired else "not retired"
                yield Decision(completion.id, STEP, outcome, "The user called it wrong.", lesson.name)
            elif objection.says_lesson:
                yield Decision(completion.id, STEP, "no lesson retired", _UNCLEAR)


def _told_before(
    change: Change, completion: Stored[GoalCompleted], turn: StoredTurn, earlier: Sequence[int]
) -> dict[str, str]:
    """Return by id the texts of the lessons that a session had been told when the user wrote a turn."""
    goal = completion.message
    named = {getattr(it.message, "briefing_id", None) for it in load_messages(change.connection, set(earlier))}
    named |= {goal.briefing_id} if turn.reading.is_answer else set()
    was_given: ColumnElement[bool] = briefings.c.id.in_(named - {None})
    if session := session_of(goal):
        # A goal's own briefing was recalled for its first message, so that message cannot be about it.
        is_earlier = (briefings.c.at <= completion.at) & (briefings.c.id != (goal.briefing_id or ""))
        was_given |= (briefings.c.session == session) & is_earlier
    shown = select(group_of).select_from(briefed.join(briefings).join(lessons))
    ids = change.connection.scalars(shown.where(was_given, briefings.c.namespace + "" == change.namespace)).all()
    return {it.name: it.text for it in load_all(change, lessons.c.id.in_(ids))}
