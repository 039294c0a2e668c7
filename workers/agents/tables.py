"""What is kept for each agent."""

from sqlalchemy import JSON, Boolean, Column, ForeignKey, Index, Integer, Table, Text, false

from workers.store.schema import RowId, UtcTime, metadata

journal = Table(
    "journal",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), index=True),
    Column("at", UtcTime, nullable=False),
    Column("is_evolution", Boolean, nullable=False, server_default=false()),
    Column("event", Text, nullable=False),
    Column("text", Text, nullable=False),
    Index(None, "namespace", "agent", "id"),
    sqlite_autoincrement=True,
)

agents = Table(
    "agents",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("goals", Integer, nullable=False, server_default="0"),
    Column("completed", Integer, nullable=False, server_default="0"),
    Column("chosen_stage", Text),
    Column("described_at", UtcTime),
    Column("program", Text),
    Column("skills", JSON),
)

purposes = Table(
    "agent_purposes",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("message_id", RowId, ForeignKey("messages.id")),
    Column("at", UtcTime, nullable=False),
    Column("judged_by", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("text", Text, nullable=False),
)

# Only the checks that no spark has answered yet.
alignment_checks = Table(
    "alignment_checks",
    metadata,
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("at", UtcTime, nullable=False),
    Column("aligned", Boolean, nullable=False),
    Index(None, "namespace", "agent", "at"),
)
