"""What agents did and when, their closed sessions, measurements and routines, and the operator's replies."""

from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Index, Table, Text

from workers.store.schema import RowId, UtcTime, metadata

# Ids are given under the namespace's lock, so they commit in order and can serve as a cursor.
activity = Table(
    "activity",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), nullable=False, unique=True),
    Column("namespace", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("session", Text, nullable=False),
    Column("type", Text, nullable=False),
    Column("at", UtcTime, nullable=False),
    Column("name", Text),  # A goal's skill, a cost's source, a routine's id or a metric.
    Column("amount", Double),  # Dollars, or what was measured.
    Column("channel", Text),
    Column("failed", Boolean, nullable=False),
    Column("request", Text),  # The title of a goal that no schedule started.
    Column("tags", JSON(none_as_null=True)),
    Index(None, "namespace", "agent", "id"),
    sqlite_autoincrement=True,
)

# Lets a tick see who has been active without reading any activity.
active_agents = Table(
    "active_agents",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("latest_id", RowId, nullable=False),
)

sessions = Table(
    "sessions",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), nullable=False),
    Column("closed_at", UtcTime, nullable=False),
)

measurements = Table(
    "measurements",
    metadata,
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("metric", Text, nullable=False),
    Column("at", UtcTime, nullable=False),
    Column("value", Double, nullable=False),
    Index(None, "namespace", "metric", "at"),
)

replies = Table(
    "operator_replies",
    metadata,
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("channel", Text, nullable=False),
    Column("at", UtcTime, nullable=False),
    Index(None, "namespace", "at"),
)

routines = Table(
    "routines",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("described", JSON(none_as_null=True)),
    Column("decided", JSON(none_as_null=True)),  # What an operator approved. It stands over `described`.
    Column("decided_by", Text),
)
