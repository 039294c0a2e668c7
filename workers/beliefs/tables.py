"""Beliefs in the store: the feeds, their entries, each claim's verdict, the log, links and citations."""

from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Index, LargeBinary, Table, Text, UniqueConstraint

from workers.store.schema import RowId, UtcTime, metadata

feeds = Table(
    "belief_feeds",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("at", UtcTime, nullable=False),
    Column("problem", Text),
)

entries = Table(
    "belief_entries",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("feed", Text, nullable=False),
    Column("node_id", Text, nullable=False),
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), index=True),
    Column("truth_value", Text, nullable=False),
    Column("confidence", Double, nullable=False),
    Column("source", Text, nullable=False),
    Column("is_annotation", Boolean, nullable=False),
    Column("place", Text),
    Column("claim", Text, nullable=False),
    Column("evidence", Text),
    Index(None, "namespace", "feed"),
    Index(None, "namespace", "node_id"),
    sqlite_autoincrement=True,
)

beliefs = Table(
    "beliefs",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("node_id", Text, primary_key=True),
    Column("is_stale", Boolean, nullable=False),  # Its entries have changed since its verdict.
    Column("truth_value", Text),
    Column("opinion", JSON(none_as_null=True)),
    Column("is_escalated", Boolean, nullable=False),
    Column("event_id", RowId),  # Its last.
    Column("subject", Text, nullable=False),  # Of a research claim.
    Column("is_prediction", Boolean, nullable=False),  # It was first seen as a hypothesis.
    Column("embedded_by", Text, nullable=False),  # Empty until it has met its neighbours.
    Column("vector", LargeBinary),
    Column("claim", Text, nullable=False),
    Index(None, "namespace", "is_stale"),
    Index(None, "namespace", "embedded_by"),
)

events = Table(
    "belief_events",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("node_id", Text, nullable=False),
    Column("at", UtcTime, nullable=False),
    Column("from_truth_value", Text),
    Column("to_truth_value", Text, nullable=False),
    Column("to_opinion", JSON(none_as_null=True)),
    Column("trigger", Text, nullable=False),
    Column("evidence", Text, nullable=False),
    Index(None, "namespace", "id"),
    sqlite_autoincrement=True,
)

links = Table(
    "belief_links",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("first_id", Text, nullable=False),
    Column("second_id", Text, nullable=False),
    Column("relation", Text, nullable=False),
    Column("status", Text, nullable=False),
    UniqueConstraint("namespace", "first_id", "second_id"),
    sqlite_autoincrement=True,
)

citations = Table(
    "belief_citations",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("url", Text, primary_key=True),
    Column("is_verified", Boolean, nullable=False),
    Column("tried_at", UtcTime),
)
