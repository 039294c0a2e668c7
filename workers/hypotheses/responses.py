"""What reviews and `hypotheses show` answer with. The API and `--json` print these, so their fields are public."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from hotwash.hypotheses import Hypothesis

Mode = Literal["resolve", "learn", "full-cycle"]


class EvidenceReport(BaseModel):
    """What one source said of a hypothesis."""

    source: str
    source_type: str
    verdict: str
    at: datetime
    detail: str
    pointer: str | None
    override: str | None
    counted: bool
    """Whether it is its source's latest, and came before the outcome."""


class ContextQuality(BaseModel):
    """How much the briefing and the applied lessons helped a prediction."""

    usefulness: Literal["helpful", "neutral", "misleading", "irrelevant"]
    consulted: list[str]
    most_valuable_source: str | None = None
    least_valuable_source: str | None = None
    chain_note: str


class Reconciliation(BaseModel):
    """The beliefs, lessons, patterns and categories that a surprising outcome casts doubt on."""

    beliefs: list[str]
    lessons: list[str]
    pattern_signatures: list[str]
    tree_nodes: list[str]


class ProcessScore(BaseModel):
    """Whether an outcome was earned or luck, going by the confidence that was given."""

    dual_classification: str
    process_quality: float


class Chain(BaseModel):
    """A prediction told in three steps: what it drew on, what it said, and what came of it."""

    antecedents: str
    behaviour: str
    consequence: str


class HypothesisDetail(Hypothesis):
    """A hypothesis with its evidence, and all that resolving and learning made of it."""

    check: dict[str, Any] | None
    reasoning: str | None
    premortem: str | None = None
    consulted: dict[str, str] | None = None
    """For one that a spark formed, the id of each lesson or signature that its goal consulted, and why."""
    adjustments: list[str] | None
    resolves_when: str | None
    consumer: str | None
    gap_type: str | None
    outcome_at: datetime | None
    outcome_detail: str | None
    evidence: list[EvidenceReport]
    agreement: str | None
    dissent: str | None
    process_score: ProcessScore | None
    context: ContextQuality | None
    reconciliation: Reconciliation | None
    chain: Chain | None
    cause: str | None
    violation_type: str | None
    encoding_score: float | None
    lessons: list[str] | None
    replay_count: int
    replay_note: str | None


class TriggeredReview(BaseModel):
    """A sign in an agent's record that calls for a closer look."""

    kind: str
    agent: str
    subject: str
    text: str


class ResolveResult(BaseModel):
    """What a review's resolve step closed, and what is still open."""

    newly_resolved: int
    already_resolved: int
    still_active: int
    skipped_not_due: int
    resolving_soon: int
    measurement_pending: int
    expired: int
    expired_measurement_pending: int
    unresolvable: int
    micro_settled: int
    """The micro-hypotheses that were closed."""
    needs_judgement: list[str]
    """The hypotheses that are overdue, and too vague to resolve."""
    triggered_reviews: list[TriggeredReview]
    level_changes: list[str]
    resolved_hypotheses: list[Hypothesis]


class Learned(BaseModel):
    """What was learned from one outcome."""

    id: str
    outcome: str
    violation_type: str | None
    encoding_score: float
    lessons: list[str]


class LearnResult(BaseModel):
    """What a review's learn step did."""

    hypotheses_learned: int
    hypotheses_already_learned: int
    violations_recorded: int
    patterns_updated: int
    learned_hypotheses: list[Learned]


class Consolidation(BaseModel):
    """What the full cycle's patterns step added, replayed and retired."""

    new_patterns: list[str]
    replayed: list[str]
    retired_lessons: list[str]


class CycleSpark(BaseModel):
    """The goals that the full cycle filed."""

    filed_goals: list[str]


class Review(BaseModel):
    """A review's state, and the results of its steps."""

    id: int
    mode: Mode
    state: Literal["running", "done", "failed"]
    error: str | None
    started_at: datetime
    finished_at: datetime | None
    results: dict[str, Any]
    """The result of each step so far: resolve, learn, report, patterns, spark and strategy."""


class Rejection(BaseModel):
    """A line of an import that was refused, and why."""

    line: int
    error: str


class Imported(BaseModel):
    """What became of the forecasts of an import."""

    imported: int = 0
    resolved: int = 0
    """Those that were open here, and now have an outcome."""
    unchanged: int = 0
    rejected: list[Rejection] = []
    warnings: list[str] = []
