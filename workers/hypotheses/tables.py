"""Hypotheses."""

from sqlalchemy import JSON, Column, Double, ForeignKey, Index, Table, Text, UniqueConstraint

from workers.judgement.meaning import meaning_columns
from workers.store.schema import RowId, UtcTime, metadata

OPEN_STAGES = ("discovered", "active")
MICRO = "micro"

hypotheses = Table(
    "hypotheses",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("stage", Text, nullable=False),
    Column("outcome", Text),
    Column("horizon", Text, nullable=False),
    Column("category", Text, nullable=False),
    Column("confidence", Double, nullable=False),
    Column("stated_confidence", Double, nullable=False),
    Column("formed_at", UtcTime, nullable=False),
    Column("resolves_no_earlier_than", UtcTime, nullable=False),
    Column("resolves_by", UtcTime, nullable=False),
    Column("message_id", RowId, ForeignKey("messages.id"), index=True),
    Column("source_goal", Text),
    Column("session_id", Text),
    Column("briefing_id", Text),  # The context that was consulted.
    Column("judged_by", Text, nullable=False),
    Column("claim", Text, nullable=False),
    Column("resolution_criteria", Text),
    Column("premortem", Text),
    Column("adjustments", JSON, nullable=False),  # Why the confidence is not the stated one.
    Column("resolves_when", Text),
    Column("consumer", Text),
    *meaning_columns(),
    UniqueConstraint("namespace", "name"),
    Index(None, "namespace", "stage", "category"),
    sqlite_autoincrement=True,
)
