"""Score a pair's features with the logistic regression that `ops/fit_pairs.py` fitted."""

import math
from functools import cache
from pathlib import Path

from pydantic import BaseModel

from workers.lessons.dedupe.features import Features

WEIGHTS = Path(__file__).with_name("weights.json")
BIAS, COSINE = "bias", "cosine"

Weights = dict[str, dict[str, float]]
"""By label, then by feature."""


class Fitted(BaseModel):
    """The weights as they are shipped. A cosine counts only from the embedding model that they were fitted with."""

    fitted_on: str
    embedded_by: str
    with_cosine: Weights
    without_cosine: Weights


@cache
def fitted() -> Fitted:
    """Return the shipped weights."""
    return Fitted.model_validate_json(WEIGHTS.read_bytes())


def chances(features: Features, weights: Weights) -> dict[str, float]:
    """Return how likely each label is. They add up to 1."""
    known = {**features, BIAS: 1}
    odds = {
        label: math.exp(sum(known[name] * weight for name, weight in its.items())) for label, its in weights.items()
    }
    return {label: it / sum(odds.values()) for label, it in odds.items()}
