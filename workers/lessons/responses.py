"""What the lesson commands answer with. The API and `--json` print these, so their fields are public."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel

from hotwash.findings import AppliesTo, LessonKind


class LessonStatus(StrEnum):
    ACTIVE = "active"
    MERGED = "merged"
    CONTESTED = "contested"
    RETIRED = "retired"
    QUARANTINED = "quarantined"


class Lesson(BaseModel):
    id: str
    kind: LessonKind
    text: str
    status: LessonStatus
    status_reason: str | None
    yields_to: str | None
    """The lesson that it was merged into, or lost to."""
    flags: list[str]
    """Beliefs that it rests on, and that have fallen."""
    blocking: bool
    outcomes: int
    """How many goals were told it, and have ended."""
    helped: int
    support: int
    source_goals: list[str]
    title: str
    when_to_use: str
    category: str
    type: Literal["success", "failure"]
    applies_to: AppliesTo
    tags: list[str]
    poignancy: int
    agent: str
    origin: str
    judged_by: str
    first_seen_at: datetime
    last_seen_at: datetime
    project: str | None
    """None where it holds everywhere."""
    pinned: bool
    origin_file: str | None
    """The file that it was imported from."""


class Evidence(BaseModel):
    goal_id: str
    key: str
    """The completion's message key."""
    agent: str
    at: datetime
    judged_by: str
    supports: bool


class StatusChange(BaseModel):
    at: datetime
    status: LessonStatus
    reason: str


class LessonDetail(Lesson):
    evidence: list[Evidence]
    wordings: dict[str, str]
    """The lessons that were merged into it."""
    history: list[StatusChange]


LessonAction = Literal["retire", "restore", "approve", "split", "block", "unblock"]


class SuccessRate(BaseModel):
    goals: int
    completed: int
    rate: float | None
    interval: tuple[float, float]


class UsefulnessReport(BaseModel):
    basis: Literal["holdout", "correlation"]
    with_lessons: SuccessRate
    without_lessons: SuccessRate
    difference: float | None
    difference_interval: tuple[float, float] | None
