"""Research claims and their evidence."""

from sqlalchemy import Column, ForeignKey, Table, Text, UniqueConstraint

from workers.store.schema import RowId, UtcTime, metadata

claims = Table(
    "research_claims",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("subject_key", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("level", Text, nullable=False),
    Column("topic", Text, nullable=False),
    Column("created_at", UtcTime, nullable=False),
    Column("updated_at", UtcTime, nullable=False),
    Column("renewed_at", UtcTime, nullable=False),
    Column("expires_at", UtcTime),
    Column("claim", Text, nullable=False),
    UniqueConstraint("namespace", "subject_key", "name"),
)

trails = Table(
    "research_claim_evidence",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("claim_id", RowId, ForeignKey("research_claims.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("at", UtcTime, nullable=False),
    Column("agent", Text, nullable=False),
    Column("confidence", Text, nullable=False),
    Column("evidence", Text, nullable=False),
)
