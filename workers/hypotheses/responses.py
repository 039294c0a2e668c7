"""What reviews and `hypotheses show` answer with. The API and `--json` print these, so their fields are public."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from hotwash.hypotheses import Hypothesis

Mode = Literal["resolve", "learn", "full-cycle"]


class EvidenceReport(BaseModel):
    source: str
    source_type: str
    verdict: str
    at: datetime
    detail: str
    pointer: str | None
    override: str | None
    counted: bool
    """It is its source's latest, and came before the outcome."""


class ContextQuality(BaseModel):
    usefulness: Literal["helpful", "neutral", "misleading", "irrelevant"]
    consulted: list[str]
    most_valuable_source: str | None = None
    least_valuable_source: str | None = None
    chain_note: str


class Reconciliation(BaseModel):
    """What a surprising outcome casts doubt on."""

    beliefs: list[str]
    lessons: list[str]
    pattern_signatures: list[str]
    tree_nodes: list[str]


class ProcessScore(BaseModel):
    dual_classification: str
    process_quality: float


class Chain(BaseModel):
    antecedents: str
    behaviour: str
    consequence: str


class HypothesisDetail(Hypothesis):
    check: dict[str, Any] | None
    reasoning: str | None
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
    kind: str
    agent: str
    subject: str
    text: str


class ResolveResult(BaseModel):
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
    needs_judgement: list[str]
    """Overdue, and too vague to resolve."""
    triggered_reviews: list[TriggeredReview]
    level_changes: list[str]
    resolved_hypotheses: list[Hypothesis]


class Learned(BaseModel):
    id: str
    outcome: str
    violation_type: str | None
    encoding_score: float
    lessons: list[str]


class LearnResult(BaseModel):
    hypotheses_learned: int
    hypotheses_already_learned: int
    violations_recorded: int
    patterns_updated: int
    learned_hypotheses: list[Learned]


class Consolidation(BaseModel):
    new_patterns: list[str]
    replayed: list[str]
    retired_lessons: list[str]


class CycleSpark(BaseModel):
    filed_goals: list[str]


class Review(BaseModel):
    id: int
    mode: Mode
    state: Literal["running", "done", "failed"]
    error: str | None
    started_at: datetime
    finished_at: datetime | None
    results: dict[str, Any]
    """By step, as far as it has got: resolve, learn, report, patterns, spark and strategy."""


class Rejection(BaseModel):
    line: int
    error: str


class Imported(BaseModel):
    imported: int = 0
    resolved: int = 0
    """Those that were open here, and now have an outcome."""
    unchanged: int = 0
    rejected: list[Rejection] = []
    warnings: list[str] = []
