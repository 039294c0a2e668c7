"""One act of forgetting: its transactions, and what it has removed so far."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar, TypeVarTuple

from sqlalchemy import Column, ColumnElement, Row, Select, Table, delete, select

from workers.admin.fence import Fence
from workers.admin.forget.scope import Scope
from workers.admin.ownership import PrimaryKey, allow_a_long_transaction, has_key, keys_of, owned_by
from workers.delivery.kinds import KINDS
from workers.delivery.tables import JobState, jobs
from workers.judgement.judge import Judge
from workers.lessons.rows import LessonRow
from workers.store.declarations import table_rule
from workers.store.sql import in_pages
from workers.store.transactions import Change

T = TypeVar("T")
Ts = TypeVarTuple("Ts")


@dataclass
class Removal:
    """One act of forgetting, with what it has removed so far."""

    fence: Fence
    scope: Scope
    counts: Counter[str] = field(default_factory=Counter)
    texts: set[str] = field(default_factory=set)
    """What the removed records and a language model's replies said. The messages' own words are read when needed."""
    names: set[str] = field(default_factory=set)
    """The ids of the removed records, as notices give them."""
    done: set[str] = field(default_factory=set)
    """The steps that are over."""
    _change: Change | None = None

    @classmethod
    def from_notes(cls, fence: Fence) -> "Removal":
        """Pick up a removal where an earlier process left it."""
        intent, *notes = fence.notes()
        noted = {name: {it for note in notes for it in note.get(name, ())} for name in ("texts", "names", "done")}
        return cls(fence, Scope(**intent["scope"]), Counter(), noted["texts"], noted["names"], noted["done"])

    @property
    def change(self) -> Change:
        """The transaction that is open."""
        if self._change is None:
            raise RuntimeError("This step of forgetting needs a transaction.")
        return self._change

    @contextmanager
    def within(self, change: Change) -> Iterator[None]:
        """Work in a transaction. The texts and names that it adds are noted in it, as their rows are then gone."""
        texts, names = self.texts, self.names
        self._change, self.texts, self.names = change, set(), set()
        try:
            yield
            if self.texts - texts or self.names - names:
                self.fence.note(change, texts=list(self.texts - texts), names=list(self.names - names))
        finally:
            texts |= self.texts
            names |= self.names
            self._change, self.texts, self.names = None, texts, names

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Open one short transaction."""
        with self.fence.pacer.change() as change, self.within(change):
            yield

    def each_page(self, items: Iterable[T], step: Callable[[list[T]], object]) -> None:
        """Do a step for each page of items, each in a transaction of its own."""
        for page in self.fence.pacer.pages(items):
            with self.transaction():
                step(page)

    def note_done(self, step: str) -> None:
        """Note that a step is over, so that whoever takes over skips it."""
        self.done.add(step)
        self.fence.note(self.change, done=[step])

    def rows(self, statement: Select[*Ts]) -> Iterator[Row[*Ts]]:
        """Read a result of any size, a few rows at a time. Outside a transaction, that holds no lock."""
        statement = statement.execution_options(yield_per=500)
        if self._change:
            yield from self._change.connection.execute(statement)
            return
        with self.fence.store.read() as connection:
            allow_a_long_transaction(connection)
            yield from connection.execute(statement)

    def delete(self, table: Table, *conditions: ColumnElement[bool]) -> None:
        """Delete a table's matching rows within the namespace."""
        self.delete_exactly(table, *self._owned(table), *conditions)

    def delete_exactly(self, table: Table, *these: ColumnElement[bool]) -> None:
        """Delete rows, with the jobs that work on them, and note what they were.

        The conditions must name rows by ids from this namespace. Naming it too would lead SQLite to read all of it.
        """
        if not self.scope.is_everything:
            self._note_announced(table, these)
            self._delete_jobs_about(table, these)
        self.counts[table.name] += self.change.connection.execute(delete(table).where(*these)).rowcount

    def delete_each(self, column: Column[Any], values: Collection[object]) -> None:
        """Delete the namespace's rows that have any of these values in a column."""
        for page in in_pages(values):
            self.delete(column.table, column.in_(page))

    def keys(self, table: Table, *conditions: ColumnElement[bool]) -> list[PrimaryKey]:
        """Return the primary keys of a table's matching rows within the namespace, read with no lock held."""
        return keys_of(self.fence.store, table, *self._owned(table), *conditions)

    def delete_in_pages(self, table: Table, keys: Iterable[PrimaryKey]) -> None:
        """Delete any number of rows, with a transaction for each page."""
        self.each_page(keys, lambda page: self.delete_exactly(table, has_key(table, page)))

    def _owned(self, table: Table) -> list[ColumnElement[bool]]:
        # The index of jobs starts with their state.
        return [owned_by(table, self.scope.namespace), *([jobs.c.state.in_(JobState)] if table is jobs else [])]

    def _note_announced(self, table: Table, these: Sequence[ColumnElement[bool]]) -> None:
        if table_rule(table).is_announced:
            for row in self.rows(select(table).where(*these)):
                self.names.update([row.name] if row.name else [])
                self.texts.update([row.gist] if getattr(row, "judged_by", None) == Judge.MODEL else [])

    def _delete_jobs_about(self, table: Table, these: Sequence[ColumnElement[bool]]) -> None:
        fields = {kind.task: field for kind in KINDS.values() if (field := kind.args.subject_field(table.name))}
        if fields and (ids := set(self.change.connection.scalars(select(table.c.id).where(*these)))):
            of_kinds = select(jobs.c.id, jobs.c.task, jobs.c.argument).where(jobs.c.task.in_(fields))
            theirs = self.rows(of_kinds.where(*self._owned(jobs)))
            doomed = [it.id for it in theirs if (it.argument or {}).get(fields[it.task]) in ids]
            self.delete_exactly(jobs, jobs.c.id.in_(doomed))

    def note_lessons(self, deleted: Iterable[LessonRow]) -> None:
        """Count deleted lessons, and note their ids and a language model's or an operator's wording of them."""
        for lesson in deleted:
            self.counts["lessons"] += 1
            self.names.add(lesson.name)
            self.texts.update([lesson.text] if lesson.judged_by == Judge.MODEL or lesson.edited_at else [])
