"""What is to be forgotten, and what has been removed for it so far."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVarTuple

from sqlalchemy import Column, ColumnElement, Row, Select, Table, delete, select

from hotwash.messages import DEFAULT_NAME
from workers.activity.recording import GOAL
from workers.admin.ownership import owned_by
from workers.delivery.dead_letters import named_in
from workers.delivery.tables import MessageState, messages
from workers.judgement.judge import Judge
from workers.lessons.rows import LessonRow
from workers.store.sql import in_pages
from workers.store.transactions import Change

Ts = TypeVarTuple("Ts")
BLANK = "[forgotten]"


@dataclass(frozen=True)
class Scope:
    """With neither a goal nor an agent, the whole namespace."""

    namespace: str
    goal_id: str | None = None
    agent: str | None = None

    @property
    def is_everything(self) -> bool:
        return self.goal_id is None and self.agent is None

    @property
    def whole_agent(self) -> str | None:
        return self.agent if self.goal_id is None else None

    @property
    def wanted(self) -> dict[str, str]:
        """What a message in this scope has."""
        goal = {"subject": self.goal_id, "type": GOAL} if self.goal_id else {}
        return {"namespace": self.namespace, **goal, **({"agent": self.agent} if self.agent else {})}

    @property
    def its_messages(self) -> ColumnElement[bool]:
        condition = messages.c.state != MessageState.FORGOTTEN
        for name, value in self.wanted.items():
            condition &= messages.c[name] == value
        return condition

    @property
    def description(self) -> str:
        parts = {"goal": self.goal_id, "agent": self.agent, "namespace": self.namespace}
        return " of ".join(f"{kind} '{name}'" for kind, name in parts.items() if name)

    def covers_refused(self, subject: str | None, body: str) -> bool:
        """For an entry that is no valid message, and may not even be JSON."""
        is_its_goal = self.goal_id in (None, subject)
        return is_its_goal and self.agent in (None, named_in(body, "agent") or DEFAULT_NAME)


@dataclass
class Removal:
    change: Change
    scope: Scope
    counts: Counter[str] = field(default_factory=Counter)
    texts: set[str] = field(default_factory=set)
    """What was said in the removed messages, and by a language model about them."""
    names: set[str] = field(default_factory=set)
    """The ids of the removed records, as notices give them."""

    @property
    def message_ids(self) -> Select[Any]:
        return select(messages.c.id).where(self.scope.its_messages)

    def rows(self, statement: Select[*Ts]) -> Iterator[Row[*Ts]]:
        return iter(self.change.connection.execute(statement.execution_options(yield_per=500)))

    def delete(self, table: Table, *conditions: ColumnElement[bool]) -> None:
        """Within the namespace."""
        statement = delete(table).where(owned_by(table, self.scope.namespace), *conditions)
        self.counts[table.name] += self.change.connection.execute(statement).rowcount

    def delete_each(self, column: Column[Any], values: Collection[object]) -> None:
        for page in in_pages(values):
            self.delete(column.table, column.in_(page))

    def delete_named(self, table: Table, condition: ColumnElement[bool]) -> None:
        """For the tables whose rows have an id that users see, and a gist."""
        for row in self.rows(select(table).where(table.c.namespace == self.scope.namespace, condition)):
            self.names.update([row.name] if row.name else [])
            self.texts.update([row.gist] if getattr(row, "judged_by", None) == Judge.MODEL else [])
        self.delete(table, condition)

    def note_lessons(self, deleted: Iterable[LessonRow]) -> None:
        for lesson in deleted:
            self.counts["lessons"] += 1
            self.names.add(lesson.name)
            self.texts.update([lesson.text] if lesson.judged_by == Judge.MODEL else [])
