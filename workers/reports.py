"""What the service answers with. The API and `--json` print these, so their fields are public."""

from datetime import datetime
from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel

from hotwash.findings import AppliesTo, LessonKind


class Accepted(BaseModel):
    published: int
    duplicate: int
    keys: list[str]
    warnings: list[str]


Fate = Literal["unknown", "pending", "learned", "dead", "conflict"]


class MessageCounts(BaseModel):
    done: int
    pending: int
    dead: int
    duplicate: int


class DeferredWork(BaseModel):
    task: str
    reason: str
    jobs: int
    next_try_in_seconds: float


class ModelState(BaseModel):
    name: str
    ready: bool
    detail: str


class Status(BaseModel):
    namespace: str
    idle: bool
    """Nothing is unread, due or running."""
    messages: MessageCounts
    unread: int | None
    """Entries on the stream, for all namespaces. Null when Redis is not answering."""
    jobs_due: int
    jobs_running: int
    deferred: list[DeferredWork]
    lessons: dict[str, int]
    embeddings: ModelState


class DeadLetter(BaseModel):
    id: int
    reason: str
    subject: str | None
    task: str | None
    at: datetime
    body: str


class RetriedLetter(BaseModel):
    id: int
    reason: str
    retried: bool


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


class Evidence(BaseModel):
    goal_id: str
    key: str
    """The completion's message key."""
    agent: str
    at: datetime
    judged_by: str
    supports: bool


class LessonDetail(Lesson):
    evidence: list[Evidence]


class JobReport(BaseModel):
    task: str
    state: str
    last_error: str | None
    waits_for: str | None


class DecisionReport(BaseModel):
    step: str
    outcome: str
    record_id: str | None
    text: str | None
    """The text of the lesson that `record_id` names."""
    detail: str


class ConflictReport(BaseModel):
    received_at: datetime
    message: dict[str, Any]


class CompletionReport(BaseModel):
    key: str
    agent: str
    state: str
    at: datetime
    received_at: datetime
    message: dict[str, Any]
    warnings: list[str]
    jobs: list[JobReport]
    decisions: list[DecisionReport]
    conflicts: list[ConflictReport]
    """Repeats of this completion's key with other content. They were not applied."""


class Explanation(BaseModel):
    goal_id: str
    completions: list[CompletionReport]
    dead_letters: list[DeadLetter]
