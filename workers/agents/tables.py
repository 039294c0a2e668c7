"""What is kept for each agent."""

from sqlalchemy import JSON, Boolean, Column, ForeignKey, Index, Integer, Table, Text, false

from workers.store.declarations import (
    DELETE_IF_QUOTING,
    DELETE_WITH_AGENT,
    GOES_WITH_SOURCE,
    NOT_USER_TEXT,
    kept_until_forgotten,
    kept_with_parent,
)
from workers.store.schema import RowId, UtcTime, metadata

journal = Table(
    "journal",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("agent", Text, nullable=False, info=DELETE_WITH_AGENT),
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), index=True),
    Column("at", UtcTime, nullable=False),
    Column("is_evolution", Boolean, nullable=False, server_default=false()),
    Column("event", Text, nullable=False, info=NOT_USER_TEXT),
    Column("text", Text, nullable=False, info=DELETE_IF_QUOTING),
    Index(None, "namespace", "agent", "is_evolution", "id"),
    sqlite_autoincrement=True,
    info=kept_until_forgotten(),
)

agents = Table(
    "agents",
    metadata,
    Column("namespace", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("name", Text, primary_key=True, info=DELETE_WITH_AGENT),
    Column("goals", Integer, nullable=False, server_default="0"),
    Column("completed", Integer, nullable=False, server_default="0"),
    Column("chosen_stage", Text, info=NOT_USER_TEXT),
    Column("described_at", UtcTime),
    Column("program", Text, info=GOES_WITH_SOURCE),
    Column("skills", JSON, info=GOES_WITH_SOURCE),
    info=kept_until_forgotten(),
)

purposes = Table(
    "agent_purposes",
    metadata,
    Column("namespace", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("agent", Text, primary_key=True, info=DELETE_WITH_AGENT),
    Column("version", Integer, primary_key=True),
    Column("message_id", RowId, ForeignKey("messages.id")),
    Column("at", UtcTime, nullable=False),
    Column("judged_by", Text, nullable=False, info=NOT_USER_TEXT),
    Column("reason", Text, nullable=False, info=GOES_WITH_SOURCE),
    Column("text", Text, nullable=False, info=DELETE_IF_QUOTING),
    Index(None, "message_id"),
    info=kept_until_forgotten(),
)

# Only the checks that no spark has answered yet.
alignment_checks = Table(
    "alignment_checks",
    metadata,
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("agent", Text, nullable=False, info=GOES_WITH_SOURCE),
    Column("at", UtcTime, nullable=False),
    Column("aligned", Boolean, nullable=False),
    Index(None, "namespace", "agent", "at"),
    info=kept_with_parent(),
)
