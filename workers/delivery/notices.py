"""What the service has for agents and operators. A notice is stored with its cause, and sent afterwards."""

from sqlalchemy import Connection, insert, select

from workers.delivery.jobs import enqueue_once
from workers.delivery.kinds import STREAM_NOTICES
from workers.delivery.responses import Notice
from workers.delivery.tables import notices
from workers.store.transactions import Change


def notify(change: Change, kind: str, *, agent: str, subject_id: str, text: str) -> None:
    """Store a notice, and queue the job that sends it.

    Under the namespace's lock, ids commit in order, so a reader's `after` misses none.
    """
    notice = {"kind": kind, "agent": agent, "subject_id": subject_id, "text": text}
    change.connection.execute(insert(notices).values(**notice, namespace=change.namespace, at=change.now))
    enqueue_once(change.connection, STREAM_NOTICES, namespace=change.namespace, label="notices")


def list_notices(
    connection: Connection, namespace: str, *, after: int = 0, agent: str | None = None, limit: int | None = None
) -> list[Notice]:
    """Return the notices after the id `after`, the oldest first."""
    statement = select(notices).where(notices.c.namespace == namespace, notices.c.id > after)
    if agent is not None:
        statement = statement.where(notices.c.agent == agent)
    return [Notice(**row) for row in connection.execute(statement.order_by(notices.c.id).limit(limit)).mappings()]
