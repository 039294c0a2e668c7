"""The gates that a prediction from a spark must pass, and what they do to its confidence."""

import re
from typing import NamedTuple

from hotwash.findings import Prediction
from workers.knowledge.tree import TrackRecord

SATURATED_AT = 3
MIN_RECORD_IN_CATEGORY = 3
PREMORTEM_ABOVE, ALREADY_HANDLED_DISCOUNT = 0.65, 0.15
SWEEPING_CLAIM_CAP = 0.50
_CAPS = ((0.40, 0.55), (0.60, 0.65), (0.80, 0.80))

_QUANTIFIER = re.compile(
    r"(?i)\b(?:single cause|all(?! right)|every(?! (?:\d|day|night|hour|week))"
    r"|systemic|completely|entire|fleet-wide|none|purely?)\b"
)
_CLAIMS_A_CHANGE = re.compile(
    r"(?i)\b(?:improv|reduc|increas|decreas|lower|boost|halv|doubl)\w*|\b(?:cuts?|speeds? up|fewer|faster|slower)\b"
)
_COMPARES = re.compile(
    r"(?i)[<>%]|\b(?:rates?|ratio|share|mix|percent\w*|than|before|baseline|compared|versus|vs|median|mean|average|p\d\d"
    r"|per)\b|\b(?:below|above|under|over|at least|at most|from|by|to) \$?\d"
)


class GatedConfidence(NamedTuple):
    """A confidence after the gates, and the reason for each time that it was lowered."""

    confidence: float
    adjustments: list[str]


def confidence_cap(*, in_category: TrackRecord, overall: TrackRecord) -> float:
    """Return the highest confidence that a hit rate allows: the category's, or the overall one if that is too thin."""
    record = in_category if in_category.total >= MIN_RECORD_IN_CATEGORY else overall
    if not record.total:
        return 1.0
    return next((cap for below, cap in _CAPS if record.hits / record.total < below), 1.0)


def cannot_discriminate(prediction: Prediction) -> bool:
    """Tell whether a prediction claims a change, but has no rate or comparison to test it by.

    A test such as "the cache exists" would pass whether or not the cache helped.
    """
    test = prediction.resolution_criteria or prediction.text
    return bool(_CLAIMS_A_CHANGE.search(prediction.text)) and not _COMPARES.search(test)


def gate_confidence(prediction: Prediction, *, cap: float) -> GatedConfidence:
    """Lower a prediction's confidence for a poor record, a missing pre-mortem or a sweeping claim. It never rises."""
    confidence, adjustments = prediction.confidence, []

    def lower(to: float, why: str) -> None:
        nonlocal confidence
        if to < confidence:
            confidence = round(max(to, 0), 4)
            adjustments.append(f"{why}: {confidence:.2f}")

    lower(cap, "capped by the agent's record")
    if confidence > PREMORTEM_ABOVE and not prediction.external:
        if prediction.already_handled:
            lower(confidence - ALREADY_HANDLED_DISCOUNT, "the system may already handle it")
        if not prediction.premortem:
            lower(PREMORTEM_ABOVE, "it has no pre-mortem")
    if quantifier := _QUANTIFIER.search(prediction.text):
        weakest = prediction.weakest_confidence
        why = f'a claim that says "{quantifier[0]}" is only as likely as its least likely case'
        lower(SWEEPING_CLAIM_CAP if weakest is None else weakest, why)
    return GatedConfidence(confidence, adjustments)
