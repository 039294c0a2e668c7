"""The accuracy report. The API and `--json` print this, so its fields are public."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from workers.hypotheses.rules.calibration_verdict import CalibrationVerdict
from workers.knowledge.tree import Node

Result = Literal["supported", "reversed", "no clear difference", "not enough data"]


class Side(BaseModel):
    """One group of a comparison, with its hit rate and Wilson's interval for that."""

    name: str
    hits: int
    total: int
    hit_rate: float | None
    interval: tuple[float, float]


class Comparison(BaseModel):
    """A question about an agent's record, and whether the data answers it."""

    id: str
    question: str
    result: Result
    p_value: float | None = None
    p_adjusted: float | None = None
    """The p-value, corrected by Holm's method for all comparisons that were made with it."""
    groups: list[Side]


class Group(BaseModel):
    """The counts and scores of a group of forecasts."""

    total: int
    confirmed: int
    corrected: int
    accuracy_pct: float | None = None
    """The share of claims that came true."""
    interval_pct: tuple[float, float] | None = None
    """Wilson's 95% interval for `accuracy_pct`."""
    hit_pct: float | None = None
    """The share of forecasts whose favoured side happened."""
    confidence_avg: float | None = None
    calibration_error: float | None = None
    """The mean confidence, less the share that came true."""
    brier: float | None = None


class Decomposition(BaseModel):
    """The Brier score's parts over the ten bins: brier = reliability - resolution + uncertainty + within_bins."""

    reliability: float
    resolution: float
    uncertainty: float
    within_bins: float


class Overall(Group):
    """The counts and scores of all forecasts."""

    trend: Literal["improving", "declining", "steady", "not enough data"] = "not enough data"
    """The hits among the last ten forecasts, against the ten before them."""
    brier_calibrated: float | None = None
    brier_decomposition: Decomposition | None = None
    log_loss: float | None = None
    expected_calibration_error: float | None = None


class Bin(BaseModel):
    """The forecasts in a range of confidence: their mean confidence, and the share that came true."""

    count: int
    predicted: float | None = None
    actual: float | None = None
    error: float | None = None
    interval: tuple[float, float] | None = None


class ConfidenceCalibration(BaseModel):
    """Whether the stated confidences can be taken at their word."""

    verdict: CalibrationVerdict
    text: str
    """The verdict as a sentence, with the figures behind it."""
    bins: dict[str, Bin]
    """The ten bins, by their range of confidence."""


class SourceReliability(BaseModel):
    """How the forecasts that named a source turned out."""

    source: str
    times_used: int
    led_to_confirmed: int
    reliability: float
    """The share of the forecasts that used it whose favoured side happened."""


class Streaks(BaseModel):
    """Runs of hits and misses, going by whether the favoured side happened."""

    current: int
    current_is: Literal["confirmed", "corrected"] | None
    longest_confirmed: int
    longest_corrected: int


class Recommendation(BaseModel):
    """One thing that an agent should change, with the figures behind it."""

    kind: Literal["focus", "reduce", "calibration", "evaluation", "research_depth", "source"]
    subject: str
    text: str


class AccuracyReport(BaseModel):
    """How accurate the predictions of an agent or a namespace have been, and what to change."""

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
    """A test of one category against another, with the summary of each."""

    categories: dict[str, Group]
