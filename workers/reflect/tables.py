"""Each agent's cadence and runs, the observations ledger, and proposals."""

from sqlalchemy import JSON, Boolean, Column, ForeignKey, Index, Integer, Table, Text, UniqueConstraint, false

from workers.judgement.meaning import meaning_columns
from workers.store.schema import RowId, UtcTime, metadata

states = Table(
    "reflect_states",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("enrolled_at", UtcTime, nullable=False),
    Column("since", UtcTime),  # Its first activity. Set once.
    Column("last_run_at", UtcTime),
    Column("reflected_id", RowId, nullable=False, server_default="0"),  # The activity that a full run has seen.
    Column("noted_id", RowId, nullable=False, server_default="0"),  # The activity that is in the ledger.
    Column("is_holding", Boolean, nullable=False, server_default=false()),  # Something waits for the next run.
    Column("last_digest_at", UtcTime),
    Column("last_checked_at", UtcTime),
    Column("last_checked", Text),
    Column("runs", Integer, nullable=False, server_default="0"),
    Column("empty_runs", Integer, nullable=False, server_default="0"),
    Column("counters", JSON, nullable=False),
)

runs = Table(
    "reflect_runs",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("trigger", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("at", UtcTime, nullable=False),
    Column("verdict", Text),
    Column("age", Text),
    Column("line", Text),
    Column("details", JSON, nullable=False),
    Column("held", JSON(none_as_null=True)),  # The candidates that wait for the language model.
    Index(None, "namespace", "agent", "id"),
    Index(None, "namespace", "at"),
    sqlite_autoincrement=True,
)

patterns = Table(
    "ledger_patterns",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("is_procedure", Boolean, nullable=False),
    *meaning_columns(),
    UniqueConstraint("namespace", "agent", "label"),
    sqlite_autoincrement=True,
)

observations = Table(
    "ledger_observations",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("pattern_id", RowId, ForeignKey("ledger_patterns.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), index=True),
    Column("written_by", RowId),  # The run that inferred it. Null where the agent said it.
    Column("kind", Text, nullable=False),
    Column("session", Text, nullable=False),
    Column("at", UtcTime, nullable=False),
    Column("is_external", Boolean, nullable=False),
    Column("is_offered", Boolean, nullable=False),  # A candidate has cited it.
    Column("is_ephemeral", Boolean, nullable=False),
    Column("text", Text, nullable=False),
    Column("fix", Text),
    Column("steps", JSON, nullable=False),
    sqlite_autoincrement=True,
)

# When each candidate was last put to the gates.
offers = Table(
    "reflect_offers",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("label", Text, primary_key=True),
    Column("at", UtcTime, nullable=False),
)

# Micro-approvals are here too.
proposals = Table(
    "proposals",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("status_note", Text),
    Column("label", Text, nullable=False),
    Column("created_at", UtcTime, nullable=False),
    Column("decided_at", UtcTime),
    Column("accepted_at", UtcTime),
    Column("reminded_at", UtcTime),  # A question's reminder, or a proposal's latest nudge.
    Column("accepted_in", Text),
    Column("goal", Text),
    Column("became", Text),  # The proposal that a yes created.
    Column("candidate", JSON, nullable=False),
    *meaning_columns(),
    UniqueConstraint("namespace", "name"),
    Index(None, "namespace", "status"),
    Index(None, "namespace", "agent"),
    sqlite_autoincrement=True,
)
