"""The rows of the hypothesis tables, as typed records."""

from datetime import datetime
from typing import Any, NamedTuple

from workers.hypotheses.tables import hypotheses, reviews
from workers.store.rows import row_of


@row_of(hypotheses)
class HypothesisRow(NamedTuple):
    """A hypothesis as it is stored, at any stage."""

    id: int
    namespace: str
    name: str
    agent: str
    stage: str
    horizon: str
    category: str
    confidence: float
    stated_confidence: float
    calibrated_confidence: float
    formed_at: datetime
    resolves_no_earlier_than: datetime
    resolves_by: datetime
    stored_at: datetime
    ends_with_session: bool
    message_id: int | None
    source_goal: str | None
    session_id: str | None
    briefing_id: str | None
    judged_by: str
    hypothesis_type: str | None
    evaluation_method: str | None
    research_depth: str | None
    impact: float | None
    waits_for: str | None
    gap_type: str | None
    shelved_at: datetime | None
    outcome: str | None
    outcome_at: datetime | None
    closed_at: datetime | None
    surprise: int | None
    agreement: str | None
    had_open_goal: bool | None
    dissent: str | None
    awaits_learning: bool
    awaits_belief: bool | None
    reflected_at: datetime | None
    cause: str | None
    encoding_score: float | None
    replayed_at: datetime | None
    replay_count: int
    sources: list[str] | None
    applied: list[str] | None
    consulted: dict[str, str] | None
    check: dict[str, Any] | None
    claim: str
    resolution_criteria: str | None
    resolution_url: str | None
    reasoning: str | None
    premortem: str | None
    adjustments: list[str] | None
    resolves_when: str | None
    consumer: str | None
    outcome_detail: str | None
    context: dict[str, Any] | None
    reconciliation: dict[str, Any] | None
    lessons: list[str] | None
    replay_note: str | None
    gist: str
    embedded_by: str
    vector: bytes | None

    def as_scored(self) -> "ScoredRow | None":
        """Return what learning needs of a CONFIRMED or CORRECTED hypothesis, or None for any other."""
        if None in (self.outcome, self.outcome_at, self.surprise):
            return None
        return ScoredRow._make(getattr(self, name) for name in ScoredRow._fields)


class ScoredRow(NamedTuple):
    """A hypothesis that is CONFIRMED or CORRECTED, so the columns of its outcome are filled."""

    id: int
    namespace: str
    name: str
    agent: str
    horizon: str
    category: str
    confidence: float
    formed_at: datetime
    message_id: int | None
    impact: float | None
    outcome: str
    outcome_at: datetime
    surprise: int
    had_open_goal: bool | None
    awaits_learning: bool
    reflected_at: datetime | None
    cause: str | None
    encoding_score: float | None
    replayed_at: datetime | None
    replay_count: int
    sources: list[str] | None
    applied: list[str] | None
    claim: str
    resolution_criteria: str | None
    reasoning: str | None
    outcome_detail: str
    context: dict[str, Any] | None
    lessons: list[str] | None
    replay_note: str | None


class ForecastRow(NamedTuple):
    """The short columns of a scored hypothesis, which the accuracy report reads in bulk."""

    id: int
    agent: str
    category: str
    horizon: str
    confidence: float
    outcome: str
    formed_at: datetime
    outcome_at: datetime
    resolves_by: datetime
    hypothesis_type: str | None
    evaluation_method: str | None
    research_depth: str | None
    sources: list[str] | None


class RecurringCause(NamedTuple):
    """A cause of an agent's misses in a category, with the message of the last such miss."""

    namespace: str
    agent: str
    category: str
    cause: str
    message_id: int


class ConsultedLesson(NamedTuple):
    """A lesson of the briefing that a hypothesis names."""

    name: str
    category: str


@row_of(reviews)
class ReviewRow(NamedTuple):
    """A review as it is stored, with the result of each step so far."""

    id: int
    namespace: str
    mode: str
    agent: str | None
    hypothesis: str | None
    started_at: datetime
    finished_at: datetime | None
    results: dict[str, Any]
