"""What the reflect loop shows to operators."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel

from hotwash.messages import Origin, Routine

Tier = Literal[1, 2, 3]
Category = Literal["improvement", "routine", "capability", "constraint", "bug"]
EvidenceSource = Literal["archived-session", "current-session", "scheduled-check", "operator-request"]
Age = Literal["newborn", "juvenile", "adult"]
Phase = Literal["compute", "resolution_check", "cost_spike", "digest", "newborn"]
Trigger = Literal["schedule", "request", "quick", "post-routine"]
Action = Literal["accept", "defer", "dismiss", "resolve"]
QUICK_TRIGGERS = ("quick", "post-routine")


class ProposalStatus(StrEnum):
    """Where a proposal or a micro-approval stands."""

    PROPOSED = "proposed"
    ACCEPTED = "accepted"
    DEFERRED = "deferred"
    DISMISSED = "dismissed"
    RESOLVED = "resolved"
    # A micro-approval has these instead.
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"
    EXPIRED = "expired"


class Idea(BaseModel):
    """What a candidate, a micro-approval and a proposal all say."""

    title: str
    tier: Tier
    category: Category
    problem: str
    consequence: str
    change: str
    evidence: list[str] = []
    success_signal: str | None = None
    evidence_source: EvidenceSource = "archived-session"
    check_id: str | None = None
    """The scheduled check that brought it."""
    origin: Origin = "own-work"
    judged_by: str = "local"
    sessions: list[str] = []
    tags: list[str] = []
    routine: Routine | None = None
    """The config that accepting it writes."""
    brief: dict[str, list[str]] = {}
    """For a skill to create or improve: lines under headings."""


class Proposal(Idea):
    """An idea that was raised with the operator, and what became of it."""

    id: str
    """`PROP-001`, or `MP-20260403-0` for a micro-approval."""
    agent: str
    status: ProposalStatus
    status_note: str | None
    question: str | None
    created_at: datetime
    decided_at: datetime | None
    accepted_at: datetime | None
    goal: str | None
    became: str | None
    """The proposal that a yes to this question created."""


class Ruling(BaseModel):
    """What the gates made of one candidate."""

    label: str
    triage: Literal["CREATE", "DUPLICATE", "SUPPRESS"]
    judge: Literal["ACCEPT", "DOWNGRADE", "SUPPRESS"] | None = None
    reason: str | None = None
    """A code, or the id of what it duplicates."""

    @property
    def has_passed(self) -> bool:
        """Whether the candidate got through both gates."""
        return self.judge in ("ACCEPT", "DOWNGRADE")


class RunDetails(BaseModel):
    """What a run did: its phases, the gates' rulings, what came of them, and notes for the log."""

    phases: list[Phase] = []
    rulings: list[Ruling] = []
    outcomes: list[str] = []
    notes: list[str] = []


class Run(RunDetails):
    """One reflection of one agent."""

    id: int
    agent: str
    trigger: Trigger
    state: Literal["queued", "holding", "done", "failed"]
    """`holding`: its candidates wait for the language model."""
    at: datetime
    verdict: Literal["EMPTY", "RUN"] | None
    age: Age | None
    line: str | None
    error: str | None = None


class LedgerPattern(BaseModel):
    """A problem or a procedure that the ledger is watching, and where it was seen."""

    label: str
    agent: str
    text: str
    kinds: list[str]
    sessions: list[str]
    observations: int
    last_seen_at: datetime
    origin: Origin


class ReflectionCounters(BaseModel):
    """How reflection is going for one agent: its age, its counters and any warnings."""

    agent: str
    age: Age | None
    since: datetime | None
    last_run_at: datetime | None
    counters: dict[str, int]
    flags: list[str]
