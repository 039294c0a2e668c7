"""Close sessions."""

from datetime import datetime

from workers.activity.tables import sessions
from workers.store.sql import add_to_counter, upsert
from workers.store.transactions import Change


def close_session(change: Change, agent: str, name: str, *, message_id: int, at: datetime) -> int | None:
    """Record that a session has closed.

    Returns how many the namespace has now closed, or None if this one was closed before.
    """
    row = {"namespace": change.namespace, "agent": agent, "name": name, "message_id": message_id, "closed_at": at}
    closed = change.connection.scalar(
        upsert(change.connection, sessions).values(row).on_conflict_do_nothing().returning(sessions.c.name)
    )
    return None if closed is None else add_to_counter(change.connection, change.namespace, "sessions")
