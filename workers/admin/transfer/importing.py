"""Read an export into a namespace that holds nothing yet. It is all or nothing."""

import io
import json
import shlex
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any

from pydantic import ValidationError
from sqlalchemy import Table, delete, insert, select, update
from sqlalchemy.exc import StatementError

from hotwash.errors import InvalidMessage, Refused
from workers.admin.ownership import OWNED_TABLES, allow_a_long_transaction, owned_by
from workers.admin.responses import Transferred
from workers.admin.tables import tokens
from workers.admin.transfer.file_format import READABLE_SCHEMAS, Header, decode_row, is_numbered
from workers.admin.transfer.renaming import rename
from workers.admin.transfer.renumbering import Renumbering, reserve_ids
from workers.delivery.tables import IN_FLIGHT, JobState, MessageState, jobs, messages
from workers.errors import describe_error
from workers.store.engine import is_outage
from workers.store.schema import counters, namespaces
from workers.store.sql import upsert
from workers.store.transactions import Change, Store

_TABLES = {table.name: table for table in OWNED_TABLES}
# A namespace gets these from beat, a recall or a new token, with nothing published. Rows of the file go beside them.
_INCIDENTAL = {"jobs", "reviews", "counters", "tokens", "briefings", "model_usage"}
_ROWS_PER_INSERT, _CHARACTERS_PER_INSERT = 500, 4_000_000
_NOTHING_IMPORTED = "Nothing was imported."


def import_namespace(store: Store, file: IO[bytes], *, namespace: str | None) -> Transferred:
    """Read an export into an empty namespace, and return how many rows each table had.

    With no namespace, it keeps the name that it was exported under.
    """
    lines = _lines(file)
    header = _read_header(next(lines, (1, ""))[1])
    namespace = namespace or header.namespace
    offsets = {}
    if store.engine.dialect.name == "postgresql":
        for name, ends in header.ids.items():
            with store.write() as connection:  # Short, as it locks a table that other namespaces use.
                offsets[name] = reserve_ids(connection, name, *ends)
    with store.change(namespace) as change:
        allow_a_long_transaction(change.connection)
        _require_empty(change)
        offsets = offsets or {name: reserve_ids(change.connection, name, *ends) for name, ends in header.ids.items()}
        loader = _Loader(change, Renumbering(header.ids, offsets), is_renamed=namespace != header.namespace)
        counts = loader.load(lines)
        revision = max(change.revision, header.revision + 1)
        this = update(namespaces).filter_by(name=namespace)
        change.connection.execute(this.values(revision=revision, purged_at=revision))
    return Transferred(namespace=namespace, rows=counts)


def _lines(file: IO[bytes]) -> Iterator[tuple[int, str]]:
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    try:
        yield from (it for it in enumerate(io.TextIOWrapper(file, encoding), 1) if it[1].strip())
    except UnicodeError:
        raise InvalidMessage(f"The file is not text. If it is compressed, unpack it. {_NOTHING_IMPORTED}") from None


def _read_header(line: str) -> Header:
    try:
        header = Header.model_validate_json(line)
    except ValidationError:
        raise InvalidMessage(
            "The file is not from `hotwash export`. For messages use `publish`, and for forecasts `hypotheses import`."
        ) from None
    if header.schema_revision not in READABLE_SCHEMAS:
        raise InvalidMessage(f"The export has schema {header.schema_revision}, from a newer release. Upgrade Hotwash.")
    if unknown := [name for name in header.ids if name not in _TABLES or not is_numbered(_TABLES[name])]:
        raise InvalidMessage(f"Line 1 names the table {unknown[0][:60]!r}, which has no ids. {_NOTHING_IMPORTED}")
    return header


def _require_empty(change: Change) -> None:
    for table in OWNED_TABLES:
        held = select(1).select_from(table).where(owned_by(table, change.namespace))
        held = held.where(messages.c.state != MessageState.FORGOTTEN) if table is messages else held
        if table.name not in _INCIDENTAL and change.connection.scalar(held.limit(1)):
            next_step = f"hotwash forget --everything --namespace {shlex.quote(change.namespace)}"
            raise Refused(
                f"Namespace '{change.namespace}' already holds data, and an import never merges. Give another "
                f"--namespace, or empty it with `{next_step}`."
            )


class _Loader:
    """Inserts the rows of an export in batches, renumbered and in their new namespace."""

    def __init__(self, change: Change, renumbering: Renumbering, *, is_renamed: bool) -> None:
        self._change, self._renumbering, self._is_renamed = change, renumbering, is_renamed
        self._table: Table = messages
        self._rows: list[dict[str, Any]] = []
        self._size = 0

    def load(self, lines: Iterator[tuple[int, str]]) -> dict[str, int]:
        """Insert the row on each line, and return the count for each table once the last line agrees with it."""
        counts = Counter[str]()
        for number, line in lines:
            try:
                given = json.loads(line)
                if "end" in given:
                    self._flush()
                    if given["end"] != counts or next(lines, None):
                        raise ValueError("lines were added or taken out")
                    return dict(counts)
                counts[given["table"]] += 1
                self._add(_TABLES[given["table"]], given["row"], size=len(line))
            except StatementError as error:
                if is_outage(error):
                    raise
                problem = f"The database refused a row at or before line {number}: {describe_error(error)}."
                raise InvalidMessage(f"{problem} {_NOTHING_IMPORTED}") from None
            except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
                problem = f"Line {number} is not as `hotwash export` wrote it ({describe_error(error)})."
                raise InvalidMessage(f"{problem} {_NOTHING_IMPORTED}") from None
        raise InvalidMessage(f"The file is cut short: its last line is missing. {_NOTHING_IMPORTED}")

    def _add(self, table: Table, given: dict[str, Any], *, size: int) -> None:
        if table is not self._table or len(self._rows) >= _ROWS_PER_INSERT or self._size >= _CHARACTERS_PER_INSERT:
            self._flush()
        if self._is_renamed and table is tokens:  # They were given out for the other namespace.
            return
        row = decode_row(table, given)
        self._renumbering.apply(table, row)
        if self._is_renamed:
            rename(table, row, self._change.namespace)
        if "namespace" in row:
            row["namespace"] = self._change.namespace
        if table is jobs and row["state"] in IN_FLIGHT:
            row |= {"state": JobState.WAITING, "lease": None, "lease_expires_at": None}
        self._table, self._size = table, self._size + size
        self._rows.append(row)

    def _flush(self) -> None:
        connection, table, rows = self._change.connection, self._table, self._rows
        self._rows, self._size = [], 0
        if not rows:
            return
        if table is messages:  # Only tombstones can be in the way, and an import is the operator's own wish.
            same = messages.c.key.in_([row["key"] for row in rows])
            connection.execute(delete(messages).where(same, messages.c.namespace + "" == self._change.namespace))
        if table is counters:  # No id that was given out here may be given out again.
            statement = upsert(connection, counters)
            is_higher = statement.excluded.value > counters.c.value
            connection.execute(
                statement.on_conflict_do_update(
                    index_elements=counters.primary_key, set_={"value": statement.excluded.value}, where=is_higher
                ),
                rows,
            )
        elif table.name in _INCIDENTAL:
            connection.execute(upsert(connection, table).on_conflict_do_nothing(), rows)
        else:
            connection.execute(insert(table), rows)
