"""What the service holds about a prediction."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

Outcome = Literal["CONFIRMED", "CORRECTED", "EXPIRED", "UNRESOLVABLE"]


class Hypothesis(BaseModel):
    """A prediction, as a resolver and `hotwash hypotheses list` get it."""

    id: str
    claim: str
    stage: str
    outcome: Outcome | None
    surprise: int | None
    confidence: float
    stated_confidence: float
    """Before the gates that a spark's prediction passes."""
    calibrated_confidence: float
    """By the agent's outcomes before it."""
    horizon: str
    category: str
    agent: str
    resolution_criteria: str | None
    resolution_url: str | None
    formed_at: datetime
    resolves_no_earlier_than: datetime
    resolves_by: datetime
    source_goal: str | None
    judged_by: str
    waits_for: str | None
    """Why it is still open, once it is due."""
    reflected: bool


class Calibration(BaseModel):
    """What an agent's stated confidence has been worth."""

    stated: float
    calibrated: float
    outcomes: int
    """How many of its predictions the fit rests on."""
