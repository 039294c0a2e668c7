"""The accuracy report. The API and `--json` print this, so its fields are public."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from workers.hypotheses.accuracy.comparisons import Comparison
from workers.knowledge.tree import Node


class Group(BaseModel):
    total: int
    confirmed: int
    corrected: int
    accuracy_pct: float | None = None
    """The claims that came true."""
    interval_pct: tuple[float, float] | None = None
    """Wilson's, at 95%."""
    hit_pct: float | None = None
    """The forecasts whose favoured side happened."""
    confidence_avg: float | None = None
    calibration_error: float | None = None
    """The mean confidence, less the share that came true."""
    brier: float | None = None


class Decomposition(BaseModel):
    """Over the ten bins: brier = reliability - resolution + uncertainty + within_bins."""

    reliability: float
    resolution: float
    uncertainty: float
    within_bins: float


class Overall(Group):
    trend: Literal["improving", "declining", "steady", "not enough data"] = "not enough data"
    """The last ten against the ten before them."""
    brier_calibrated: float | None = None
    brier_decomposition: Decomposition | None = None
    log_loss: float | None = None
    expected_calibration_error: float | None = None


class Bin(BaseModel):
    count: int
    predicted: float | None = None
    actual: float | None = None
    error: float | None = None
    interval: tuple[float, float] | None = None


class ConfidenceCalibration(BaseModel):
    bins: dict[str, Bin]


class SourceReliability(BaseModel):
    source: str
    times_used: int
    led_to_confirmed: int
    reliability: float
    """The share of the forecasts that used it whose favoured side happened."""


class Streaks(BaseModel):
    """By whether the favoured side happened."""

    current: int
    current_is: Literal["confirmed", "corrected"] | None
    longest_confirmed: int
    longest_corrected: int


class Recommendation(BaseModel):
    kind: Literal["focus", "reduce", "calibration", "evaluation", "research_depth", "source"]
    subject: str
    text: str


class AccuracyReport(BaseModel):
    namespace: str
    agent: str | None
    at: datetime
    overall: Overall
    stages: dict[str, int]
    by_category: dict[str, Group]
    by_agent: dict[str, Group]
    by_hypothesis_type: dict[str, Group]
    by_evaluation_method: dict[str, Group]
    by_research_depth: dict[str, Group]
    by_time_horizon: dict[str, Group]
    confidence_calibration: ConfidenceCalibration
    source_reliability: list[SourceReliability]
    streaks: Streaks
    tests: list[Comparison]
    knowledge: list[Node]
    recommendations: list[Recommendation]


class CategoryComparison(Comparison):
    categories: dict[str, Group]
