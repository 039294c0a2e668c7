"""The decisions made about a message, kept with its effects so that `explain` can show them."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, insert

from workers.delivery.tables import trail


class Decision(NamedTuple):
    """What one step decided about a message, why, and the record that it concerns."""

    message_id: int
    step: str
    outcome: str
    detail: str
    record_id: str | None = None


def record_decisions(connection: Connection, decisions: Iterable[Decision]) -> None:
    """Add decisions to their messages' trails."""
    if rows := [decision._asdict() for decision in decisions]:
        connection.execute(insert(trail), rows)
