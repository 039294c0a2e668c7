"""Beliefs in the store: the feeds, their entries, each claim's verdict, the log, links and citations."""

from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Index, LargeBinary, Table, Text, UniqueConstraint

from workers.store.declarations import (
    DELETE_IF_QUOTING,
    GOES_WITH_SOURCE,
    KEPT,
    NOT_USER_TEXT,
    OWN_STEP,
    SOURCES_WORDS,
    kept_until_forgotten,
)
from workers.store.schema import RowId, UtcTime, metadata

feeds = Table(
    "belief_feeds",
    metadata,
    Column("namespace", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("name", Text, primary_key=True, info=DELETE_IF_QUOTING),
    Column("at", UtcTime, nullable=False),
    Column("problem", Text, info=GOES_WITH_SOURCE),
    info=kept_until_forgotten(),
)

entries = Table(
    "belief_entries",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("feed", Text, nullable=False, info=GOES_WITH_SOURCE),
    Column("node_id", Text, nullable=False, info=NOT_USER_TEXT),
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), index=True),
    Column("truth_value", Text, nullable=False, info=NOT_USER_TEXT),
    Column("confidence", Double, nullable=False),
    Column("source", Text, nullable=False, info=GOES_WITH_SOURCE),
    Column("is_annotation", Boolean, nullable=False),
    Column("place", Text, info=GOES_WITH_SOURCE),
    Column("claim", Text, nullable=False, info=SOURCES_WORDS),
    Column("evidence", Text, info=SOURCES_WORDS),
    Index(None, "namespace", "feed"),
    Index(None, "namespace", "node_id"),
    sqlite_autoincrement=True,
    info=kept_until_forgotten(),
)

beliefs = Table(
    "beliefs",
    metadata,
    Column("namespace", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("node_id", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("is_stale", Boolean, nullable=False),  # Its entries have changed since its verdict.
    Column("truth_value", Text, info=NOT_USER_TEXT),
    Column("opinion", JSON(none_as_null=True), info=NOT_USER_TEXT),
    Column("is_escalated", Boolean, nullable=False),
    Column("event_id", RowId),  # Its last.
    Column("subject", Text, nullable=False, info=OWN_STEP),  # Of a research claim.
    Column("is_prediction", Boolean, nullable=False),  # It was first seen as a hypothesis.
    Column("embedded_by", Text, nullable=False, info=NOT_USER_TEXT),  # Empty until it has met its neighbours.
    Column("vector", LargeBinary, info=OWN_STEP),
    Column("claim", Text, nullable=False, info=OWN_STEP),
    Index(None, "namespace", "is_stale"),
    Index(None, "namespace", "embedded_by"),
    info=kept_until_forgotten(),
)

events = Table(
    "belief_events",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("node_id", Text, nullable=False, info=NOT_USER_TEXT),
    Column("at", UtcTime, nullable=False),
    Column("from_truth_value", Text, info=NOT_USER_TEXT),
    Column("to_truth_value", Text, nullable=False, info=NOT_USER_TEXT),
    Column("to_opinion", JSON(none_as_null=True), info=NOT_USER_TEXT),
    Column("trigger", Text, nullable=False, info=KEPT),
    Column("evidence", Text, nullable=False, info=OWN_STEP),
    Index(None, "namespace", "id"),
    sqlite_autoincrement=True,
    info=kept_until_forgotten(),
)

links = Table(
    "belief_links",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("first_id", Text, nullable=False, info=NOT_USER_TEXT),
    Column("second_id", Text, nullable=False, info=NOT_USER_TEXT),
    Column("relation", Text, nullable=False, info=NOT_USER_TEXT),
    Column("status", Text, nullable=False, info=NOT_USER_TEXT),
    UniqueConstraint("namespace", "first_id", "second_id"),
    sqlite_autoincrement=True,
    info=kept_until_forgotten(),
)

citations = Table(
    "belief_citations",
    metadata,
    Column("namespace", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("url", Text, primary_key=True, info=DELETE_IF_QUOTING),
    Column("is_verified", Boolean, nullable=False),
    Column("tried_at", UtcTime),
    info=kept_until_forgotten(),
)
