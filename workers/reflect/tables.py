"""Each agent's cadence and runs, the observations ledger, and proposals."""

from sqlalchemy import JSON, Boolean, Column, ForeignKey, Index, Integer, Table, Text, UniqueConstraint, false

from workers.judgement.meaning import meaning_columns
from workers.store.declarations import (
    BLANK_IF_QUOTING,
    DELETE_IF_QUOTING,
    DELETE_WITH_AGENT,
    GOES_WITH_SOURCE,
    KEPT,
    NOT_USER_TEXT,
    OPERATORS_WORDS,
    OWN_STEP,
    kept_for,
    kept_until_forgotten,
    kept_with_parent,
)
from workers.store.schema import RowId, UtcTime, metadata

states = Table(
    "reflect_states",
    metadata,
    Column("namespace", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("agent", Text, primary_key=True, info=DELETE_WITH_AGENT),
    Column("enrolled_at", UtcTime, nullable=False),
    Column("since", UtcTime),  # Its first activity. Set once.
    Column("last_run_at", UtcTime),
    Column("reflected_id", RowId, nullable=False, server_default="0"),  # The activity that a full run has seen.
    Column("noted_id", RowId, nullable=False, server_default="0"),  # The activity that is in the ledger.
    Column("is_holding", Boolean, nullable=False, server_default=false()),  # Something waits for the next run.
    Column("last_digest_at", UtcTime),
    Column("last_checked_at", UtcTime),
    Column("last_checked", Text, info=BLANK_IF_QUOTING),
    Column("runs", Integer, nullable=False, server_default="0"),
    Column("empty_runs", Integer, nullable=False, server_default="0"),
    Column("counters", JSON, nullable=False, info=NOT_USER_TEXT),
    info=kept_until_forgotten(),
)

runs = Table(
    "reflect_runs",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("agent", Text, nullable=False, info=DELETE_WITH_AGENT),
    Column("trigger", Text, nullable=False, info=NOT_USER_TEXT),
    Column("state", Text, nullable=False, info=NOT_USER_TEXT),
    Column("at", UtcTime, nullable=False),
    Column("verdict", Text, info=NOT_USER_TEXT),
    Column("age", Text, info=NOT_USER_TEXT),
    Column("line", Text, info=DELETE_IF_QUOTING),
    Column("details", JSON, nullable=False, info=DELETE_IF_QUOTING),
    Column("held", JSON(none_as_null=True), info=DELETE_IF_QUOTING),  # The candidates that wait for the language model.
    Index(None, "namespace", "agent", "id"),
    Index(None, "namespace", "at"),
    sqlite_autoincrement=True,
    info=kept_for(90),
)

patterns = Table(
    "ledger_patterns",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("agent", Text, nullable=False, info=DELETE_WITH_AGENT),
    Column("label", Text, nullable=False, info=DELETE_IF_QUOTING),
    Column("is_procedure", Boolean, nullable=False),
    *meaning_columns(DELETE_IF_QUOTING),
    UniqueConstraint("namespace", "agent", "label"),
    sqlite_autoincrement=True,
    info=kept_for(30),
)

observations = Table(
    "ledger_observations",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("pattern_id", RowId, ForeignKey("ledger_patterns.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), index=True),
    Column("written_by", RowId),  # The run that inferred it. Null where the agent said it.
    Column("kind", Text, nullable=False, info=NOT_USER_TEXT),
    Column("session", Text, nullable=False, info=GOES_WITH_SOURCE),
    Column("at", UtcTime, nullable=False),
    Column("is_external", Boolean, nullable=False),
    Column("is_offered", Boolean, nullable=False),  # A candidate has cited it.
    Column("is_ephemeral", Boolean, nullable=False),
    Column("text", Text, nullable=False, info=DELETE_IF_QUOTING),
    Column("fix", Text, info=DELETE_IF_QUOTING),
    Column("steps", JSON, nullable=False, info=DELETE_IF_QUOTING),
    sqlite_autoincrement=True,
    info=kept_with_parent(),
)

# When each candidate was last put to the gates.
offers = Table(
    "reflect_offers",
    metadata,
    Column("namespace", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("agent", Text, primary_key=True, info=DELETE_WITH_AGENT),
    Column("label", Text, primary_key=True, info=DELETE_IF_QUOTING),
    Column("at", UtcTime, nullable=False),
    info=kept_until_forgotten(),
)

# Micro-approvals are here too.
proposals = Table(
    "proposals",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("agent", Text, nullable=False, info=DELETE_WITH_AGENT),
    Column("name", Text, nullable=False, info=NOT_USER_TEXT),
    Column("status", Text, nullable=False, info=NOT_USER_TEXT),
    Column("status_note", Text, info=OPERATORS_WORDS),
    Column("label", Text, nullable=False, info=OWN_STEP),
    Column("created_at", UtcTime, nullable=False),
    Column("decided_at", UtcTime),
    Column("accepted_at", UtcTime),
    Column("reminded_at", UtcTime),  # A question's reminder, or a proposal's latest nudge.
    Column("accepted_in", Text, info=KEPT),
    Column("goal", Text, info=NOT_USER_TEXT),
    Column("became", Text, info=NOT_USER_TEXT),  # The proposal that a yes created.
    Column("candidate", JSON, nullable=False, info=OWN_STEP),
    *meaning_columns(OWN_STEP),
    UniqueConstraint("namespace", "name"),
    Index(None, "namespace", "status"),
    Index(None, "namespace", "agent"),
    sqlite_autoincrement=True,
    info=kept_until_forgotten(is_announced=True),
)
