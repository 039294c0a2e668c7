"""What the lesson commands answer with. The API and `--json` print these, so their fields are public."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel

from hotwash.findings import AppliesTo, LessonKind


class LessonStatus(StrEnum):
    """Where a lesson stands in the bank."""

    ACTIVE = "active"
    MERGED = "merged"
    CONTESTED = "contested"
    RETIRED = "retired"
    QUARANTINED = "quarantined"


class Lesson(BaseModel):
    """A lesson in the bank, with its status, its support and its record of outcomes."""

    id: str
    kind: LessonKind
    text: str
    status: LessonStatus
    status_reason: str | None
    yields_to: str | None
    """The lesson that it was merged into or lost to, or, if it is active, one that it may conflict with."""
    flags: list[str]
    """Why it is in doubt, if it is."""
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
    edited_at: datetime | None
    """When an operator last reworded it."""


class Evidence(BaseModel):
    """One message that taught a lesson."""

    goal_id: str
    key: str
    """The completion's message key."""
    agent: str
    at: datetime
    judged_by: str
    supports: bool


class StatusChange(BaseModel):
    """One line of a lesson's history."""

    at: datetime
    status: LessonStatus
    reason: str


class RecentCommand(BaseModel):
    """A command from a goal's steps."""

    command: str
    goal_id: str
    at: datetime


class CommandMatches(BaseModel):
    """The commands that break a guardrail."""

    matches: list[str]
    """In plain words."""
    checked: int
    """How many recent commands it was tried on."""
    hit: int
    recent: list[RecentCommand]
    """The latest of those that it would have hit."""


class FixRecord(BaseModel):
    """In how many runs a fix has worked, and in how many the same error came again."""

    worked: int
    failed: int


class LessonDetail(Lesson):
    """A lesson with its evidence, its other wordings and its history."""

    evidence: list[Evidence]
    wordings: dict[str, str]
    """The lessons that were merged into it."""
    history: list[StatusChange]
    commands: CommandMatches | None = None
    """None where it matches no command exactly."""
    fix: FixRecord | None = None
    """None unless it is the fix for a failed call."""


LessonAction = Literal["retire", "restore", "approve", "split", "block", "unblock", "pin", "unpin"]


class SuccessRate(BaseModel):
    """How many goals completed, out of those that completed or failed."""

    goals: int
    completed: int
    rate: float | None
    interval: tuple[float, float]


class PayoffWeek(BaseModel):
    """What happened in the seven days after `start`."""

    start: datetime
    calls: int
    repeated_failures: int
    """Calls that failed with an error which an earlier goal in their project had."""
    repeated_failures_per_100_calls: float | None
    fixes_offered: int
    fixes_followed: int
    corrections_repeated: int
    """Times that a user stated a rule which they had stated before."""
    tokens_added: int
    """By briefings, warnings and fixes, at four characters to a token."""


class UsefulnessReport(BaseModel):
    """The success of goals that were told lessons, against that of goals that were not."""

    basis: Literal["holdout", "correlation"]
    with_lessons: SuccessRate
    without_lessons: SuccessRate
    difference: float | None
    difference_interval: tuple[float, float] | None
    weeks: list[PayoffWeek] = []
