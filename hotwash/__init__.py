"""Publish what an agent did, and recall the lessons that apply to what it does next.

The names in `__all__` are the public interface. The modules behind them are internal.
"""

from hotwash.briefing import ActionCheck, Briefing, RecalledLesson
from hotwash.claims import ResearchClaim, ResearchClaims, SavedClaim
from hotwash.client import AsyncClient, Client
from hotwash.errors import ClaimError, HotwashError, InvalidMessage, ServiceUnavailable
from hotwash.findings import Findings, LessonFinding
from hotwash.goals import FiledGoal
from hotwash.hypotheses import Calibration, Hypothesis
from hotwash.messages import (
    AgentDescribed,
    AlignmentChecked,
    AspirationCompleted,
    BeliefsObserved,
    CostRecorded,
    EvidenceObserved,
    GoalCompleted,
    HypothesisFormed,
    MeasurementRecorded,
    OperatorReplied,
    Routine,
    RoutineFired,
    SessionClosed,
)

__version__ = "0.1.0"

__all__ = [
    "ActionCheck",
    "AgentDescribed",
    "AlignmentChecked",
    "AspirationCompleted",
    "AsyncClient",
    "BeliefsObserved",
    "Briefing",
    "Calibration",
    "ClaimError",
    "Client",
    "CostRecorded",
    "EvidenceObserved",
    "FiledGoal",
    "Findings",
    "GoalCompleted",
    "HotwashError",
    "Hypothesis",
    "HypothesisFormed",
    "InvalidMessage",
    "LessonFinding",
    "MeasurementRecorded",
    "OperatorReplied",
    "RecalledLesson",
    "ResearchClaim",
    "ResearchClaims",
    "Routine",
    "RoutineFired",
    "SavedClaim",
    "ServiceUnavailable",
    "SessionClosed",
]
