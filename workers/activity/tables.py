"""Agents' closed sessions, and their measurements."""

from sqlalchemy import Column, Double, ForeignKey, Index, Table, Text

from workers.store.schema import RowId, UtcTime, metadata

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
    Column("agent", Text, nullable=False),
    Column("session_id", Text),
    Column("metric", Text, nullable=False),
    Column("at", UtcTime, nullable=False),
    Column("value", Double, nullable=False),
    Index(None, "namespace", "metric", "at"),
)
