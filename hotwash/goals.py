"""The goals that Hotwash files for agents."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

FILED_PREFIX = "hw"
DEFAULT_CLAIM_MINUTES, MAX_CLAIM_MINUTES = 60, 7 * 24 * 60

Priority = Literal["HIGH", "MEDIUM", "LOW"]
FiledStatus = Literal["open", "claimed", "completed", "failed", "dropped"]


class FiledGoal(BaseModel):
    """A goal that Hotwash filed. Publish a `goal.completed` with this `id` as its `goal_id` to close it."""

    id: str
    title: str
    description: str
    status: FiledStatus
    priority: Priority
    score: float
    """Higher is more pressing, for the agent that asked."""
    category: str
    project: str | None = None
    """That of the completion which led to it. With none, it is offered in every project."""
    origin_signal: str
    discovered_by: str
    discovery_type: str | None
    aspiration_id: str | None
    source: str | None
    skill: str | None
    outcomes: list[str]
    participants: list[str]
    handoff_to: str | None
    handoff_from: str
    blocked_by: list[str]
    hypothesis_id: str | None
    not_before: datetime | None
    claimed_by: str | None
    claim_expires_at: datetime | None
    filed_at: datetime
