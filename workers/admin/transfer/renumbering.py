"""Give imported rows ids that are free here. A table's ids all move by one amount, and only up.

So their order holds, and a reader's cursor, such as `after` for notices, skips nothing.
"""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, Table, func, select, text

from workers.admin.tables import metadata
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
_ARTIFACTS = {"ledger": "ledger_observations", "activity": "activity", "proposals": "proposals"}


def reserve_ids(connection: Connection, name: str, lowest: int, highest: int) -> int:
    """Find free ids in a table for an export's range, and return the amount to add to each.

    On SQLite they stay free only while this transaction lasts.
    """
    table = metadata.tables[name]
    if connection.dialect.name == "sqlite":
        ever_used = connection.scalar(text("SELECT seq FROM sqlite_sequence WHERE name = :name"), {"name": name})
        return max(0, max(ever_used or 0, connection.scalar(select(func.max(table.c.id))) or 0) + 1 - lowest)
    connection.execute(text(f"LOCK TABLE {table.name} IN SHARE ROW EXCLUSIVE MODE"))  # No insert takes an id meanwhile.
    sequence = func.pg_get_serial_sequence(table.name, "id")
    offset = max(0, int(connection.execute(select(func.nextval(sequence))).scalar_one()) - lowest)
    connection.execute(select(func.setval(sequence, highest + offset)))
    return offset


class Renumbering:
    """Moves the ids in imported rows, given each table's range in the file and its offset here."""

    def __init__(self, ranges: Mapping[str, tuple[int, int]], offsets: Mapping[str, int]) -> None:
        self._ranges, self._offsets = ranges, offsets

    def apply(self, table: Table, row: dict[str, Any]) -> None:
        """Change in place a row's id and each id that it refers to, even inside its JSON."""
        if table.name in self._ranges:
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
        return old + self._offsets[target]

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
            candidate["records"] = [self._loose(_ARTIFACTS[candidate["artifact"]], it) for it in candidate["records"]]
