"""What is to be forgotten, and what has been removed for it so far."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVarTuple

from sqlalchemy import Column, ColumnElement, Row, Select, Table, delete, select

from hotwash.envelope import Envelope
from hotwash.messages import DEFAULT_NAME
from workers.activity.recording import GOAL
from workers.admin.ownership import owned_by
from workers.delivery.dead_letters import named_in
from workers.delivery.kinds import KINDS
from workers.delivery.tables import MessageState, jobs, messages
from workers.judgement.judge import Judge
from workers.lessons.rows import LessonRow
from workers.store.declarations import table_rule
from workers.store.sql import in_pages
from workers.store.transactions import Change

Ts = TypeVarTuple("Ts")
BLANK = "[forgotten]"


@dataclass(frozen=True)
class Scope:
    """What is to be forgotten: a goal, an agent, or with neither the whole namespace."""

    namespace: str
    goal_id: str | None = None
    agent: str | None = None

    @property
    def is_everything(self) -> bool:
        """Whether the whole namespace is to be forgotten."""
        return self.goal_id is None and self.agent is None

    @property
    def whole_agent(self) -> str | None:
        """The agent, where all that it published is to be forgotten."""
        return self.agent if self.goal_id is None else None

    @property
    def _wanted(self) -> dict[str, tuple[str, ...]]:
        """The values that a message in this scope may have, by column. A note on a goal goes with that goal."""
        goal = {"subject": (self.goal_id,), "type": (GOAL, "lesson.stated")} if self.goal_id else {}
        return {"namespace": (self.namespace,), **goal, **({"agent": (self.agent,)} if self.agent else {})}

    def covers(self, envelope: Envelope) -> bool:
        """Whether a message that is not yet stored is in this scope."""
        return all(getattr(envelope, name) in values for name, values in self._wanted.items())

    @property
    def its_messages(self) -> ColumnElement[bool]:
        """The condition for the messages in this scope that are not yet forgotten."""
        condition = messages.c.state != MessageState.FORGOTTEN
        for name, values in self._wanted.items():
            condition &= messages.c[name].in_(values)
        return condition

    @property
    def description(self) -> str:
        """The scope in words, for an error."""
        parts = {"goal": self.goal_id, "agent": self.agent, "namespace": self.namespace}
        return " of ".join(f"{kind} '{name}'" for kind, name in parts.items() if name)

    def covers_refused(self, subject: str | None, body: str) -> bool:
        """Whether an entry that is no valid message, and may not even be JSON, is in this scope."""
        is_its_goal = self.goal_id in (None, subject)
        return is_its_goal and self.agent in (None, named_in(body, "agent") or DEFAULT_NAME)


@dataclass
class Removal:
    """One act of forgetting, with what it has removed so far."""

    change: Change
    scope: Scope
    counts: Counter[str] = field(default_factory=Counter)
    texts: set[str] = field(default_factory=set)
    """What was said in the removed messages, and by a language model about them."""
    names: set[str] = field(default_factory=set)
    """The ids of the removed records, as notices give them."""

    @property
    def message_ids(self) -> Select[Any]:
        """A query for the ids of the messages that are being forgotten."""
        return select(messages.c.id).where(self.scope.its_messages)

    def rows(self, statement: Select[*Ts]) -> Iterator[Row[*Ts]]:
        """Read a result of any size, a few rows at a time."""
        return iter(self.change.connection.execute(statement.execution_options(yield_per=500)))

    def delete(self, table: Table, *conditions: ColumnElement[bool]) -> None:
        """Delete a table's rows within the namespace, with the jobs that work on them, and note what they were."""
        these = (owned_by(table, self.scope.namespace), *conditions)
        if not self.scope.is_everything:
            self._note_announced(table, these)
            self._delete_jobs_about(table, these)
        self.counts[table.name] += self.change.connection.execute(delete(table).where(*these)).rowcount

    def delete_each(self, column: Column[Any], values: Collection[object]) -> None:
        """Delete the rows that have any of these values in a column."""
        for page in in_pages(values):
            self.delete(column.table, column.in_(page))

    def _note_announced(self, table: Table, these: Sequence[ColumnElement[bool]]) -> None:
        if table_rule(table).is_announced:
            for row in self.rows(select(table).where(*these)):
                self.names.update([row.name] if row.name else [])
                self.texts.update([row.gist] if getattr(row, "judged_by", None) == Judge.MODEL else [])

    def _delete_jobs_about(self, table: Table, these: Sequence[ColumnElement[bool]]) -> None:
        fields = {kind.task: field for kind in KINDS.values() if (field := kind.args.subject_field(table.name))}
        if fields and (ids := set(self.change.connection.scalars(select(table.c.id).where(*these)))):
            of_kinds = select(jobs.c.id, jobs.c.task, jobs.c.argument).where(jobs.c.task.in_(fields))
            theirs = self.rows(of_kinds.filter_by(namespace=self.scope.namespace))
            self.delete_each(jobs.c.id, [it.id for it in theirs if (it.argument or {}).get(fields[it.task]) in ids])

    def note_lessons(self, deleted: Iterable[LessonRow]) -> None:
        """Count deleted lessons, and note their ids and a language model's or an operator's wording of them."""
        for lesson in deleted:
            self.counts["lessons"] += 1
            self.names.add(lesson.name)
            self.texts.update([lesson.text] if lesson.judged_by == Judge.MODEL or lesson.edited_at else [])
