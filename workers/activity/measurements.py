"""Read published measurements."""

from datetime import datetime

from sqlalchemy import Connection, select

from workers.activity.tables import measurements


def values_between(connection: Connection, namespace: str, metric: str, start: datetime, end: datetime) -> list[float]:
    """Return the values of a metric that any agent measured in a period, the oldest first."""
    statement = select(measurements.c.value).where(
        measurements.c.namespace == namespace, measurements.c.metric == metric, measurements.c.at.between(start, end)
    )
    return list(connection.scalars(statement.order_by(measurements.c.at, measurements.c.message_id)))


def is_known_metric(connection: Connection, namespace: str, metric: str) -> bool:
    """Whether the namespace holds any measurement of this metric."""
    known = select(measurements.c.at).where(measurements.c.namespace == namespace, measurements.c.metric == metric)
    return connection.scalar(known.limit(1)) is not None
