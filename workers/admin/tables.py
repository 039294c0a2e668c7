"""Tokens, what the dashboard keeps, and every other table: importing this module fills the shared metadata."""

from sqlalchemy import JSON, Column, Table, Text

import workers.activity.tables
import workers.agents.tables
import workers.beliefs.tables
import workers.claims.tables
import workers.delivery.tables
import workers.goals.tables
import workers.hypotheses.tables
import workers.judgement.tables
import workers.knowledge.tables
import workers.lessons.tables
import workers.reflect.tables
import workers.spark.tables  # noqa: F401
from workers.store.declarations import (
    KEPT,
    NOT_USER_TEXT,
    kept_for,
    kept_for_ever,
)
from workers.store.schema import UtcTime, metadata

__all__ = ["dashboard_sessions", "decision_receipts", "metadata", "tokens"]

tokens = Table(
    "tokens",
    metadata,
    Column("namespace", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("name", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("digest", Text, nullable=False, unique=True, info=NOT_USER_TEXT),
    Column("role", Text, nullable=False, info=NOT_USER_TEXT),
    Column("label", Text, info=KEPT),
    Column("created_at", UtcTime, nullable=False),
    Column("revoked_at", UtcTime),
    info=kept_for_ever(),
)

# These two belong to the service, and to no namespace. Adding a row to either deletes those that are too old.
dashboard_sessions = Table(
    "dashboard_sessions",
    metadata,
    Column("id", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("ends_at", UtcTime, nullable=False),
    info=kept_for(1),
)

decision_receipts = Table(
    "decision_receipts",
    metadata,
    Column("id", Text, primary_key=True, info=NOT_USER_TEXT),
    Column("at", UtcTime, nullable=False, index=True),
    Column("said", JSON, nullable=False, info=NOT_USER_TEXT),  # Our own sentences, which name records by their ids.
    info=kept_for(1),
)
