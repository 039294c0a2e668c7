"""Score a pair with the logistic regression that `ops/fit_pairs.py` fitted."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from workers.lessons.dedupe.features import Features

WEIGHTS = Path(__file__).with_name("weights.json")


class PairEvidence(NamedTuple):
    """All that the classifier knows of a pair: named features, and the entailment model's state if it can use that."""

    features: Features
    state: NDArray[np.float32] | None


class LabelWeights(BaseModel):
    """What speaks for one label."""

    bias: float
    features: dict[str, float]
    state: list[float]


Weights = dict[str, LabelWeights]


class Fitted(BaseModel):
    """The weights as they are shipped. A state counts only from the entailment model that they were fitted with."""

    fitted_on: str
    read_by: str
    with_state: Weights
    without_state: Weights


@cache
def fitted() -> Fitted:
    """Return the shipped weights."""
    return Fitted.model_validate_json(WEIGHTS.read_bytes())


def chances(evidence: PairEvidence, weights: Weights) -> dict[str, float]:
    """Return how likely each label is. They add up to 1."""

    def score(its: LabelWeights) -> float:
        by_state = float(evidence.state @ its.state) if its.state and evidence.state is not None else 0
        return its.bias + by_state + sum(evidence.features[name] * it for name, it in its.features.items())

    scores = np.array([score(it) for it in weights.values()])
    odds = np.exp(scores - scores.max())
    return dict(zip(weights, (odds / odds.sum()).tolist(), strict=True))
