"""Keep prompts out of an export. A lesson's occasion is mostly the prompt that it was learned at."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from hotwash.experience import conversation_of
from hotwash.messages import GoalCompleted, LessonStated
from workers.delivery.inbox import load_messages
from workers.delivery.tables import messages
from workers.lessons.bank.origins import origin_in
from workers.lessons.conversation.turns import conversation_key
from workers.lessons.files.items import Item
from workers.lessons.rows import Cause, LessonRow
from workers.lessons.tables import evidence, lesson_changes, turns

QUOTED_WORDS, _SHORTEST_PROMPT, _MESSAGES_READ = 6, 3, 100


@dataclass
class Provenance:
    """What the messages behind a lesson say about who wrote its words."""

    prompts: list[str] = field(default_factory=list)
    """The titles of its goals, and all that the user said in their sessions."""
    occasions: set[str] = field(default_factory=set)
    """The texts that someone wrote on purpose as when it applies."""
    chosen_occasions: set[str] = field(default_factory=set)
    """Those that an operator or a file gave."""
    was_stated: bool = False
    """A person stated it outright, or it comes from a teammate's export."""

    def quotes_a_prompt(self, text: str) -> bool:
        """Whether a text holds a run of a prompt's words, or the whole of a short prompt."""
        words = _words(text)
        runs = set(_runs(words, QUOTED_WORDS))
        for prompt in map(_words, self.prompts):
            is_short = _SHORTEST_PROMPT <= len(prompt) < QUOTED_WORDS
            if words == prompt or not runs.isdisjoint(_runs(prompt, QUOTED_WORDS)):
                return True
            if is_short and tuple(prompt) in _runs(words, len(prompt)):
                return True
        return False

    def may_share(self, occasion: str) -> bool:
        """Whether a lesson's `when_to_use` is known to be no prompt."""
        return occasion in self.chosen_occasions or (occasion in self.occasions and not self.quotes_a_prompt(occasion))


def provenance_of(connection: Connection, lesson: LessonRow) -> Provenance:
    """Read a lesson's first messages, and the user's turns in their sessions."""
    found, sessions = Provenance(), set[str]()
    behind = select(evidence.c.message_id).filter_by(lesson_id=lesson.id)
    ids = connection.scalars(behind.order_by(evidence.c.message_id).limit(_MESSAGES_READ)).all()
    bodies = {
        row.id: row.body for row in connection.execute(select(*messages.c["id", "body"]).where(messages.c.id.in_(ids)))
    }
    for stored in load_messages(connection, ids):
        message = stored.message
        if isinstance(message, GoalCompleted | LessonStated):
            sessions.add(conversation_key(stored))
        if isinstance(message, GoalCompleted):
            found.prompts += [message.title, *(it.text for it in conversation_of(message) if it.role == "user")]
            found.occasions |= {it.when_to_use for it in message.findings.lessons if it.when_to_use}
        elif origin := origin_in(bodies[stored.id]):
            item = Item.model_validate(origin.item)
            found.chosen_occasions.add(item.when_to_use or "")
            found.was_stated |= item.was_exported
        elif isinstance(message, LessonStated):
            (found.chosen_occasions if message.stated_by == "user" else found.occasions).add(message.when_to_use or "")
            found.was_stated |= message.stated_by == "user"
    said = select(turns.c.reading).where(turns.c.session.in_(sessions), turns.c.namespace == lesson.namespace)
    found.prompts += [" ".join(it["text"] for it in reading["said"]) for reading in connection.scalars(said)]
    if lesson.is_fix or _has_an_operators_occasion(connection, lesson):
        found.chosen_occasions.add(lesson.when_to_use)
    return found


def _has_an_operators_occasion(connection: Connection, lesson: LessonRow) -> bool:
    edits = select(lesson_changes.c.reason).filter_by(lesson_id=lesson.id, cause=Cause.OPERATOR)
    return bool(lesson.edited_at) and any('It applied to "' in it for it in connection.scalars(edits))


def _words(text: str) -> list[str]:
    # Scripts without spaces count by the character.
    return re.findall(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W\u0e00-\u0e7f\u3040-\u9fff]+", text.casefold())


def _runs(words: list[str], length: int) -> Iterator[tuple[str, ...]]:
    return (tuple(words[start : start + length]) for start in range(len(words) - length + 1))
