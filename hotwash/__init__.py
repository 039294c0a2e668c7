"""Publish what an agent did, and recall the lessons that apply to what it does next.

The names in `__all__` are the public interface. The modules behind them are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hotwash.async_client import AsyncClient
    from hotwash.briefing import ActionCheck, Briefing, RecalledLesson, RecalledPattern, Remedy, RemedyLesson
    from hotwash.claims import ResearchClaim, ResearchClaims, SavedClaim, TrailEntry
    from hotwash.client import Client
    from hotwash.errors import ClaimError, HotwashError, InvalidMessage, NotFound, Refused, ServiceUnavailable
    from hotwash.findings import Findings, LessonFinding
    from hotwash.goal_run import GoalRun
    from hotwash.goals import AspirationDetail, AspirationReport, FiledGoal
    from hotwash.hypotheses import Calibration, Hypothesis
    from hotwash.messages import (
        AgentDescribed,
        AlignmentChecked,
        AspirationCompleted,
        BeliefClaim,
        BeliefsObserved,
        CostRecorded,
        EvidenceObserved,
        GoalCompleted,
        HypothesisFormed,
        LessonStated,
        MeasurementRecorded,
        Message,
        OperatorReplied,
        Routine,
        RoutineFired,
        SessionClosed,
    )
    from hotwash.standing import Standing

__version__ = "0.1.0"

__all__ = [
    "ActionCheck",
    "AgentDescribed",
    "AlignmentChecked",
    "AspirationCompleted",
    "AspirationDetail",
    "AspirationReport",
    "AsyncClient",
    "BeliefClaim",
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
    "GoalRun",
    "HotwashError",
    "Hypothesis",
    "HypothesisFormed",
    "InvalidMessage",
    "LessonFinding",
    "LessonStated",
    "MeasurementRecorded",
    "Message",
    "NotFound",
    "OperatorReplied",
    "RecalledLesson",
    "RecalledPattern",
    "Refused",
    "Remedy",
    "RemedyLesson",
    "ResearchClaim",
    "ResearchClaims",
    "Routine",
    "RoutineFired",
    "SavedClaim",
    "ServiceUnavailable",
    "SessionClosed",
    "Standing",
    "TrailEntry",
]


# Searched in this order, so the lightest come first.
_MODULES = (
    "errors",
    "findings",
    "messages",
    "briefing",
    "claims",
    "goals",
    "hypotheses",
    "standing",
    "goal_run",
    "client",
    "async_client",
)


def __getattr__(name: str) -> object:
    """Import a public name on first use, so that a short-lived process does not load Pydantic for nothing."""
    for module in _MODULES if name in __all__ else ():
        if found := getattr(import_module(f"{__name__}.{module}"), name, None):
            return globals().setdefault(name, found)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
