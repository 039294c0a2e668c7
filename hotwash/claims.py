"""Research claims about a subject, such as a company."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

Level = Literal["untested", "validated", "confirmed", "invalidated"]


class TrailEntry(BaseModel):
    """One piece of evidence for a research claim."""

    at: datetime
    agent: str
    confidence: Level
    evidence: str


class ResearchClaim(BaseModel):
    """A claim about a subject, with its evidence and when it expires."""

    id: str
    claim: str
    confidence: Level
    evidence: list[str]
    topic: str
    created_at: datetime
    updated_at: datetime
    expires_at: datetime | None
    expired: bool
    trail: list[TrailEntry]
    """The evidence again, with when it came and the level that it gave."""


class ResearchClaims(BaseModel):
    """What is known about one subject."""

    company: str
    """The subject, as it was first written."""
    count: int
    hypotheses: list[ResearchClaim]
    hidden: int
    """Those that match, but have expired."""


class SavedClaim(BaseModel):
    """What became of a research claim that was saved or extended."""

    success: Literal[True] = True
    action: Literal["created", "updated", "extended"]
    hypothesis_id: str
    confidence: Level
    expires_at: datetime | None
