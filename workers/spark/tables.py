"""Each namespace's spark questions, what each completion was asked, and the skills that agents lack."""

from sqlalchemy import JSON, Boolean, Column, ForeignKey, Index, Integer, Table, Text, UniqueConstraint

from workers.judgement.meaning import meaning_columns
from workers.store.declarations import (
    DELETE_IF_QUOTING,
    GOES_WITH_SOURCE,
    KEPT,
    NOT_USER_TEXT,
    OPERATORS_WORDS,
    kept_until_forgotten,
    kept_with_parent,
)
from workers.store.schema import RowId, metadata

# A built-in question has a row once there is something to keep. One that an operator added has its wording here.
questions = Table(
    "spark_questions",
    metadata,
    Column("namespace", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("id", Text, primary_key=True, info=KEPT),
    Column("status", Text, nullable=False, info=NOT_USER_TEXT),
    Column("asks", Integer, nullable=False),
    Column("sparks", Integer, nullable=False),
    Column("name", Text, info=KEPT),
    Column("category", Text, info=KEPT),
    Column("ask", Text, info=OPERATORS_WORDS),
    info=kept_until_forgotten(),
)

# One row for a completion, not one for each of its questions: that is twenty times fewer on the hot path.
spark_runs = Table(
    "spark_runs",
    metadata,
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), primary_key=True),
    Column("is_misaligned", Boolean, nullable=False),
    Column("asked", JSON, nullable=False, info=GOES_WITH_SOURCE),
    info=kept_with_parent(),
)

skill_gaps = Table(
    "skill_gaps",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("name", Text, nullable=False, info=NOT_USER_TEXT),
    Column("status", Text, nullable=False, info=NOT_USER_TEXT),
    Column("value", Text, nullable=False, info=NOT_USER_TEXT),
    Column("judged_by", Text, nullable=False, info=NOT_USER_TEXT),
    Column("steps", JSON, nullable=False, info=DELETE_IF_QUOTING),
    *meaning_columns(DELETE_IF_QUOTING),
    UniqueConstraint("namespace", "name"),
    Index(None, "namespace", "id"),
    info=kept_until_forgotten(is_announced=True),
)

encounters = Table(
    "skill_gap_encounters",
    metadata,
    Column("gap_id", RowId, ForeignKey("skill_gaps.id", ondelete="CASCADE"), primary_key=True),
    Column("message_id", RowId, ForeignKey("messages.id", ondelete="CASCADE"), primary_key=True),
    Index(None, "message_id"),
    info=kept_with_parent(),
)
