"""Lessons, the evidence for them, the text that recall searches, and the briefings given."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
    case,
    false,
    literal_column,
)

from workers.judgement.meaning import meaning_columns
from workers.store.schema import RowId, UtcTime, metadata

lessons = Table(
    "lessons",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("name", Text, nullable=False),  # rb-12 or guard-3: the id that users see.
    Column("text_key", Text, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("kind", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("status_reason", Text),
    Column("status_cause", Text),
    Column("yields_to", RowId, index=True),  # The lesson that it was merged into, or lost to.
    Column("settled", Boolean, nullable=False, server_default=false()),  # Deduplication has compared it.
    Column("is_templated", Boolean, nullable=False, server_default=false()),
    Column("blocking", Boolean, nullable=False, server_default=false()),
    Column("outcomes", Integer, nullable=False, server_default="0"),
    Column("helped", Integer, nullable=False, server_default="0"),
    Column("support", Integer, nullable=False),
    Column("category", Text, nullable=False),
    Column("type", Text, nullable=False),
    Column("applies_to", Text, nullable=False),
    Column("poignancy", Integer, nullable=False),
    Column("agent", Text, nullable=False),
    Column("origin", Text, nullable=False),
    Column("judged_by", Text, nullable=False),
    Column("first_seen_at", UtcTime, nullable=False),
    Column("last_seen_at", UtcTime, nullable=False),
    Column("tags", JSON, nullable=False),
    Column("title", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("when_to_use", Text, nullable=False),
    UniqueConstraint("namespace", "name"),
    UniqueConstraint("namespace", "text_key"),
    Index(None, "namespace", "revision"),
    Index(None, "namespace", "status"),
    Index(None, "namespace", "category", "status", "id"),
    Index(None, "namespace", "settled", "status"),
    sqlite_autoincrement=True,
)

# The lesson that a row's evidence counts for: its survivor if it is merged, else itself.
group_of = case((lessons.c.status == literal_column("'merged'"), lessons.c.yields_to), else_=lessons.c.id)

lesson_changes = Table(
    "lesson_changes",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("lesson_id", RowId, ForeignKey("lessons.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("at", UtcTime, nullable=False),
    Column("status", Text, nullable=False),
    Column("cause", Text, nullable=False),
    Column("reason", Text, nullable=False),
)

evidence = Table(
    "lesson_evidence",
    metadata,
    Column("lesson_id", RowId, ForeignKey("lessons.id", ondelete="CASCADE"), primary_key=True),
    Column("message_id", RowId, ForeignKey("messages.id"), primary_key=True, index=True),
    Column("judged_by", Text, nullable=False),
    Column("supports", Boolean, nullable=False),
    Column("briefing_id", Text),
)

# One for each distinct situation in which a lesson was learned.
passages = Table(
    "lesson_passages",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("lesson_id", RowId, ForeignKey("lessons.id", ondelete="CASCADE"), nullable=False),
    Column("message_id", RowId, ForeignKey("messages.id"), nullable=False, index=True),
    Column("digest", Text, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("embedded_by", Text, nullable=False),  # The model's fingerprint; empty until there are vectors.
    Column("situation", Text, nullable=False),
    Column("vectors", LargeBinary),
    UniqueConstraint("lesson_id", "digest"),
    Index(None, "namespace", "revision"),
    Index(None, "namespace", "embedded_by"),
    sqlite_autoincrement=True,
)

citations = Table(
    "lesson_citations",
    metadata,
    Column("lesson_id", RowId, ForeignKey("lessons.id", ondelete="CASCADE"), primary_key=True),
    Column("node_id", Text, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("doubt", Text),  # Set while that belief is false or contradicted.
    Index(None, "namespace", "node_id"),
)

briefings = Table(
    "briefings",
    metadata,
    Column("id", Text, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("at", UtcTime, nullable=False),
    Column("query", Text, nullable=False),
    Column("arm", Text, nullable=False, server_default="told"),  # Or empty; with a holdout, drawn or withheld.
    Column("outcome", Text),
    Index(None, "namespace", "at"),
)

briefed = Table(
    "briefed_lessons",
    metadata,
    Column("briefing_id", Text, ForeignKey("briefings.id", ondelete="CASCADE"), primary_key=True),
    Column("lesson_id", RowId, ForeignKey("lessons.id", ondelete="CASCADE"), primary_key=True, index=True),
    Column("rank", Integer, nullable=False),
)

patterns = Table(
    "patterns",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("name", Text),  # sig-N, from its second occurrence on.
    Column("status", Text, nullable=False),
    Column("is_meta", Boolean, nullable=False),
    Column("judged_by", Text, nullable=False),
    Column("first_message_id", RowId, ForeignKey("messages.id"), nullable=False),
    Column("held", Integer, nullable=False),
    Column("outcomes", Integer, nullable=False),
    Column("conditions", Text, nullable=False),
    Column("expected_outcome", Text, nullable=False),
    *meaning_columns(),
    UniqueConstraint("namespace", "name"),
)
