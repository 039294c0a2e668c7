"""An agent's journal: a line for each thing that happened to it."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import insert

from workers.agents.tables import journal
from workers.store.transactions import Change


class JournalLine(NamedTuple):
    agent: str
    message_id: int | None
    at: datetime
    event: str
    text: str


def write_journal(change: Change, lines: Iterable[JournalLine]) -> None:
    if rows := [line._asdict() for line in lines]:
        change.connection.execute(insert(journal).values(namespace=change.namespace), rows)
