"""Filed goals, and aspirations."""

from sqlalchemy import JSON, Column, ForeignKey, Index, Integer, Table, Text, UniqueConstraint

from workers.judgement.meaning import meaning_columns
from workers.store.schema import RowId, UtcTime, metadata

OPEN = "open"

goals = Table(
    "goals",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("status", Text, nullable=False),  # Open, completed, failed or dropped.
    Column("claimed_by", Text),
    Column("claim_expires_at", UtcTime),  # A claim is a time, so it ends by itself.
    Column("message_id", RowId, ForeignKey("messages.id"), index=True),
    Column("discovered_by", Text, nullable=False),
    Column("depth", Integer, nullable=False),
    Column("judged_by", Text, nullable=False),
    Column("filed_at", UtcTime, nullable=False),
    Column("not_before", UtcTime),
    Column("origin_signal", Text, nullable=False),
    Column("priority", Text, nullable=False),
    Column("category", Text, nullable=False),
    Column("discovery_type", Text),
    Column("aspiration_id", Text),
    Column("hypothesis_id", Text),
    Column("source", Text),
    Column("skill", Text),
    Column("handoff_from", Text, nullable=False),
    Column("handoff_to", Text),
    Column("participants", JSON, nullable=False),
    Column("blocked_by", JSON, nullable=False),
    Column("outcomes", JSON, nullable=False),
    Column("title", Text, nullable=False),
    Column("description", Text, nullable=False),
    *meaning_columns(),
    UniqueConstraint("namespace", "name"),
    Index(None, "namespace", "status"),
    Index(None, "namespace", "filed_at"),
    sqlite_autoincrement=True,
)

aspirations = Table(
    "aspirations",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("status", Text, nullable=False),
    Column("category", Text, nullable=False),
    Column("message_id", RowId, ForeignKey("messages.id")),  # Set where a spark created it.
    Column("description", Text, nullable=False),
    *meaning_columns(),
)
