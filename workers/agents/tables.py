"""What is kept for each agent."""

from sqlalchemy import Column, ForeignKey, Index, Table, Text

from workers.store.schema import RowId, UtcTime, metadata

journal = Table(
    "journal",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), index=True),
    Column("at", UtcTime, nullable=False),
    Column("event", Text, nullable=False),
    Column("text", Text, nullable=False),
    Index(None, "namespace", "agent", "id"),
    sqlite_autoincrement=True,
)
