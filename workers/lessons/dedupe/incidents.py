"""Tell a story of what happened once from advice."""

import re

from workers.lessons.extract import cues
from workers.lessons.extract.extraction import is_prescriptive

_LEFT_UNDONE = re.compile(r"(?i)\b(?:never|not|forgot(?:ten)?|nobody|without)\b|n['’]t\b")
_FORBIDS = re.compile(rf"{_LEFT_UNDONE.pattern}|\b(?:avoid|stop|skip|no)\b")


def is_incident(text: str) -> bool:
    """Whether a lesson opens by telling what happened once, which cannot be contradicted by another time's events."""
    opening = text[: cues.OPENING_LENGTH].split(". ")[0]
    if not cues.PAST.search(opening):
        return False
    if cues.COUNTERFACTUAL.search(opening) or cues.STORY.match(opening):
        is_rule = cues.OBLIGATION.search(opening) or cues.PERMISSION.search(opening)
        return bool(not is_rule or cues.CAUSE.search(opening) or cues.COUNTERFACTUAL.search(opening))
    return not is_prescriptive(opening)


def bears_out(story: str, advice: str) -> bool:
    """Whether a story blames something that was left undone, and the advice is to do something.

    The entailment model takes "because nginx was never reloaded" for a denial of "always reload nginx".
    """
    story, advice = story[: cues.OPENING_LENGTH], advice[: cues.OPENING_LENGTH]
    cause = cues.CAUSE.search(story)
    blames_an_omission = cause and _LEFT_UNDONE.search(story, cause.end()) and is_incident(story)
    return bool(blames_an_omission and is_prescriptive(advice) and not _FORBIDS.search(advice))
