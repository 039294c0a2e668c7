"""Agents' closed sessions."""

from sqlalchemy import Column, ForeignKey, Table, Text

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
