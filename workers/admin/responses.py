"""Status, explanations, tokens and transfers. The API and `--json` print these, so their fields are public."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from hotwash.experience import Step, Utterance
from workers.delivery.responses import DeadLetter
from workers.judgement.llm import causes
from workers.spark.responses import AnswerReport
from workers.wording import counted

Fate = Literal["unknown", "pending", "learned", "dead", "conflict", "forgotten"]


class MessageCounts(BaseModel):
    """How many of a namespace's messages are done, pending, dead or repeats."""

    done: int
    pending: int
    dead: int
    duplicate: int


class DeferredWork(BaseModel):
    """Jobs of one kind that wait for something outside, such as the language model."""

    task: str
    reason: str
    jobs: int
    next_try_in_seconds: float


class ModelState(BaseModel):
    """Whether a local model is ready, and if not, why."""

    name: str
    ready: bool
    detail: str


class ModelWait(BaseModel):
    """The jobs that wait for the language model for one cause, and its cure."""

    cause: str
    jobs: int
    reason: str
    cure: str
    needs_operator: bool
    """The cause lasts until an operator mends it, or until tomorrow."""

    @property
    def is_trouble(self) -> bool:
        """Whether it is more than a queue for the model, or one event's retries."""
        return self.cause not in (causes.BUSY.name, causes.EVENT.name)

    @property
    def description(self) -> str:
        """The count, the reason and the cure, as `status` and `doctor` print them."""
        return f"{counted(self.jobs, 'job')} waiting for {self.reason}. {self.cure}"


class ModelUsage(BaseModel):
    """What the language model has been used for today, in UTC, and the daily budget of tokens."""

    model: str | None
    calls: int
    unusable_replies: int
    input_tokens: int
    output_tokens: int
    daily_budget: int
    waiting: list[ModelWait] = []
    """The jobs that wait for the model now, with the commonest cause first."""


class Unfinished(BaseModel):
    """An import or a forget that has begun, and has yet to end."""

    work: str
    """One of `import`, `lessons import` and `forget`."""
    interrupted: bool
    """Its process is gone, and no other has taken over yet."""
    detail: str


class Status(BaseModel):
    """How far the service has got with a namespace's messages."""

    namespace: str
    idle: bool
    """None of this namespace's work is unread, due or running. Some may be deferred."""
    messages: MessageCounts
    unread: int | None
    """Entries on the stream, for all namespaces. Null when Redis is not answering, or cannot serve Hotwash."""
    own_unread: int | None = None
    """Those of them that may be this namespace's. They are counted in `messages.pending`."""
    redis_problem: str | None = None
    """Why Redis cannot serve Hotwash, and the cure."""
    jobs_due: int
    jobs_running: int
    deferred: list[DeferredWork]
    lessons: dict[str, int]
    embeddings: ModelState
    to_embed: int = 0
    """How many of the lessons' situations have no vectors from the embedding model yet."""
    to_compare: int = 0
    """How many new lessons have yet to be compared with their neighbours. One job at a time works through them."""
    entailment: ModelState
    llm: ModelUsage
    unfinished: Unfinished | None = None


class JobReport(BaseModel):
    """One of a message's jobs, with its last error or what it waits for."""

    task: str
    state: str
    last_error: str | None
    waits_for: str | None


class DecisionReport(BaseModel):
    """What one step decided about a message, and why."""

    step: str
    outcome: str
    record_id: str | None
    text: str | None
    """The text of the lesson that `record_id` names."""
    detail: str
    since: str | None = None
    """What has become of that lesson, where it has been merged, retired, released or edited, for example."""
    merged_into: str | None = None


class ConflictReport(BaseModel):
    """A repeat of a message's key with other content."""

    received_at: datetime
    message: dict[str, Any]


class CompletionReport(BaseModel):
    """One completion of a goal, with its jobs, its answers and the decisions made about it."""

    key: str
    subject: str
    agent: str
    state: str
    at: datetime
    received_at: datetime
    message: dict[str, Any]
    project: str | None = None
    conversation: list[Utterance] = []
    steps: list[Step] = []
    """`project`, `conversation` and `steps` are the message's own, without the parts that could not be read."""
    warnings: list[str]
    jobs: list[JobReport]
    questions: list[AnswerReport]
    decisions: list[DecisionReport]
    conflicts: list[ConflictReport]
    """Repeats of this completion's key with other content. They were not applied."""


class Explanation(BaseModel):
    """What came of a goal: its completions and its dead letters."""

    goal_id: str
    completions: list[CompletionReport]
    dead_letters: list[DeadLetter]


Role = Literal["agent", "operator"]


class Token(BaseModel):
    """An access token, without its secret."""

    id: str
    namespace: str
    role: Role
    label: str | None
    created_at: datetime
    revoked_at: datetime | None


class NewToken(Token):
    """A token with its secret, which is shown only this once."""

    token: str


class Transferred(BaseModel):
    """How many rows an export wrote, or an import read."""

    namespace: str
    rows: dict[str, int]
    """By table. The tables are internal, and may change."""


class Forgotten(BaseModel):
    """What was forgotten, and how many rows that removed."""

    namespace: str
    goal_id: str | None
    agent: str | None
    removed: dict[str, int]
    """Rows, by table. The tables are internal, and may change."""
