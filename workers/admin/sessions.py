"""The dashboard's sessions. Each has a row, so that signing out ends it for every copy of its cookie."""

import secrets
from datetime import timedelta

from sqlalchemy import delete, insert, select

from workers.admin.tables import dashboard_sessions
from workers.store import clock
from workers.store.transactions import Store

LASTS = timedelta(hours=12)


def start_session(store: Store) -> str:
    """Start a session, and return its id."""
    session_id, now = secrets.token_hex(16), clock.now()
    with store.write() as connection:
        connection.execute(delete(dashboard_sessions).where(dashboard_sessions.c.ends_at <= now))
        connection.execute(insert(dashboard_sessions).values(id=session_id, ends_at=now + LASTS))
    return session_id


def is_live(store: Store, session_id: str) -> bool:
    """Whether a session has been started, and has neither been ended nor run out."""
    with store.read() as connection:
        ends_at = connection.scalar(select(dashboard_sessions.c.ends_at).filter_by(id=session_id))
    return ends_at is not None and ends_at > clock.now()


def end_session(store: Store, session_id: str) -> None:
    """End a session, if it has not ended yet."""
    with store.write() as connection:
        connection.execute(delete(dashboard_sessions).filter_by(id=session_id))
