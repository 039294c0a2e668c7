"""Prepare a completion's turns outside the transaction, then store them and read a session's back."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from sqlalchemy import ColumnElement, Connection, insert, select

from hotwash.experience import project_of
from hotwash.messages import GoalCompleted
from workers.delivery.inbox import Stored
from workers.judgement.embeddings import Embedder
from workers.judgement.judge import Judge
from workers.judgement.words import digest
from workers.lessons.conversation.reading import TurnReading, read_turns
from workers.lessons.conversation.threads import StoredTurn, split_into_tasks
from workers.lessons.conversation.user_rules import take_rules
from workers.lessons.extract.drafts import Draft
from workers.lessons.keys import session_of
from workers.lessons.passages import Embedded, embed_passage
from workers.lessons.tables import evidence, turns
from workers.store.transactions import Change

# A longer session is read from this many turns back.
MAX_TURNS_READ = 200


@dataclass(frozen=True)
class Heard:
    """One completion's turns and rules, already classified and embedded, so that storing them is quick."""

    completion: Stored[GoalCompleted]
    turns: list[tuple[TurnReading, Embedded]]
    rules: list[Draft]

    @property
    def session(self) -> str:
        """The key that its turns are stored under."""
        return conversation_key(self.completion)


def conversation_key(completion: Stored[Any]) -> str:
    """Return a key for a session in a project. A completion with no `session_id` is a session by itself."""
    goal = completion.message
    return digest(session_of(goal) or completion.key, project_of(goal) or "")[:32]


def hear(completion: Stored[GoalCompleted], embedder: Embedder | None) -> Heard:
    """Read and embed a completion's conversation."""
    read = read_turns(completion.message, embedder)
    rules = take_rules(completion.message, read)
    readings = [it.reading for it in read]
    embedded = [
        embed_passage(embedder, text=f"{it.task} {it.words}".strip(), situation=" ".join(it.reply)) for it in readings
    ]
    return Heard(completion, list(zip(readings, embedded, strict=True)), rules)


def store_turns(change: Change, heard: Sequence[Heard]) -> None:
    """Store the turns of these completions."""
    rows = [
        {
            "message_id": it.completion.id,
            "position": position,
            "session": it.session,
            "at": it.completion.at,
            "reading": reading.model_dump(exclude_defaults=True),
            **embedded._asdict(),
        }
        for it in heard
        for position, (reading, embedded) in enumerate(it.turns)
    ]
    if rows:
        change.connection.execute(insert(turns).values(namespace=change.namespace), rows)


def session_turns(connection: Connection, namespace: str, session: str) -> list[StoredTurn]:
    """Return a session's latest turns, in order."""
    return load_turns(connection, (turns.c.session == session) & (turns.c.namespace == namespace))


def said_earlier_in_its_task(connection: Connection, completion: Stored[GoalCompleted]) -> list[str]:
    """Return the user's earlier messages about the task that a completion goes on with."""
    session = session_turns(connection, completion.message.namespace, conversation_key(completion))
    its_task = next(
        (task for task in split_into_tasks(session) if any(it.message_id == completion.id for it in task)), []
    )
    return [it.reading.words for it in takewhile(lambda it: it.message_id != completion.id, its_task)]


def load_turns(connection: Connection, condition: ColumnElement[bool]) -> list[StoredTurn]:
    """Return the latest turns that meet a condition, in order."""
    latest_first = (it.desc() for it in turns.c["at", "message_id", "position"])
    rows = connection.execute(select(turns).where(condition).order_by(*latest_first).limit(MAX_TURNS_READ)).all()
    return [
        StoredTurn(
            it.message_id,
            it.position,
            it.at,
            it.lesson_id,
            TurnReading.model_validate(it.reading),
            Embedded(it.embedded_by, it.vectors),
        )
        for it in reversed(rows)
    ]


def completions_that_taught(change: Change, message_ids: Sequence[int]) -> set[int]:
    """Return those of these completions in which the user's words gave or extended a lesson."""
    theirs = select(evidence.c.message_id).where(
        evidence.c.message_id.in_(message_ids), evidence.c.judged_by == Judge.USER
    )
    return set(change.connection.scalars(theirs)) if message_ids else set()
