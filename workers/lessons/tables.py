"""Lessons, the evidence for them, the text that recall searches, and the briefings given."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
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
from workers.store.declarations import (
    BLANK_IF_QUOTING,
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

lessons = Table(
    "lessons",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("name", Text, nullable=False, info=NOT_USER_TEXT),  # rb-12 or guard-3: the id that users see.
    Column("text_key", Text, nullable=False, info=NOT_USER_TEXT),
    Column("revision", BigInteger, nullable=False),
    Column("kind", Text, nullable=False, info=NOT_USER_TEXT),
    Column("status", Text, nullable=False, info=NOT_USER_TEXT),
    Column("status_reason", Text, info=BLANK_IF_QUOTING),
    Column("status_cause", Text, info=NOT_USER_TEXT),
    Column("yields_to", RowId, index=True),  # The lesson that it was merged into, lost to, or may conflict with.
    Column("settled", Boolean, nullable=False, server_default=false()),  # Deduplication has compared it.
    Column("is_templated", Boolean, nullable=False, server_default=false()),
    Column("blocking", Boolean, nullable=False, server_default=false()),
    Column("outcomes", Integer, nullable=False, server_default="0"),
    Column("helped", Integer, nullable=False, server_default="0"),
    Column("support", Integer, nullable=False),
    Column("category", Text, nullable=False, info=OWN_STEP),
    Column("type", Text, nullable=False, info=NOT_USER_TEXT),
    Column("applies_to", Text, nullable=False, info=NOT_USER_TEXT),
    Column("poignancy", Integer, nullable=False),
    Column("agent", Text, nullable=False, info=OWN_STEP),
    Column("origin", Text, nullable=False, info=NOT_USER_TEXT),
    Column("judged_by", Text, nullable=False, info=NOT_USER_TEXT),
    Column("first_seen_at", UtcTime, nullable=False),
    Column("last_seen_at", UtcTime, nullable=False),
    Column("project", Text, info=GOES_WITH_SOURCE),  # None where it holds everywhere.
    Column("pinned", Boolean, nullable=False, server_default=false()),
    Column("decision", RowId, index=True),  # Shared by a decision and its amendments: the id of one of them.
    Column("origin_file", Text, info=GOES_WITH_SOURCE),
    Column("edited_at", UtcTime),
    Column("learned_as", Text, index=True, info=NOT_USER_TEXT),  # The key of its words before the first edit.
    Column("tags", JSON, nullable=False, info=OWN_STEP),
    Column("title", Text, nullable=False, info=BLANK_IF_QUOTING),
    Column("text", Text, nullable=False, info=SOURCES_WORDS),
    Column("when_to_use", Text, nullable=False, info=BLANK_IF_QUOTING),
    UniqueConstraint("namespace", "name"),
    UniqueConstraint("namespace", "text_key"),
    Index(None, "namespace", "revision"),
    Index(None, "namespace", "status"),
    Index(None, "namespace", "category", "status", "id"),
    Index(None, "namespace", "settled", "status"),
    sqlite_autoincrement=True,
    info=kept_until_forgotten(),
)

# The lesson that a row's evidence counts for: its survivor if it is merged, else itself.
group_of = case((lessons.c.status == literal_column("'merged'"), lessons.c.yields_to), else_=lessons.c.id)


def in_group(lesson_id: int) -> ColumnElement[bool]:
    """Return the condition that a row's evidence counts for this lesson: it is the lesson, or is merged into it."""
    # The first half picks the rows by their indexes.
    return ((lessons.c.id == lesson_id) | (lessons.c.yields_to == lesson_id)) & (group_of == lesson_id)


lesson_changes = Table(
    "lesson_changes",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("lesson_id", RowId, ForeignKey("lessons.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("at", UtcTime, nullable=False),
    Column("status", Text, nullable=False, info=NOT_USER_TEXT),
    Column("cause", Text, nullable=False, info=NOT_USER_TEXT),
    Column("reason", Text, nullable=False, info=BLANK_IF_QUOTING),
    info=kept_with_parent(),
)

# Two lessons that an operator has said both stand. `lesson_id` is the lower.
kept_apart = Table(
    "lessons_kept_apart",
    metadata,
    Column("lesson_id", RowId, ForeignKey("lessons.id", ondelete="CASCADE"), primary_key=True),
    Column("other_id", RowId, ForeignKey("lessons.id", ondelete="CASCADE"), primary_key=True, index=True),
    info=kept_with_parent(),
)

evidence = Table(
    "lesson_evidence",
    metadata,
    Column("lesson_id", RowId, ForeignKey("lessons.id", ondelete="CASCADE"), primary_key=True),
    Column("message_id", RowId, ForeignKey("messages.id"), primary_key=True, index=True),
    Column("judged_by", Text, nullable=False, info=NOT_USER_TEXT),
    Column("supports", Boolean, nullable=False),
    Column("briefing_id", Text, info=NOT_USER_TEXT),
    Column("session", Text, index=True, info=NOT_USER_TEXT),  # See `session_key`.
    Index(None, "lesson_id", "supports", "message_id"),
    info=kept_with_parent(),
)

# What each completion's user said and its agent concluded. A session's decisions are put together from these.
turns = Table(
    "session_turns",
    metadata,
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),  # Among the user's messages in that completion.
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("session", Text, nullable=False, info=NOT_USER_TEXT),
    Column("at", UtcTime, nullable=False),
    Column("lesson_id", RowId, ForeignKey("lessons.id", ondelete="SET NULL"), index=True),  # Its thread.
    Column("reading", JSON, nullable=False, info=GOES_WITH_SOURCE),
    Column("embedded_by", Text, nullable=False, info=NOT_USER_TEXT),
    Column("vectors", LargeBinary, info=GOES_WITH_SOURCE),
    Index(None, "session", "at"),
    info=kept_with_parent(),  # One that is part of no decision goes sooner, with its message's trace.
)

# One for each distinct situation in which a lesson was learned.
passages = Table(
    "lesson_passages",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("lesson_id", RowId, ForeignKey("lessons.id", ondelete="CASCADE"), nullable=False),
    Column("message_id", RowId, ForeignKey("messages.id"), nullable=False, index=True),
    Column("digest", Text, nullable=False, info=NOT_USER_TEXT),
    Column("revision", BigInteger, nullable=False),
    # The model's fingerprint; empty until there are vectors.
    Column("embedded_by", Text, nullable=False, info=NOT_USER_TEXT),
    Column("situation", Text, nullable=False, info=GOES_WITH_SOURCE),
    Column("vectors", LargeBinary, info=GOES_WITH_SOURCE),
    UniqueConstraint("lesson_id", "digest"),
    Index(None, "namespace", "revision"),
    Index(None, "namespace", "embedded_by"),
    sqlite_autoincrement=True,
    info=kept_with_parent(),
)

citations = Table(
    "lesson_citations",
    metadata,
    Column("lesson_id", RowId, ForeignKey("lessons.id", ondelete="CASCADE"), primary_key=True),
    Column("node_id", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("doubt", Text, info=GOES_WITH_SOURCE),  # Set while that belief is doubtful, false or contradicted.
    Column("is_rechecked", Boolean, nullable=False, server_default=false()),  # The lesson holds despite that doubt.
    Index(None, "namespace", "node_id"),
    info=kept_with_parent(),
)

doubts = Table(
    "lesson_doubts",
    metadata,
    Column("lesson_id", RowId, ForeignKey("lessons.id", ondelete="CASCADE"), primary_key=True),
    Column("ground", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("namespace", Text, nullable=False, index=True, info=NOT_USER_TEXT),
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), index=True),
    Column("warning", Text, nullable=False, info=BLANK_IF_QUOTING),
    info=kept_with_parent(),
)

# One for each goal that completed or failed, outages aside. Keys are digests; see `bank.trials`.
outcomes = Table(
    "goal_outcomes",
    metadata,
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("at", UtcTime, nullable=False),
    Column("kind_key", Text, nullable=False, info=NOT_USER_TEXT),
    Column("goal_key", Text, nullable=False, info=NOT_USER_TEXT),
    Column("task_key", Text, nullable=False, info=NOT_USER_TEXT),
    Column("words", JSON(none_as_null=True), info=GOES_WITH_SOURCE),  # Of its title, where it has no category.
    Column("completed", Boolean, nullable=False),
    Column("is_retry", Boolean, nullable=False),
    Index(None, "namespace", "kind_key", "message_id"),
    Index(None, "goal_key", "message_id"),
    Index(None, "task_key", "message_id"),
    info=kept_with_parent(),
)

# The lessons that each of those goals was told or applied.
trials = Table(
    "lesson_trials",
    metadata,
    Column("lesson_id", RowId, ForeignKey("lessons.id", ondelete="CASCADE"), primary_key=True),
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), primary_key=True, index=True),
    Column("counts", Boolean, nullable=False),  # The goal followed it, and it has had no fresh start since.
    info=kept_with_parent(),
)

briefings = Table(
    "briefings",
    metadata,
    Column("id", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("agent", Text, nullable=False, info=DELETE_WITH_AGENT),
    Column("at", UtcTime, nullable=False),
    Column("query", Text, nullable=False, info=BLANK_IF_QUOTING),
    # Or empty; with a holdout, drawn or withheld.
    Column("arm", Text, nullable=False, server_default="told", info=NOT_USER_TEXT),
    Column("outcome", Text, info=NOT_USER_TEXT),
    Column("session", Text, index=True, info=NOT_USER_TEXT),  # Cleared when the session loses its context.
    Column("length", Integer, nullable=False, server_default="0"),  # Of the text that was told, in characters.
    Index(None, "namespace", "at"),
    info=kept_for("keep_briefings_days", counted_from="at"),
)

briefed = Table(
    "briefed_lessons",
    metadata,
    Column("briefing_id", Text, ForeignKey("briefings.id", ondelete="CASCADE"), primary_key=True, info=NOT_USER_TEXT),
    Column("lesson_id", RowId, ForeignKey("lessons.id", ondelete="CASCADE"), primary_key=True, index=True),
    Column("rank", Integer, nullable=False),
    info=kept_with_parent(),
)

patterns = Table(
    "patterns",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("name", Text, info=NOT_USER_TEXT),  # sig-N, from its second occurrence on.
    Column("status", Text, nullable=False, info=NOT_USER_TEXT),
    Column("is_meta", Boolean, nullable=False),
    Column("judged_by", Text, nullable=False, info=NOT_USER_TEXT),
    Column("first_message_id", RowId, ForeignKey("messages.id"), nullable=False),
    Column("held", Integer, nullable=False),
    Column("outcomes", Integer, nullable=False),
    Column("project", Text, info=GOES_WITH_SOURCE),
    Column("conditions", Text, nullable=False, info=DELETE_IF_QUOTING),
    Column("expected_outcome", Text, nullable=False, info=DELETE_IF_QUOTING),
    *meaning_columns(DELETE_IF_QUOTING),
    UniqueConstraint("namespace", "name"),
    Index(None, "namespace", "id"),
    Index(None, "first_message_id"),
    info=kept_until_forgotten(is_announced=True),
)

# What a lesson needs to be found at a failed call. Keys are digests; see `fixes.known.key_of`.
fixes = Table(
    "fixes",
    metadata,
    Column("lesson_id", RowId, ForeignKey("lessons.id", ondelete="CASCADE"), primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("signature_key", Text, nullable=False, index=True, info=NOT_USER_TEXT),
    Column("ending_key", Text, nullable=False, index=True, info=NOT_USER_TEXT),
    Column("action_key", Text, nullable=False, index=True, info=NOT_USER_TEXT),
    Column("signature", Text, nullable=False, info=GOES_WITH_SOURCE),
    Column("ending", Text, nullable=False, info=BLANK_IF_QUOTING),
    Column("setting", Text, nullable=False, info=BLANK_IF_QUOTING),
    Column("repair", JSON, nullable=False, info=GOES_WITH_SOURCE),
    # Runs that made the change.
    Column("worked", Integer, nullable=False, server_default="0"),
    Column("failed", Integer, nullable=False, server_default="0"),
    Column("failed_in_a_row", Integer, nullable=False, server_default="0"),
    # Recent calls that did not make it, and those of them that had the error.
    Column("calls", Integer, nullable=False, server_default="0"),
    Column("failures", Integer, nullable=False, server_default="0"),
    info=kept_with_parent(),
)

_KEEP_CALLS_DAYS = 180

# One for each completion with steps.
call_counts = Table(
    "call_counts",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("at", UtcTime, nullable=False),
    Column("project", Text, info=GOES_WITH_SOURCE),
    Column("session", Text, info=NOT_USER_TEXT),
    Column("calls", Integer, nullable=False),
    Index(None, "namespace", "at"),
    info=kept_for(_KEEP_CALLS_DAYS, counted_from="at", or_with_parent=True),
)

# One for each call with an error. Failing tests and empty searches have none.
failed_calls = Table(
    "failed_calls",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("at", UtcTime, nullable=False),
    Column("project", Text, info=GOES_WITH_SOURCE),
    Column("session", Text, info=NOT_USER_TEXT),
    Column("signature_key", Text, nullable=False, info=NOT_USER_TEXT),
    Column("is_repeat", Boolean, nullable=False),  # An earlier completion in the project had the same error.
    Column("fix_id", RowId, ForeignKey("lessons.id", ondelete="SET NULL"), index=True),  # Active when it failed.
    Column("action", Text, nullable=False, info=GOES_WITH_SOURCE),
    Column("error", Text, nullable=False, info=GOES_WITH_SOURCE),
    Index(None, "namespace", "at"),
    Index(None, "namespace", "signature_key"),
    info=kept_for(_KEEP_CALLS_DAYS, counted_from="at", or_with_parent=True),
)

fix_offers = Table(
    "fix_offers",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("lesson_id", RowId, ForeignKey("lessons.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("at", UtcTime, nullable=False),
    Column("agent", Text, nullable=False, info=DELETE_WITH_AGENT),
    Column("project", Text, info=BLANK_IF_QUOTING),
    Column("session", Text, info=NOT_USER_TEXT),
    Column("moment", Text, nullable=False, info=NOT_USER_TEXT),  # At the `error`, or `before` the call.
    Column("length", Integer, nullable=False),  # Of the text that was told, in characters.
    Column("followed", Boolean),  # None until the session's next completion with steps.
    Column("worked", Boolean),  # None unless it was followed, and the call then worked or had the same error.
    Index(None, "namespace", "at"),
    Index(None, "namespace", "agent", "followed"),
    info=kept_for(_KEEP_CALLS_DAYS, counted_from="at", or_with_parent=True),
)
