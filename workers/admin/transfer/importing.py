"""Read an export into a namespace that holds nothing yet. It is all or nothing, though it is written page by page."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import IO, Any

from sqlalchemy import Connection, Table, delete, insert, select
from sqlalchemy.exc import SQLAlchemyError, StatementError

from hotwash.errors import InvalidMessage, Refused, ServiceUnavailable
from workers.admin.fence import HOLD_SECONDS, Fence
from workers.admin.ownership import OWNED_TABLES, owned_by
from workers.admin.responses import Transferred
from workers.admin.tables import metadata, tokens
from workers.admin.takeover import finish_abandoned
from workers.admin.transfer.clearing import WRITTEN_LAST, clear_import
from workers.admin.transfer.file_format import Header
from workers.admin.transfer.reading import NOTHING_IMPORTED, Line, blaming_line, read_export
from workers.admin.transfer.renaming import rename
from workers.admin.transfer.renumbering import Renumbering, can_reserve, reserve_ids
from workers.delivery.inbox import ENVELOPES, store_messages
from workers.delivery.tables import IN_FLIGHT, JobState, MessageState, jobs, messages
from workers.errors import describe_error
from workers.lessons.tables import briefings
from workers.store.engine import is_outage
from workers.store.fences import IMPORT, Fenced
from workers.store.schema import counters
from workers.store.sql import upsert
from workers.store.transactions import Change, Store

# A namespace gets these from beat, a recall or a new token, with nothing published. Rows of the file go beside them.
_INCIDENTAL = {"jobs", "reviews", "counters", "tokens", "briefings", "model_usage"}
_CHARACTERS_PER_PAGE = 2_000_000


def import_namespace(store: Store, file: IO[bytes], *, namespace: str | None) -> Transferred:
    """Read an export into an empty namespace, and return how many rows each table had.

    With no namespace, it keeps the name that it was exported under.
    """
    header, lines = read_export(file)
    counts = Counter(line.table.name for line in lines)  # A file that is not whole is refused before any write.
    namespace = namespace or header.namespace
    with Fence(store, namespace) as fence:
        finish_abandoned(fence)
        offsets = _reserve_ids(store, header)
        renumbering = Renumbering(header.ids, offsets)
        try:
            with fence.putting_up(IMPORT, hide=True) as change:
                _require_empty(change)
                fence.note(change, reserved={name: renumbering.range_here(name) for name in offsets})
        except Fenced as error:
            raise Refused(f"{error} If its process was killed, try again in {HOLD_SECONDS} s.") from None
        try:
            _Loader(fence, header, renumbering).load(read_export(file)[1])
        except Exception:
            with suppress(SQLAlchemyError, ServiceUnavailable):  # A job then clears it away.
                clear_import(fence)
            raise
    return Transferred(namespace=namespace, rows=dict(counts))


def _reserve_ids(store: Store, header: Header) -> dict[str, int]:
    offsets = {}
    for name, ends in header.ids.items():
        with store.write() as connection:  # One at a time, as on PostgreSQL each locks a table that others use.
            if can_reserve(connection, metadata.tables[name]):
                offsets[name] = reserve_ids(connection, name, *ends)
    return offsets


def _require_empty(change: Change) -> None:
    published = messages.c.state.in_([it for it in MessageState if it is not MessageState.FORGOTTEN])
    for table in OWNED_TABLES:
        held = select(1).select_from(table).where(owned_by(table, change.namespace))
        held = held.where(published) if table is messages else held
        # A table with no namespace has rows only where its parent does.
        if table.name not in _INCIDENTAL and "namespace" in table.c and change.connection.scalar(held.limit(1)):
            next_step = f"hotwash forget --everything --namespace {shlex.quote(change.namespace)}"
            raise Refused(
                f"Namespace '{change.namespace}' already holds data, and an import never merges. Give another "
                f"--namespace, or empty it with `{next_step}`."
            )


class _Loader:
    """Inserts the rows of an export behind a fence, renumbered and in their new namespace."""

    def __init__(self, fence: Fence, header: Header, renumbering: Renumbering) -> None:
        self._fence, self._header, self._renumbering = fence, header, renumbering
        self._is_renamed = fence.namespace != header.namespace
        self._line = 1

    def load(self, lines: Iterator[Line]) -> None:
        """Insert every row, and lift the fence."""
        last: list[tuple[Table, list[dict[str, Any]]]] = []
        try:
            for table, its_lines in groupby(lines, key=lambda it: it.table):
                if table in WRITTEN_LAST:
                    # Tokens were given out for the other namespace.
                    last += [] if self._is_renamed and table is tokens else [(table, self._moved(its_lines))]
                    continue
                for page in self._fence.pacer.pages(its_lines, weigh=lambda it: it.length / _CHARACTERS_PER_PAGE):
                    rows = self._moved(page)
                    with self._fence.pacer.change() as change:
                        self._insert(change, table, rows)
            with self._fence.lifting(min_revision=self._header.revision + 1) as change:
                for table, rows in last:
                    self._insert(change, table, rows)
        except StatementError as error:
            if is_outage(error):
                raise
            problem = f"The database refused a row at or before line {self._line}: {describe_error(error)}."
            raise InvalidMessage(f"{problem} {NOTHING_IMPORTED}") from None

    def _moved(self, lines: Iterable[Line]) -> list[dict[str, Any]]:
        rows = []
        for self._line, _, table, row in lines:
            with blaming_line(self._line):
                self._renumbering.apply(table, row)
                if self._is_renamed:
                    rename(table, row, self._fence.namespace)
                if "namespace" in row:
                    row["namespace"] = self._fence.namespace
                if table is jobs and row["state"] in IN_FLIGHT:
                    row |= {"state": JobState.WAITING, "lease": None, "lease_expires_at": None}
            rows.append(row)
        return rows

    def _insert(self, change: Change, table: Table, rows: Sequence[dict[str, Any]]) -> None:
        connection = change.connection
        with blaming_line(self._line):
            self._renumbering.place(connection, table, rows)
            if table is messages:
                self._insert_messages(change, rows)
            elif table is counters:
                _raise_counters(connection, rows)
            elif table is briefings:
                new = upsert(connection, table).on_conflict_do_nothing().returning(table.c.id)
                self._fence.note(change, briefings=connection.scalars(new, rows).all())
            elif table.name in _INCIDENTAL:
                connection.execute(upsert(connection, table).on_conflict_do_nothing(), rows)
            else:
                connection.execute(insert(table), rows)

    def _insert_messages(self, change: Change, rows: Sequence[dict[str, Any]]) -> None:
        """Insert messages in place of those with their keys.

        A forgotten one gives way, as an import is the operator's own wish. One that was published during the import
        becomes a repeat. Both are noted, and come back if the import fails.
        """
        same = messages.c.key.in_([row["key"] for row in rows]), messages.c.namespace + "" == change.namespace
        own = ~messages.c.id.between(*self._renumbering.range_here(messages.name))
        displaced = change.connection.execute(delete(messages).where(*same, own).returning(messages)).all()
        change.connection.execute(insert(messages), rows)
        if forgotten := [it.key for it in displaced if it.state == MessageState.FORGOTTEN]:
            self._fence.note(change, forgotten=forgotten)
        published = [it._asdict() for it in displaced if it.state != MessageState.FORGOTTEN]
        store_messages(change.connection, ENVELOPES.validate_python(published))


def _raise_counters(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    """Store counters, but lower none: no id that was given out here may be given out again."""
    statement = upsert(connection, counters)
    is_higher = statement.excluded.value > counters.c.value
    connection.execute(
        statement.on_conflict_do_update(
            index_elements=counters.primary_key, set_={"value": statement.excluded.value}, where=is_higher
        ),
        rows,
    )
