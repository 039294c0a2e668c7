"""Each namespace's spark questions, what each completion was asked, and the skills that agents lack."""

from sqlalchemy import JSON, Boolean, Column, ForeignKey, Integer, Table, Text, UniqueConstraint

from workers.judgement.meaning import meaning_columns
from workers.store.schema import RowId, metadata

# A built-in question has a row once there is something to keep. One that an operator added has its wording here.
questions = Table(
    "spark_questions",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("status", Text, nullable=False),
    Column("asks", Integer, nullable=False),
    Column("sparks", Integer, nullable=False),
    Column("name", Text),
    Column("category", Text),
    Column("ask", Text),
)

# One row for a completion, not one for each of its questions: that is twenty times fewer on the hot path.
spark_runs = Table(
    "spark_runs",
    metadata,
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), primary_key=True),
    Column("is_misaligned", Boolean, nullable=False),
    Column("asked", JSON, nullable=False),
)

skill_gaps = Table(
    "skill_gaps",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("value", Text, nullable=False),
    Column("judged_by", Text, nullable=False),
    Column("steps", JSON, nullable=False),
    *meaning_columns(),
    UniqueConstraint("namespace", "name"),
)

encounters = Table(
    "skill_gap_encounters",
    metadata,
    Column("gap_id", RowId, ForeignKey("skill_gaps.id", ondelete="CASCADE"), primary_key=True),
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), primary_key=True),
)
