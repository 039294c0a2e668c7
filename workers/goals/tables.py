"""Filed goals, and aspirations."""

from sqlalchemy import JSON, Boolean, Column, ForeignKey, Index, Integer, Table, Text, UniqueConstraint, false

from workers.judgement.meaning import meaning_columns
from workers.store.declarations import (
    DELETE_IF_QUOTING,
    GOES_WITH_SOURCE,
    NOT_USER_TEXT,
    OWN_STEP,
    kept_until_forgotten,
)
from workers.store.schema import RowId, UtcTime, metadata

OPEN, COMPLETED, FAILED, DROPPED = "open", "completed", "failed", "dropped"
DEFERRED, QUARANTINED, EXPIRED = "deferred", "quarantined", "expired"
QUEUED = (OPEN, DEFERRED)
"""An agent will get these, now or later."""
UNFINISHED = (*QUEUED, QUARANTINED, FAILED, EXPIRED)
"""These keep the goals that wait for them blocked."""

goals = Table(
    "goals",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("name", Text, nullable=False, info=NOT_USER_TEXT),
    Column("status", Text, nullable=False, info=NOT_USER_TEXT),
    Column("status_reason", Text, info=NOT_USER_TEXT),
    Column("claimed_by", Text, info=OWN_STEP),
    Column("claim_expires_at", UtcTime),  # A claim is a time, so it ends by itself.
    Column("message_id", RowId, ForeignKey("messages.id"), index=True),
    Column("discovered_by", Text, nullable=False, info=GOES_WITH_SOURCE),
    Column("depth", Integer, nullable=False),
    Column("judged_by", Text, nullable=False, info=NOT_USER_TEXT),
    Column("filed_at", UtcTime, nullable=False),
    Column("admitted_at", UtcTime),  # When it counted against the day's cap.
    Column("touched_at", UtcTime),  # When it was last claimed, released, reported or opened.
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("is_step", Boolean, nullable=False, server_default=false()),  # It is part of a plan, so no cap applies.
    Column("held_finding", JSON(none_as_null=True), info=GOES_WITH_SOURCE),  # What an approval will set off.
    Column("not_before", UtcTime),
    Column("origin_signal", Text, nullable=False, info=DELETE_IF_QUOTING),
    Column("priority", Text, nullable=False, info=NOT_USER_TEXT),
    Column("category", Text, nullable=False, info=GOES_WITH_SOURCE),
    Column("project", Text, info=GOES_WITH_SOURCE),
    Column("discovery_type", Text, info=GOES_WITH_SOURCE),
    Column("aspiration_id", Text, info=GOES_WITH_SOURCE),
    Column("hypothesis_id", Text, info=GOES_WITH_SOURCE),
    Column("source", Text, info=GOES_WITH_SOURCE),
    Column("skill", Text, info=GOES_WITH_SOURCE),
    Column("handoff_from", Text, nullable=False, info=OWN_STEP),
    Column("handoff_to", Text, info=GOES_WITH_SOURCE),
    Column("handed_off_by", Text, info=OWN_STEP),
    Column("handed_off_at", UtcTime),
    Column("participants", JSON, nullable=False, info=GOES_WITH_SOURCE),
    Column("blocked_by", JSON, nullable=False, info=NOT_USER_TEXT),
    Column("outcomes", JSON, nullable=False, info=DELETE_IF_QUOTING),
    Column("title", Text, nullable=False, info=DELETE_IF_QUOTING),
    Column("description", Text, nullable=False, info=DELETE_IF_QUOTING),
    *meaning_columns(GOES_WITH_SOURCE),
    UniqueConstraint("namespace", "name"),
    Index(None, "namespace", "status"),
    Index(None, "namespace", "id"),
    Index(None, "namespace", "filed_at"),
    Index(None, "namespace", "admitted_at"),
    Index(None, "namespace", "aspiration_id"),
    Index(None, "namespace", "origin_signal"),
    sqlite_autoincrement=True,
    info=kept_until_forgotten(is_announced=True),
)

aspirations = Table(
    "aspirations",
    metadata,
    Column("namespace", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("name", Text, primary_key=True, info=DELETE_IF_QUOTING),
    Column("status", Text, nullable=False, info=NOT_USER_TEXT),
    Column("category", Text, nullable=False, info=DELETE_IF_QUOTING),
    Column("message_id", RowId, ForeignKey("messages.id")),  # Set where a spark created it.
    Column("agent", Text, info=OWN_STEP),  # Who proposed it, or first named it.
    Column("project", Text, info=GOES_WITH_SOURCE),
    Column("own_goals_done", Integer, nullable=False, server_default="0"),  # Those that never were in the queue.
    Column("description", Text, nullable=False, info=GOES_WITH_SOURCE),  # Its motivation. The gist is its title.
    *meaning_columns(GOES_WITH_SOURCE),
    Index(None, "namespace", "status"),
    Index(None, "message_id"),
    info=kept_until_forgotten(is_announced=True),
)
