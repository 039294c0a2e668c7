"""Research claims and their evidence."""

from sqlalchemy import Column, ForeignKey, Index, Table, Text, UniqueConstraint

from workers.store.declarations import (
    GOES_WITH_SOURCE,
    NOT_USER_TEXT,
    OWN_STEP,
    SOURCES_WORDS,
    kept_until_forgotten,
    kept_with_parent,
)
from workers.store.schema import RowId, UtcTime, metadata

CHANGED, BELIEVED, WITHDRAWN = "changed", "believed", "withdrawn"

claims = Table(
    "research_claims",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("namespace", Text, nullable=False, info=NOT_USER_TEXT),
    Column("subject_key", Text, nullable=False, info=GOES_WITH_SOURCE),
    Column("subject", Text, nullable=False, info=SOURCES_WORDS),
    Column("name", Text, nullable=False, info=GOES_WITH_SOURCE),
    Column("agent", Text, nullable=False, info=OWN_STEP),
    Column("level", Text, nullable=False, info=NOT_USER_TEXT),
    Column("topic", Text, nullable=False, info=GOES_WITH_SOURCE),
    Column("created_at", UtcTime, nullable=False),
    Column("updated_at", UtcTime, nullable=False),
    Column("renewed_at", UtcTime, nullable=False),
    Column("expires_at", UtcTime),
    Column("claim", Text, nullable=False, info=SOURCES_WORDS),
    # What the beliefs have made of it. It is `CHANGED` until they have taken in its latest state.
    Column("in_beliefs", Text, nullable=False, server_default=CHANGED, info=NOT_USER_TEXT),
    UniqueConstraint("namespace", "subject_key", "name"),
    Index(None, "namespace", "in_beliefs", "expires_at"),
    info=kept_until_forgotten(),
)

trails = Table(
    "research_claim_evidence",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("claim_id", RowId, ForeignKey("research_claims.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("at", UtcTime, nullable=False),
    Column("agent", Text, nullable=False, info=OWN_STEP),
    Column("confidence", Text, nullable=False, info=NOT_USER_TEXT),
    Column("evidence", Text, nullable=False, info=SOURCES_WORDS),
    info=kept_with_parent(),
)
