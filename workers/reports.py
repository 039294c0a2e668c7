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


Fate = Literal["unknown", "pending", "learned", "dead", "conflict", "forgotten"]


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


class ModelUsage(BaseModel):
    """For today, in UTC."""

    model: str | None
    calls: int
    unusable_replies: int
    input_tokens: int
    output_tokens: int
    daily_budget: int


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
    entailment: ModelState
    llm: ModelUsage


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


class Notice(BaseModel):
    id: int
    kind: str
    agent: str
    at: datetime
    subject_id: str
    text: str


Stage = Literal["foundation", "growth", "autonomy"]


class AgentReport(BaseModel):
    name: str
    goals: int
    completed: int
    competence: float
    stage: Stage
    stage_is_set: bool
    """An operator chose the stage."""
    development: str
    purpose: str | None
    purpose_version: int
    program: str | None
    skills: list[str]
    misaligned_streak: int


class JournalEntry(BaseModel):
    id: int
    at: datetime
    event: str
    text: str


class PurposeVersion(BaseModel):
    version: int
    at: datetime
    text: str
    reason: str
    judged_by: str


QuestionStatus = Literal["active", "candidate", "retired"]


class QuestionReport(BaseModel):
    id: str
    name: str
    category: str
    question: str
    status: QuestionStatus
    asks: int
    sparks: int
    yield_rate: float | None


class SkillGapReport(BaseModel):
    id: str
    name: str
    steps: list[str]
    value: str
    encounters: int
    status: str


class AnswerReport(BaseModel):
    id: str
    question: str
    answer: Literal["answered", "nothing", "needs judgement"]
    findings: list[str]
    judged_by: list[str]
    """The sources that were consulted."""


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
    subject: str
    agent: str
    state: str
    at: datetime
    received_at: datetime
    message: dict[str, Any]
    warnings: list[str]
    jobs: list[JobReport]
    questions: list[AnswerReport]
    decisions: list[DecisionReport]
    conflicts: list[ConflictReport]
    """Repeats of this completion's key with other content. They were not applied."""


class Explanation(BaseModel):
    goal_id: str
    completions: list[CompletionReport]
    dead_letters: list[DeadLetter]


Role = Literal["agent", "operator"]


class Token(BaseModel):
    id: str
    namespace: str
    role: Role
    label: str | None
    created_at: datetime
    revoked_at: datetime | None


class NewToken(Token):
    token: str


class Transferred(BaseModel):
    namespace: str
    rows: dict[str, int]
    """By table. The tables are internal, and may change."""


class Forgotten(BaseModel):
    namespace: str
    goal_id: str | None
    agent: str | None
    removed: dict[str, int]
    """Rows, by table. The tables are internal, and may change."""
