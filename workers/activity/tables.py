"""What agents did and when, their closed sessions, measurements and routines, and the operator's replies."""

from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Index, Table, Text, false

from workers.store.declarations import (
    DELETE_WITH_AGENT,
    GOES_WITH_SOURCE,
    NOT_USER_TEXT,
    kept_until_forgotten,
    kept_with_parent,
)
from workers.store.schema import RowId, UtcTime, metadata

# Ids are given under the namespace's lock, so they commit in order and can serve as a cursor.
activity = Table(
    "activity",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), nullable=False, unique=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("agent", Text, nullable=False, info=GOES_WITH_SOURCE),
    Column("session", Text, nullable=False, info=GOES_WITH_SOURCE),
    Column("type", Text, nullable=False, info=NOT_USER_TEXT),
    Column("at", UtcTime, nullable=False),
    Column("name", Text, info=GOES_WITH_SOURCE),  # A goal's skill, a cost's source, a routine's id or a metric.
    Column("amount", Double),  # Dollars, or what was measured.
    Column("channel", Text, info=GOES_WITH_SOURCE),
    Column("failed", Boolean, nullable=False),
    Column("is_uncertain", Boolean, nullable=False, server_default=false()),
    Column("request", Text, info=GOES_WITH_SOURCE),  # The title of a goal that no schedule started.
    Column("tags", JSON(none_as_null=True), info=GOES_WITH_SOURCE),
    Index(None, "namespace", "agent", "id"),
    sqlite_autoincrement=True,
    info=kept_with_parent(),
)

# Lets a tick see who has been active without reading any activity.
active_agents = Table(
    "active_agents",
    metadata,
    Column("namespace", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("agent", Text, primary_key=True, info=DELETE_WITH_AGENT),
    Column("latest_id", RowId, nullable=False),
    info=kept_until_forgotten(),
)

sessions = Table(
    "sessions",
    metadata,
    Column("namespace", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("agent", Text, primary_key=True, info=GOES_WITH_SOURCE),
    Column("name", Text, primary_key=True, info=GOES_WITH_SOURCE),
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), nullable=False),
    Column("closed_at", UtcTime, nullable=False),
    Index(None, "message_id"),
    info=kept_with_parent(),
)

measurements = Table(
    "measurements",
    metadata,
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("metric", Text, nullable=False, info=GOES_WITH_SOURCE),
    Column("at", UtcTime, nullable=False),
    Column("value", Double, nullable=False),
    Index(None, "namespace", "metric", "at"),
    info=kept_with_parent(),
)

replies = Table(
    "operator_replies",
    metadata,
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("channel", Text, nullable=False, info=GOES_WITH_SOURCE),
    Column("at", UtcTime, nullable=False),
    Index(None, "namespace", "at"),
    info=kept_with_parent(),
)

routines = Table(
    "routines",
    metadata,
    Column("namespace", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("agent", Text, primary_key=True, info=DELETE_WITH_AGENT),
    Column("name", Text, primary_key=True, info=GOES_WITH_SOURCE),
    Column("described", JSON(none_as_null=True), info=GOES_WITH_SOURCE),
    # What an operator approved. It stands over `described`.
    Column("decided", JSON(none_as_null=True), info=GOES_WITH_SOURCE),
    Column("decided_by", Text, info=NOT_USER_TEXT),
    info=kept_until_forgotten(),
)
