"""Give imported rows ids that are free here. A table's ids move only up, and where they can, all by one amount.

So their order holds, and a reader's cursor, such as `after` for notices, skips nothing.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Table, func, select, text

from workers.admin.tables import metadata
from workers.admin.transfer.file_format import is_numbered
from workers.delivery.kinds import KINDS
from workers.hypotheses.review.reviews import label_of

# The columns that hold a row's id with no foreign key to say so.
LOOSE_REFERENCES = {
    "lessons": {"yields_to": "lessons", "decision": "lessons"},
    "beliefs": {"event_id": "belief_events"},
    "active_agents": {"latest_id": "activity"},
    "reflect_states": {"reflected_id": "activity", "noted_id": "activity"},
    "ledger_observations": {"written_by": "reflect_runs"},
}
ARTIFACTS = {"ledger": "ledger_observations", "activity": "activity", "proposals": "proposals"}


def can_reserve(connection: Connection, table: Table) -> bool:
    """Whether ids can be set aside in a table. In some, SQLite just goes on from the highest row."""
    return connection.dialect.name != "sqlite" or bool(table.dialect_options["sqlite"]["autoincrement"])


def reserve_ids(connection: Connection, name: str, lowest: int, highest: int) -> int:
    """Set aside free ids in a table for an export's range, and return the amount to add to each."""
    table = metadata.tables[name]
    if connection.dialect.name == "sqlite":
        ever_used = connection.scalar(text("DELETE FROM sqlite_sequence WHERE name = :it RETURNING seq"), {"it": name})
        offset = max(0, max(ever_used or 0, _highest_id(connection, table)) + 1 - lowest)
        connection.execute(
            text("INSERT INTO sqlite_sequence VALUES (:it, :seq)"), {"it": name, "seq": highest + offset}
        )
        return offset
    connection.execute(text(f"LOCK TABLE {table.name} IN SHARE ROW EXCLUSIVE MODE"))  # No insert takes an id meanwhile.
    sequence = func.pg_get_serial_sequence(table.name, "id")
    offset = max(0, int(connection.execute(select(func.nextval(sequence))).scalar_one()) - lowest)
    connection.execute(select(func.setval(sequence, highest + offset)))
    return offset


def _highest_id(connection: Connection, table: Table) -> int:
    return connection.scalar(select(func.max(table.c.id))) or 0


class Renumbering:
    """Moves the ids in imported rows, given each table's range in the file and its offset here.

    A table with no offset is one where ids cannot be reserved. Its rows get theirs from `place`.
    """

    def __init__(self, ranges: Mapping[str, tuple[int, int]], offsets: Mapping[str, int]) -> None:
        self._ranges, self._offsets = ranges, offsets
        self._placed: dict[str, dict[int, int]] = {name: {} for name in ranges.keys() - offsets.keys()}

    def place(self, connection: Connection, table: Table, rows: Sequence[dict[str, Any]]) -> None:
        """Give free ids to rows that this transaction inserts, if their table has no offset."""
        if table.name in self._placed:
            taken = _highest_id(connection, table)
            for row in rows:
                taken = max(taken + 1, row["id"])
                self._placed[table.name][row["id"]] = taken
                row["id"] = taken

    def range_here(self, name: str) -> tuple[int, int]:
        """Return the lowest and the highest id that were reserved in a table."""
        lowest, highest = self._ranges[name]
        return lowest + self._offsets[name], highest + self._offsets[name]

    def apply(self, table: Table, row: dict[str, Any]) -> None:
        """Change in place a row's id and each id that it refers to, even inside its JSON."""
        if is_numbered(table) and table.name not in self._placed:
            row["id"] = self._exact(table.name, row["id"])
        for key in table.foreign_keys:
            if isinstance(row[key.parent.name], int):
                row[key.parent.name] = self._exact(key.column.table.name, row[key.parent.name])
        for column, target in LOOSE_REFERENCES.get(table.name, {}).items():
            row[column] = row[column] and self._loose(target, row[column])
        if table.name == "jobs" and row["argument"]:
            self._in_a_job(row)
        elif table.name == "counters" and row["name"].startswith("notices:"):
            row["value"] = self._loose("notices", row["value"])
        elif table.name == "proposals":
            self._in_a_candidate(row["candidate"])
        elif table.name == "reflect_runs":
            for candidate in row["held"] or ():
                self._in_a_candidate(candidate)

    def _exact(self, target: str, old: int) -> int:
        """Return the new id of a row that the file must hold."""
        lowest, highest = self._ranges[target]
        if not lowest <= old <= highest:
            raise ValueError(f"it refers to row {old} of {target}, which the file does not hold")
        return self._placed[target][old] if target in self._placed else old + self._offsets[target]

    def _loose(self, target: str, old: int) -> int:
        """Return the new id for a reference whose row may be gone.

        It must then not come to mean a row that is yet to be written.
        """
        if target not in self._ranges:
            return 0
        lowest, highest = self._ranges[target]
        return min(max(old, lowest - 1), highest) + self._offsets[target]

    def _in_a_job(self, job: dict[str, Any]) -> None:
        argument, targets = job["argument"], KINDS[job["task"]].args.id_fields()
        for name in targets.keys() & argument.keys():
            argument[name] = self._loose(targets[name].table, argument[name])
        if "review" in argument:
            job["label"] = label_of(argument["review"])

    def _in_a_candidate(self, candidate: dict[str, Any]) -> None:
        if candidate["artifact"]:
            candidate["records"] = [self._loose(ARTIFACTS[candidate["artifact"]], it) for it in candidate["records"]]
