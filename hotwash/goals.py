"""The goals that wait in the queue for agents, and the aspirations that they belong to."""

from datetime import datetime
from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, Field, model_validator

from hotwash.fields import Category, Lenient, Name, Names, Text, Texts, Time, any_case

FILED_PREFIX = "hw"
DEFAULT_CLAIM_MINUTES, MAX_CLAIM_MINUTES = 60, 7 * 24 * 60
MAX_WAIT_SECONDS, MAX_GOALS_ADDED = 20, 5000

Priority = Literal["HIGH", "MEDIUM", "LOW"]
FiledStatus = Literal["open", "claimed", "completed", "failed", "dropped", "deferred", "quarantined", "expired"]
AspirationStatus = Literal["active", "completed", "dropped"]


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
    status_reason: str | None = None
    """Why it waits, came back or was closed."""
    attempts: int = 0
    """How many reports on it did not finish it."""
    needs_verdict: bool = False
    """It closes only when its report has a `verdict` of YES or NO."""


class GoalToAdd(Lenient):
    """A goal that an agent or an operator puts in the queue."""

    _other_names: ClassVar = {"text": "title", "id": "key", "goal_id": "key", "depends_on": "blocked_by"}

    title: Text
    description: Text | None = None
    key: Text | None = None
    """A name of your own. A goal with the same key is never added twice, even once it is done."""
    priority: Annotated[Priority, any_case(Priority)] = "MEDIUM"
    category: Category | None = None
    blocked_by: Texts = Field(default_factory=list)
    """The goals that must be done first, by their ids, keys or titles."""
    outcomes: Texts = Field(default_factory=list)
    """What will be true once it is done."""
    skill: Name | None = None
    handoff_to: Name | None = None
    """The agent that should take it."""
    participants: Names = Field(default_factory=list)
    """Who may see it: agents' names, `agent` for all of them, or `user` for the operator alone."""
    not_before: Time | None = None

    @model_validator(mode="before")
    @classmethod
    def _a_string_is_the_title(cls, given: object) -> object:
        return {"title": given} if isinstance(given, str) else given


class AspirationReport(BaseModel):
    """An initiative of several goals, and how far it has come."""

    id: str
    title: str
    motivation: str
    status: AspirationStatus
    category: str
    project: str | None
    goals_done: int
    goals_open: int
    """The goals that it still waits for, the stuck ones among them."""
    goals_stuck: int
    """Its steps that failed, expired or wait for approval, and so need an operator."""


class AspirationDetail(AspirationReport):
    """An aspiration with the goals that were filed for it, in the order of their filing."""

    goals: list[FiledGoal]
