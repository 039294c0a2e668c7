"""Hypotheses, the evidence about them, and the reviews that go over them."""

from typing import Any

from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Index, Integer, Row, Table, Text, UniqueConstraint

from workers.judgement.meaning import meaning_columns
from workers.store.schema import RowId, UtcTime, metadata

HypothesisRow = Row[Any]
_JSON = JSON(none_as_null=True)

hypotheses = Table(
    "hypotheses",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("stage", Text, nullable=False),
    Column("horizon", Text, nullable=False),
    Column("category", Text, nullable=False),
    Column("confidence", Double, nullable=False),
    Column("stated_confidence", Double, nullable=False),
    Column("calibrated_confidence", Double, nullable=False),
    Column("formed_at", UtcTime, nullable=False),
    Column("resolves_no_earlier_than", UtcTime, nullable=False),
    Column("resolves_by", UtcTime, nullable=False),
    Column("stored_at", UtcTime, nullable=False),
    Column("ends_with_session", Boolean, nullable=False),
    Column("message_id", RowId, ForeignKey("messages.id"), index=True),
    Column("source_goal", Text),
    Column("session_id", Text),
    Column("briefing_id", Text),
    Column("judged_by", Text, nullable=False),
    Column("hypothesis_type", Text),
    Column("evaluation_method", Text),
    Column("research_depth", Text),
    Column("impact", Double),
    # Resolving.
    Column("waits_for", Text),
    Column("gap_type", Text),
    Column("shelved_at", UtcTime),
    Column("outcome", Text),
    Column("outcome_at", UtcTime),  # When it became known, by the evidence's own time.
    Column("closed_at", UtcTime),  # When we closed it. Imported history has none.
    Column("surprise", Integer),
    Column("agreement", Text),
    Column("had_open_goal", Boolean),
    Column("dissent", Text),  # Evidence against the outcome that came after it.
    # Learning.
    Column("awaits_learning", Boolean, nullable=False),
    Column("awaits_belief", Boolean),  # The belief loop has yet to take its outcome in.
    Column("reflected_at", UtcTime),
    Column("cause", Text),  # Of a miss.
    Column("encoding_score", Double),
    Column("replayed_at", UtcTime),
    Column("replay_count", Integer, nullable=False),
    # The long ones come last, so that SQLite can read the others without them.
    Column("sources", _JSON),
    Column("applied", _JSON),
    Column("check", _JSON),
    Column("claim", Text, nullable=False),
    Column("resolution_criteria", Text),
    Column("resolution_url", Text),
    Column("reasoning", Text),
    Column("premortem", Text),
    Column("adjustments", _JSON),  # Why the confidence is not the stated one.
    Column("resolves_when", Text),
    Column("consumer", Text),
    Column("outcome_detail", Text),
    Column("context", _JSON),
    Column("reconciliation", _JSON),
    Column("lessons", _JSON),
    Column("replay_note", Text),
    *meaning_columns(),
    UniqueConstraint("namespace", "name"),
    Index(None, "namespace", "id"),
    Index(None, "namespace", "stage", "id"),
    Index(None, "namespace", "agent", "outcome_at"),
    Index(None, "namespace", "awaits_learning", "surprise"),
    Index(None, "namespace", "awaits_belief"),
    Index(None, "namespace", "closed_at"),
    sqlite_autoincrement=True,
)

# By name, as it may arrive before its hypothesis.
evidence = Table(
    "hypothesis_evidence",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("hypothesis", Text, nullable=False),
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), index=True),
    Column("source", Text, nullable=False),
    Column("source_type", Text, nullable=False),
    Column("verdict", Text, nullable=False),
    Column("at", UtcTime, nullable=False),
    Column("stored_at", UtcTime, nullable=False),
    Column("pointer", Text),
    Column("override", Text),
    Column("detail", Text, nullable=False),
    Index(None, "namespace", "hypothesis"),
    sqlite_autoincrement=True,
)

# When outside sources were last asked. It is kept apart, as asking changes no hypothesis.
lookups = Table(
    "hypothesis_lookups",
    metadata,
    Column("hypothesis_id", RowId, ForeignKey("hypotheses.id", ondelete="CASCADE"), primary_key=True),
    Column("checked_at", UtcTime),
    Column("researched_at", UtcTime),
)

# How many reflections have had each cause. A hit has the empty one.
causes = Table(
    "reflection_causes",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("category", Text, primary_key=True),
    Column("cause", Text, primary_key=True),
    Column("reflections", Integer, nullable=False),
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="SET NULL")),
    Column("signature", Text),
)

triggered_reviews = Table(
    "triggered_reviews",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("category", Text, nullable=False),
    Column("at", UtcTime, nullable=False),
    Column("has_sparked", Boolean, nullable=False),
    Column("text", Text, nullable=False),
    UniqueConstraint("namespace", "agent", "kind", "subject"),
    Index(None, "namespace", "at"),
)

reviews = Table(
    "reviews",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("mode", Text, nullable=False),
    Column("agent", Text),
    Column("hypothesis", Text),
    Column("started_at", UtcTime, nullable=False),
    Column("finished_at", UtcTime),
    Column("results", JSON, nullable=False),  # By step.
    Index(None, "namespace", "id"),
    sqlite_autoincrement=True,
)
