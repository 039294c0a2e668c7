"""Bank the lessons that a person or an agent states outright, apart from any goal."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace

from sqlalchemy import select

from hotwash.envelope import Envelope, seal
from hotwash.errors import InvalidMessage, Refused
from hotwash.findings import LessonFinding
from hotwash.messages import GoalCompleted, LessonStated, Message
from workers.delivery.backend import Backend
from workers.delivery.inbox import Stored, store_applied
from workers.delivery.tables import MessageState, messages
from workers.delivery.trail import record_decisions
from workers.judgement.embeddings import Embedder, embedding_model
from workers.judgement.judge import Judge
from workers.judgement.words import digest, is_placeholder
from workers.lessons.bank import deposits
from workers.lessons.conversation.learning import relate_to_decisions
from workers.lessons.extract.drafts import from_finding
from workers.lessons.lifecycle import amend, load_all
from workers.lessons.queries import as_lessons, find_lesson
from workers.lessons.responses import Lesson
from workers.lessons.tables import evidence, group_of, lessons
from workers.store import clock
from workers.store.transactions import Change


def prepare_stated(stored: Sequence[Stored[Message]], embedder: Embedder | None) -> list[deposits.PreparedLesson]:
    """Embed the lessons of these `lesson.stated` messages. Filler such as "nothing" gives none."""
    prepared = []
    for it in stored:
        if isinstance(stated := it.message, LessonStated) and not is_placeholder(stated.text):
            shared = stated.model_dump(include={"namespace", "agent", "session_id", "project", "origin"})
            goal = GoalCompleted(**shared, goal_id=stated.agent, title=stated.when_to_use or stated.text)
            judge = Judge.USER if stated.stated_by == "user" else Judge.AGENT
            draft = replace(from_finding(LessonFinding(text=stated.text), goal, judge), is_pinned=stated.pin)
            prepared.append(deposits.prepare(Stored(**{**vars(it), "message": goal}), draft, embedder))
    return prepared


def bank_stated(change: Change, prepared: Sequence[deposits.PreparedLesson]) -> None:
    """Add stated lessons to the bank, pin those that ask for it and are trusted, and relate them to decisions."""
    decisions = deposits.deposit(change, prepared)
    record_decisions(change.connection, decisions)
    for it, decision in zip(prepared, decisions, strict=False):
        if it.draft.is_pinned and not it.draft.distrust:
            amend(change, find_lesson(change.connection, change.namespace, str(decision.record_id)).id, pinned=True)
    relate_to_decisions(change, prepared)


def stated_envelope(stated: LessonStated) -> Envelope:
    """Seal a stated lesson. It gets an id and a goal id where it has none, so that `forget` can reach it."""
    message_id = stated.id or uuid.uuid4().hex
    goal_id = stated.goal_id or f"stated-{digest(message_id)[:8]}"
    return seal(stated.model_copy(update={"id": message_id, "goal_id": goal_id}))


def prepare_remembering(backend: Backend, envelope: Envelope) -> Callable[[Change], Lesson]:
    """Embed a `lesson.stated` message, and return the function that stores it and banks its lesson at once.

    That function returns the lesson. For a repeat of the message, it changes nothing.
    """
    message = LessonStated.model_validate_json(envelope.body)
    if is_placeholder(message.text):
        raise InvalidMessage(f"text: {message.text!r} states no lesson. Write a sentence that makes sense alone.")
    embedder = embedding_model(backend.settings.embedding_model).get()
    at = min(envelope.at or clock.now(), clock.now())
    unsaved: Stored[Message] = Stored(0, envelope.key, envelope.content_hash, at, envelope.type, message)
    [prepared] = prepare_stated([unsaved], embedder)

    def bank(change: Change) -> Lesson:
        connection = change.connection
        state = connection.scalar(select(messages.c.state).filter_by(key=envelope.key))
        if state == MessageState.FORGOTTEN:
            raise Refused("This message was published before and then forgotten. State the lesson again with a new id.")
        message_id = store_applied(connection, envelope)
        taught = lessons.c.id.in_(
            select(group_of).join_from(evidence, lessons).where(evidence.c.message_id == message_id).correlate(None)
        )
        if not load_all(change, taught):
            bank_stated(change, [replace(prepared, completion=replace(prepared.completion, id=message_id))])
        [lesson] = as_lessons(connection, load_all(change, taught)[:1])
        return lesson

    return bank
