"""Whether two lessons say the same, conflict, or are distinct, with no language model.

Entailment alone merges "port 80" with "port 8080", and sets any two rules or stories about different things against
each other. So the wording decides which question it is asked.
"""

from collections.abc import Callable
from enum import StrEnum
from functools import cache

from workers.judgement.entailment import Relation
from workers.judgement.words import share_particulars
from workers.lessons.extract import cues
from workers.lessons.extract.contrast import Contrast, contrast, forbidden
from workers.lessons.extract.extraction import is_prescriptive

Relate = Callable[[str, str], Relation]

# Below this, two lessons are not compared at all.
NEIGHBOUR_COSINE = 0.50
# Stories of like incidents share most of their words, so they need more before they count as one.
STORY_COSINE, STORY_ENTAILMENT = 0.70, 0.90
RULE_ENTAILMENT = 0.50
CONFLICT_COSINE, CONTRADICTION = 0.75, 0.90
DOUBT = 0.50


class PairVerdict(StrEnum):
    """How two lessons stand to each other."""

    DUPLICATE = "duplicate"
    CONTRADICTION = "contradiction"
    DISTINCT = "distinct"


def compare(a: str, b: str, *, cosine: float, relate: Relate) -> PairVerdict:
    """Judge two lessons by their wording, their cosine, and the entailment that `relate` finds between them."""
    if cosine < NEIGHBOUR_COSINE:
        return PairVerdict.DISTINCT
    relate = cache(relate)
    if is_advice(a) and is_advice(b):
        difference = contrast(a, b)
        if _conflict(a, b, difference, cosine, relate):
            return PairVerdict.CONTRADICTION
        is_same = not (difference.other_advice or difference.other_means) and _entail(a, b, RULE_ENTAILMENT, relate)
    elif is_advice(a) or is_advice(b):
        # A rule need not imply the story that taught it.
        story, rule = (b, a) if is_advice(a) else (a, b)
        tellings = (story, story.rsplit(". ", 1)[-1])  # The remedy comes last.
        is_same = share_particulars(a, b) and any(relate(it, rule).entailment >= RULE_ENTAILMENT for it in tellings)
    else:
        is_same = cosine >= STORY_COSINE and _entail(a, b, STORY_ENTAILMENT, relate)
    return PairVerdict.DUPLICATE if is_same else PairVerdict.DISTINCT


def is_incident(text: str) -> bool:
    """Whether a lesson tells what happened once, which cannot be contradicted by what happened another time."""
    return not is_advice(text) and bool(cues.PAST.search(text[: cues.OPENING_LENGTH].split(". ")[0]))


def is_advice(text: str) -> bool:
    """Whether a lesson opens by saying what to do or what holds. A story that only ends in advice does not."""
    opening = text[: cues.OPENING_LENGTH].split(". ")[0]
    if cues.COUNTERFACTUAL.search(opening) or cues.STORY.match(opening):
        return bool(cues.OBLIGATION.search(opening) or cues.PERMISSION.search(opening)) and not (
            cues.CAUSE.search(opening) or cues.COUNTERFACTUAL.search(opening)
        )
    return is_prescriptive(opening) or not (cues.PAST.search(opening) or cues.CAUSE.search(opening))


def _entail(a: str, b: str, needed: float, relate: Relate) -> bool:
    if not share_particulars(a, b) or relate(a, b).contradiction >= DOUBT or relate(b, a).contradiction >= DOUBT:
        return False
    return max(relate(a, b).entailment, relate(b, a).entailment) >= needed


def _conflict(a: str, b: str, difference: Contrast, cosine: float, relate: Relate) -> bool:
    forbids_a, forbids_b = forbidden(a), forbidden(b)
    if forbids_a and forbids_b:
        return False  # One can always do neither.
    if forbids_a or forbids_b:
        advice, banned = (b, forbids_a) if forbids_a else (a, forbids_b)
        # They conflict only if the one advises the very thing that the other forbids.
        return (
            max(relate(a, b).contradiction, relate(b, a).contradiction) >= CONTRADICTION
            and max(relate(advice, banned).entailment, relate(banned, advice).entailment) >= DOUBT
            and not contrast(advice, banned).other_advice
        )
    if difference.other_advice:
        return True
    is_about_one_thing = difference.other_means or (cosine >= CONFLICT_COSINE and not difference.other_subject)
    return is_about_one_thing and min(relate(a, b).contradiction, relate(b, a).contradiction) >= CONTRADICTION
