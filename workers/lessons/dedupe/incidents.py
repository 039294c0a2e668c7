"""Tell a story of what happened once from advice."""

from workers.lessons.extract import cues
from workers.lessons.extract.extraction import is_prescriptive


def is_incident(text: str) -> bool:
    """Whether a lesson opens by telling what happened once, which cannot be contradicted by another time's events."""
    opening = text[: cues.OPENING_LENGTH].split(". ")[0]
    if not cues.PAST.search(opening):
        return False
    if cues.COUNTERFACTUAL.search(opening) or cues.STORY.match(opening):
        is_rule = cues.OBLIGATION.search(opening) or cues.PERMISSION.search(opening)
        return bool(not is_rule or cues.CAUSE.search(opening) or cues.COUNTERFACTUAL.search(opening))
    return not is_prescriptive(opening)
