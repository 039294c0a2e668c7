"""Messages, the jobs that apply them, and what became of each."""

from enum import StrEnum

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    text,
)

from workers.store.declarations import (
    BLANK_IF_QUOTING,
    DELETE_IF_QUOTING,
    DELETE_WITH_AGENT,
    GOES_WITH_SOURCE,
    NOT_USER_TEXT,
    OWN_STEP,
    kept_for,
    kept_for_ever,
    kept_until_forgotten,
    kept_with_parent,
)
from workers.store.schema import RowId, UtcTime, metadata


class MessageState(StrEnum):
    PENDING = "pending"
    DONE = "done"
    DEAD = "dead"
    FORGOTTEN = "forgotten"
    """Only its key is left, so that a replay is not applied."""


class JobState(StrEnum):
    WAITING = "waiting"
    SENT = "sent"
    RUNNING = "running"
    DONE = "done"
    DEAD = "dead"


IN_FLIGHT = (JobState.SENT, JobState.RUNNING)

messages = Table(
    "messages",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("key", Text, nullable=False, unique=True, info=NOT_USER_TEXT),
    Column("content_hash", Text, nullable=False, info=NOT_USER_TEXT),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("agent", Text, nullable=False, info=GOES_WITH_SOURCE),
    Column("type", Text, nullable=False, info=NOT_USER_TEXT),
    Column("subject", Text, nullable=False, info=GOES_WITH_SOURCE),
    Column("state", Text, nullable=False, info=NOT_USER_TEXT),
    Column("at", UtcTime, nullable=False),
    Column("received_at", UtcTime, nullable=False),
    Column("warnings", JSON, nullable=False, info=GOES_WITH_SOURCE),
    Column("body", Text, nullable=False, info=GOES_WITH_SOURCE),
    Index(None, "namespace", "state"),
    Index(None, "namespace", "subject"),
    sqlite_autoincrement=True,
    info=kept_for_ever(),
)

# Repeats of a message's key with other content: never applied, always kept.
conflicts = Table(
    "conflicts",
    metadata,
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), primary_key=True),
    Column("content_hash", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("received_at", UtcTime, nullable=False),
    Column("body", Text, nullable=False, info=GOES_WITH_SOURCE),
    info=kept_with_parent(),
)

# Times here are epoch seconds by the database's clock.
jobs = Table(
    "jobs",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("task", Text, nullable=False, info=NOT_USER_TEXT),
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), index=True),
    Column("label", Text, nullable=False, info=OWN_STEP),
    Column("argument", JSON(none_as_null=True), info=OWN_STEP),  # Its kind's `JobArgs`.
    Column("state", Text, nullable=False, info=NOT_USER_TEXT),
    Column("due_at", Double, nullable=False),
    Column("lease", Text, index=True, info=NOT_USER_TEXT),
    Column("lease_expires_at", Double),
    Column("solo", Boolean, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("last_error", Text, info=BLANK_IF_QUOTING),
    Column("waits_for", Text, info=BLANK_IF_QUOTING),  # Set while it is deferred.
    Column("finished_at", Double),
    Index(None, "state", "namespace", "task", "due_at", "id"),
    sqlite_autoincrement=True,
    info=kept_for("keep_jobs_days"),
)

dead_letters = Table(
    "dead_letters",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("subject", Text, info=OWN_STEP),
    Column("reason", Text, nullable=False, info=BLANK_IF_QUOTING),
    Column("at", UtcTime, nullable=False),
    # Either a job that kept failing, or a stream entry that intake could not accept.
    Column("job_id", RowId, ForeignKey("jobs.id", ondelete="CASCADE"), unique=True),
    Column("entry_digest", Text, info=NOT_USER_TEXT),
    Column("body", Text, info=OWN_STEP),
    Column("body_is_whole", Boolean, nullable=False),
    UniqueConstraint("entry_digest"),
    Index(None, "namespace", "subject"),
    sqlite_autoincrement=True,
    info=kept_until_forgotten(),
)

_NAMES_A_RECORD = text("record_id IS NOT NULL")
trail = Table(
    "trail",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("step", Text, nullable=False, info=GOES_WITH_SOURCE),
    Column("outcome", Text, nullable=False, info=NOT_USER_TEXT),
    Column("record_id", Text, info=GOES_WITH_SOURCE),
    Column("detail", Text, nullable=False, info=BLANK_IF_QUOTING),
    Index(None, "record_id", sqlite_where=_NAMES_A_RECORD, postgresql_where=_NAMES_A_RECORD),
    info=kept_with_parent(),
)

schedules = Table(
    "schedules",
    metadata,
    Column("name", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("last_slot", BigInteger, nullable=False),
    info=kept_for_ever(),
)

notices = Table(
    "notices",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("kind", Text, nullable=False, info=NOT_USER_TEXT),
    Column("agent", Text, nullable=False, info=DELETE_WITH_AGENT),
    Column("at", UtcTime, nullable=False),
    Column("subject_id", Text, nullable=False, info=DELETE_IF_QUOTING),
    Column("text", Text, nullable=False, info=DELETE_IF_QUOTING),
    Index(None, "namespace", "id"),
    Index(None, "namespace", "agent", "id"),
    sqlite_autoincrement=True,
    info=kept_until_forgotten(),
)
