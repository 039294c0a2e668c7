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
from workers.store.schema import UtcTime, metadata

__all__ = ["metadata", "tokens"]

tokens = Table(
    "tokens",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("role", Text, nullable=False),
    Column("label", Text),
    Column("created_at", UtcTime, nullable=False),
    Column("revoked_at", UtcTime),
)
