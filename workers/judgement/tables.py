"""What the language model has cost, and the replies that have been paid for."""

from sqlalchemy import BigInteger, Column, Date, ForeignKey, Table, Text

from workers.store.declarations import (
    DELETE_IF_QUOTING,
    NOT_USER_TEXT,
    kept_for_ever,
    kept_with_parent,
)
from workers.store.schema import RowId, metadata

model_usage = Table(
    "model_usage",
    metadata,
    Column("namespace", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("day", Date, primary_key=True),
    Column("calls", BigInteger, nullable=False),
    Column("unusable", BigInteger, nullable=False),
    Column("input_tokens", BigInteger, nullable=False),
    Column("output_tokens", BigInteger, nullable=False),
    info=kept_for_ever(),
)

model_replies = Table(
    "model_replies",
    metadata,
    Column("job_id", RowId, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("topic", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("reply", Text, nullable=False, info=DELETE_IF_QUOTING),
    info=kept_with_parent(),
)
