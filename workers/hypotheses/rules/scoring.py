"""What an outcome says about the forecast."""

from decimal import Decimal

from workers.hypotheses.rules.stages import CONFIRMED, CORRECTED

FAVOURED_FROM = 0.5
HIGH_SURPRISE = 7
FIRM_FROM = 0.60
VIOLATION_ABOVE = 0.80
MIN_NOVELTY = 0.1
PATTERN_AT = 3

OVERCONFIDENCE, UNDERCONFIDENCE, MISLEADING_CONTEXT, CHANCE = (
    "overconfidence",
    "underconfidence",
    "misleading context",
    "chance",
)
# Only a language model can tell these.
JUDGED_CAUSES = ("wrong assumption", "missing information", "timing", "outside change")


def surprise(*, confidence: float, outcome: str) -> int:
    """Score 0 to 10: high for a confident miss or a doubted hit. It works in decimal, so that 0.65 is half-way."""
    stated = Decimal(str(confidence))
    return round((stated if outcome == CORRECTED else 1 - stated) * 10)


def is_hit(*, confidence: float, outcome: str) -> bool:
    """Tell whether the favoured side happened. A claim given under 0.5 that proves false was a good forecast."""
    return (outcome == CONFIRMED) == (confidence >= FAVOURED_FROM)


def conviction(confidence: float) -> float:
    """Return the chance that was given to the favoured side."""
    return round(max(confidence, 1 - confidence), 9)


def process_class(*, confidence: float, outcome: str) -> str:
    """Class an outcome as earned or lucky if it came true, and as unlucky or deserved if it did not."""
    if outcome == CONFIRMED:
        return "earned_confirmed" if confidence >= FIRM_FROM else "lucky_confirmed"
    return "unlucky_corrected" if confidence >= FIRM_FROM else "deserved_corrected"


def process_quality(*, confidence: float, outcome: str) -> float:
    """Return the chance that was given to what happened."""
    return round(confidence if outcome == CONFIRMED else 1 - confidence, 9)


def cause_of_miss(*, confidence: float, was_misled: bool) -> str:
    """Name a miss's cause from its confidence and its context alone. Near a toss-up, it is chance."""
    if conviction(confidence) < FIRM_FROM:
        return CHANCE
    if was_misled:
        return MISLEADING_CONTEXT
    return OVERCONFIDENCE if confidence >= FAVOURED_FROM else UNDERCONFIDENCE


def violation_type(confidence: float) -> str:
    """Name the kind of a miss by its confidence."""
    if confidence < FAVOURED_FROM:
        return "doubted, but true"
    return "high-confidence miss" if confidence > VIOLATION_ABOVE else "miss"


def encoding_score(
    *, earlier_in_category: int, impact: float, surprise: int, has_open_goal: bool, earlier_alike: int
) -> float:
    """Score from 0 to 1 how much an outcome is worth replaying."""
    novelty = max(MIN_NOVELTY, 1 / (1 + earlier_in_category))
    relevance, repetition = 1 if has_open_goal else 0.5, min(1, earlier_alike / PATTERN_AT)
    return round(0.30 * novelty + 0.25 * impact + 0.20 * surprise / 10 + 0.15 * relevance + 0.10 * repetition, 4)
