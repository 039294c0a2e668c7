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
    Column("key", Text, nullable=False, unique=True),
    Column("content_hash", Text, nullable=False),
    Column("namespace", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("type", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("at", UtcTime, nullable=False),
    Column("received_at", UtcTime, nullable=False),
    Column("warnings", JSON, nullable=False),
    Column("body", Text, nullable=False),
    Index(None, "namespace", "state"),
    Index(None, "namespace", "subject"),
    sqlite_autoincrement=True,
)

# Repeats of a message's key with other content: never applied, always kept.
conflicts = Table(
    "conflicts",
    metadata,
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), primary_key=True),
    Column("content_hash", Text, primary_key=True),
    Column("received_at", UtcTime, nullable=False),
    Column("body", Text, nullable=False),
)

# Times here are epoch seconds by the database's clock.
jobs = Table(
    "jobs",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("task", Text, nullable=False),
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), index=True),
    Column("label", Text, nullable=False),
    Column("argument", JSON(none_as_null=True)),  # Its kind's `JobArgs`.
    Column("state", Text, nullable=False),
    Column("due_at", Double, nullable=False),
    Column("lease", Text, index=True),
    Column("lease_expires_at", Double),
    Column("solo", Boolean, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("last_error", Text),
    Column("waits_for", Text),  # Set while it is deferred.
    Column("finished_at", Double),
    Index(None, "state", "namespace", "task", "due_at", "id"),
    sqlite_autoincrement=True,
)

dead_letters = Table(
    "dead_letters",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("subject", Text),
    Column("reason", Text, nullable=False),
    Column("at", UtcTime, nullable=False),
    # Either a job that kept failing, or a stream entry that intake could not accept.
    Column("job_id", RowId, ForeignKey("jobs.id", ondelete="CASCADE"), unique=True),
    Column("entry_digest", Text),
    Column("body", Text),
    Column("body_is_whole", Boolean, nullable=False),
    UniqueConstraint("entry_digest"),
    Index(None, "namespace", "subject"),
    sqlite_autoincrement=True,
)

trail = Table(
    "trail",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("step", Text, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("record_id", Text),
    Column("detail", Text, nullable=False),
)

schedules = Table(
    "schedules",
    metadata,
    Column("name", Text, primary_key=True),
    Column("last_slot", BigInteger, nullable=False),
)

notices = Table(
    "notices",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("at", UtcTime, nullable=False),
    Column("subject_id", Text, nullable=False),
    Column("text", Text, nullable=False),
    Index(None, "namespace", "id"),
    sqlite_autoincrement=True,
)
