"""Tokens, and every other table: importing this module fills the shared metadata."""

from sqlalchemy import Column, Table, Text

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
    kept_for_ever,
)
from workers.store.schema import UtcTime, metadata

__all__ = ["metadata", "tokens"]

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
