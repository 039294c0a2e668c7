"""Hypotheses, the evidence about them, and the reviews that go over them."""

from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Index, Integer, Table, Text, UniqueConstraint

from workers.judgement.meaning import meaning_columns
from workers.store.declarations import (
    BLANK_IF_QUOTING,
    DELETE_IF_KEYS_OR_VALUES_QUOTE,
    DELETE_IF_QUOTING,
    DELETE_WITH_AGENT,
    GOES_WITH_SOURCE,
    NOT_USER_TEXT,
    OWN_STEP,
    SOURCES_WORDS,
    kept_for,
    kept_until_forgotten,
    kept_with_parent,
)
from workers.store.schema import RowId, UtcTime, metadata

_JSON = JSON(none_as_null=True)

hypotheses = Table(
    "hypotheses",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("name", Text, nullable=False, info=GOES_WITH_SOURCE),
    Column("agent", Text, nullable=False, info=OWN_STEP),
    Column("stage", Text, nullable=False, info=NOT_USER_TEXT),
    Column("horizon", Text, nullable=False, info=NOT_USER_TEXT),
    Column("category", Text, nullable=False, info=GOES_WITH_SOURCE),
    Column("confidence", Double, nullable=False),
    Column("stated_confidence", Double, nullable=False),
    Column("calibrated_confidence", Double, nullable=False),
    Column("formed_at", UtcTime, nullable=False),
    Column("resolves_no_earlier_than", UtcTime, nullable=False),
    Column("resolves_by", UtcTime, nullable=False),
    Column("stored_at", UtcTime, nullable=False),
    Column("ends_with_session", Boolean, nullable=False),
    Column("message_id", RowId, ForeignKey("messages.id"), index=True),
    Column("source_goal", Text, info=GOES_WITH_SOURCE),
    Column("session_id", Text, info=GOES_WITH_SOURCE),
    Column("briefing_id", Text, info=NOT_USER_TEXT),
    Column("judged_by", Text, nullable=False, info=NOT_USER_TEXT),
    Column("hypothesis_type", Text, info=GOES_WITH_SOURCE),
    Column("evaluation_method", Text, info=GOES_WITH_SOURCE),
    Column("research_depth", Text, info=GOES_WITH_SOURCE),
    Column("impact", Double),
    # Resolving.
    Column("waits_for", Text, info=BLANK_IF_QUOTING),
    Column("gap_type", Text, info=NOT_USER_TEXT),
    Column("shelved_at", UtcTime),
    Column("outcome", Text, info=NOT_USER_TEXT),
    Column("outcome_at", UtcTime),  # When it became known, by the evidence's own time.
    Column("closed_at", UtcTime),  # When we closed it. Imported history has none.
    Column("surprise", Integer),
    Column("agreement", Text, info=NOT_USER_TEXT),
    Column("had_open_goal", Boolean),
    Column("dissent", Text, info=BLANK_IF_QUOTING),  # Evidence against the outcome that came after it.
    # Learning.
    Column("awaits_learning", Boolean, nullable=False),
    Column("awaits_belief", Boolean),  # The belief loop has yet to take its outcome in.
    Column("reflected_at", UtcTime),
    Column("cause", Text, info=NOT_USER_TEXT),  # Of a miss.
    Column("encoding_score", Double),
    Column("replayed_at", UtcTime),
    Column("replay_count", Integer, nullable=False),
    # The long ones come last, so that SQLite can read the others without them.
    Column("sources", _JSON, info=GOES_WITH_SOURCE),
    Column("applied", _JSON, info=GOES_WITH_SOURCE),
    Column("consulted", _JSON, info=GOES_WITH_SOURCE),  # For one from a spark: why each lesson was, by its id.
    Column("check", _JSON, info=GOES_WITH_SOURCE),
    Column("claim", Text, nullable=False, info=SOURCES_WORDS),
    Column("resolution_criteria", Text, info=GOES_WITH_SOURCE),
    Column("resolution_url", Text, info=GOES_WITH_SOURCE),
    Column("reasoning", Text, info=GOES_WITH_SOURCE),
    Column("premortem", Text, info=GOES_WITH_SOURCE),
    Column("adjustments", _JSON, info=GOES_WITH_SOURCE),  # Why the confidence is not the stated one.
    Column("resolves_when", Text, info=GOES_WITH_SOURCE),
    Column("consumer", Text, info=GOES_WITH_SOURCE),
    Column("outcome_detail", Text, info=BLANK_IF_QUOTING),
    Column("context", _JSON, info=GOES_WITH_SOURCE),
    Column("reconciliation", _JSON, info=GOES_WITH_SOURCE),
    Column("lessons", _JSON, info=OWN_STEP),
    Column("replay_note", Text, info=BLANK_IF_QUOTING),
    *meaning_columns(GOES_WITH_SOURCE),
    UniqueConstraint("namespace", "name"),
    Index(None, "namespace", "id"),
    Index(None, "namespace", "stage", "id"),
    Index(None, "namespace", "agent", "outcome_at"),
    Index(None, "namespace", "agent", "stage", "confidence", "outcome"),  # All that a calibration reads.
    Index(None, "namespace", "awaits_learning", "surprise"),
    Index(None, "namespace", "awaits_belief"),
    Index(None, "namespace", "closed_at"),
    sqlite_autoincrement=True,
    info=kept_until_forgotten(is_announced=True),
)

# By name, as it may arrive before its hypothesis.
evidence = Table(
    "hypothesis_evidence",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("hypothesis", Text, nullable=False, info=GOES_WITH_SOURCE),
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), index=True),
    Column("source", Text, nullable=False, info=GOES_WITH_SOURCE),
    Column("source_type", Text, nullable=False, info=NOT_USER_TEXT),
    Column("verdict", Text, nullable=False, info=NOT_USER_TEXT),
    Column("at", UtcTime, nullable=False),
    Column("stored_at", UtcTime, nullable=False),
    Column("pointer", Text, info=GOES_WITH_SOURCE),
    Column("override", Text, info=GOES_WITH_SOURCE),
    Column("detail", Text, nullable=False, info=GOES_WITH_SOURCE),
    Index(None, "namespace", "hypothesis"),
    sqlite_autoincrement=True,
    info=kept_until_forgotten(),
)

# When outside sources were last asked. It is kept apart, as asking changes no hypothesis.
lookups = Table(
    "hypothesis_lookups",
    metadata,
    Column("hypothesis_id", RowId, ForeignKey("hypotheses.id", ondelete="CASCADE"), primary_key=True),
    Column("checked_at", UtcTime),
    Column("researched_at", UtcTime),
    info=kept_with_parent(),
)

# How many reflections have had each cause. A hit has the empty one.
causes = Table(
    "reflection_causes",
    metadata,
    Column("namespace", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("agent", Text, primary_key=True, info=DELETE_WITH_AGENT),
    Column("category", Text, primary_key=True, info=OWN_STEP),
    Column("cause", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("reflections", Integer, nullable=False),
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="SET NULL")),
    Column("signature", Text, info=NOT_USER_TEXT),
    Index(None, "message_id"),
    info=kept_until_forgotten(),
)

# These kinds of triggered review file no goal. The agent's standing reads them.
UNDERCONFIDENCE, POSSIBLE_STRENGTH = "underconfidence", "possible_strength"

triggered_reviews = Table(
    "triggered_reviews",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("agent", Text, nullable=False, info=DELETE_WITH_AGENT),
    Column("kind", Text, nullable=False, info=NOT_USER_TEXT),
    Column("subject", Text, nullable=False, info=DELETE_IF_QUOTING),
    Column("category", Text, nullable=False, info=DELETE_IF_QUOTING),
    Column("at", UtcTime, nullable=False),
    Column("has_sparked", Boolean, nullable=False),
    Column("text", Text, nullable=False, info=DELETE_IF_QUOTING),
    UniqueConstraint("namespace", "agent", "kind", "subject"),
    Index(None, "namespace", "at"),
    info=kept_until_forgotten(),
)

reviews = Table(
    "reviews",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("mode", Text, nullable=False, info=NOT_USER_TEXT),
    Column("agent", Text, info=DELETE_WITH_AGENT),
    Column("hypothesis", Text, info=DELETE_IF_QUOTING),
    Column("started_at", UtcTime, nullable=False),
    Column("finished_at", UtcTime),
    Column("results", JSON, nullable=False, info=DELETE_IF_KEYS_OR_VALUES_QUOTE),  # By step.
    Index(None, "namespace", "id"),
    sqlite_autoincrement=True,
    info=kept_for(90),
)
