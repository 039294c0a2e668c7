"""The queue's rules: its caps, its retries and its scores."""

import re
from datetime import datetime, timedelta

from workers.goals.rows import GoalRow

# Without these, agents and sparks could feed each other for ever.
MAX_PER_COMPLETION, MAX_DEPTH = 5, 3
PRIORITY_SCORES = {"HIGH": 0.75, "MEDIUM": 0.50, "LOW": 0.25}
HANDOFF_BONUS, HANDOFF_HOLDS_FOR = 0.30, timedelta(days=1)
RETRY_DELAYS = (timedelta(0), timedelta(minutes=5), timedelta(minutes=30), timedelta(hours=3))
# Other features find these goals again by how a title or an origin signal begins.
FORGE_TITLE, PROPOSAL_SIGNAL = "Forge skill: ", "proposal:"
PLAN_TITLE, CHECK_TITLE, FETCH_TITLE = "Plan: ", "Check the prediction: ", "Fetch and study: "
PLAN_SIGNAL, RECHECK_SIGNAL = "idea:plan-", "investigate:recheck-"
_RECHECKS_A_LESSON = re.compile(rf"{RECHECK_SIGNAL}(?:rb|guard)-\d+")


def cap_reached(*, depth: int, by_completion: int, today: int, per_day: int) -> str | None:
    """Return which cap forbids opening one more goal, in words, or None where none does."""
    if depth > MAX_DEPTH:
        return f"it would be goal {depth} in a chain of discovered goals, and the cap is {MAX_DEPTH}"
    if by_completion >= MAX_PER_COMPLETION:
        return f"one completion may open at most {MAX_PER_COMPLETION} goals at a time"
    return f"today's cap of {per_day} filed goals is reached" if today >= per_day else None


def retry_delay(*, attempts: int) -> timedelta | None:
    """Return how long a goal waits after so many attempts, or None where it has had its last."""
    return RETRY_DELAYS[attempts - 1] if attempts <= len(RETRY_DELAYS) else None


def may_return(goal: GoalRow) -> bool:
    """Whether a failed goal has an attempt left, so that a stepping stone can bring it back."""
    return retry_delay(attempts=max(goal.attempts, 1)) is not None


def needs_verdict(goal: GoalRow) -> bool:
    """Whether a goal checks a prediction or rechecks a lesson, and so is not done without a verdict."""
    return goal.hypothesis_id is not None or bool(_RECHECKS_A_LESSON.fullmatch(goal.origin_signal))


def is_claimed(goal: GoalRow, *, now: datetime) -> bool:
    """Whether an agent holds a claim on a goal that has not run out."""
    return goal.claim_expires_at is not None and goal.claim_expires_at > now


def was_just_handed_off(goal: GoalRow, *, by: str | None, now: datetime) -> bool:
    """Whether this agent gave a goal to another so lately that a plain claim must not give it back."""
    is_recent = goal.handed_off_at is not None and now < goal.handed_off_at + HANDOFF_HOLDS_FOR
    return is_recent and goal.handed_off_by == by != goal.handoff_to


def score(goal: GoalRow, *, for_agent: str | None) -> float:
    """Return how pressing a goal is for an agent: its priority's score, and more where it was handed to that agent."""
    bonus = HANDOFF_BONUS if for_agent is not None and goal.handoff_to == for_agent else 0
    return round(PRIORITY_SCORES[goal.priority] + bonus, 2)
