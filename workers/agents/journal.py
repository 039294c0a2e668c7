"""An agent's journal has a line for each thing that happened to it. Its evolution log has what changed it."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, func, insert, select

from workers.agents.responses import JournalEntry
from workers.agents.tables import journal
from workers.store.transactions import Change

# The events of the evolution log whose lines are told to the agent in its standing.
HEURISTIC_ADOPTED, SELF_KNOWLEDGE, STRATEGY_RECOMMENDED = "strategy_adopted", "self_knowledge", "strategy_recommended"


class JournalLine(NamedTuple):
    """A line that is about to be written to an agent's journal, or with `is_evolution` to its evolution log."""

    agent: str
    message_id: int | None
    at: datetime
    event: str
    text: str
    is_evolution: bool = False


def write_journal(change: Change, lines: Iterable[JournalLine]) -> None:
    """Append lines to their agents' journals and evolution logs."""
    if rows := [line._asdict() for line in lines]:
        change.connection.execute(insert(journal).values(namespace=change.namespace), rows)


def read_journal(
    connection: Connection, namespace: str, agent: str, *, evolution: bool, limit: int, offset: int = 0
) -> list[JournalEntry]:
    """Return the latest lines of an agent's journal or evolution log, the oldest of them first."""
    lines = select(journal).where(
        journal.c.namespace == namespace, journal.c.agent == agent, journal.c.is_evolution == evolution
    )
    return [
        JournalEntry(**row)
        for row in connection.execute(lines.order_by(journal.c.id.desc()).offset(offset).limit(limit)).mappings()
    ][::-1]


def latest_texts(connection: Connection, namespace: str, agent: str, event: str, *, limit: int) -> list[str]:
    """Return the texts of an event's latest lines in an agent's evolution log, each once and the latest first."""
    texts = select(journal.c.text).filter_by(namespace=namespace, agent=agent, event=event, is_evolution=True)
    return list(connection.scalars(texts.group_by(journal.c.text).order_by(func.max(journal.c.id).desc()).limit(limit)))
