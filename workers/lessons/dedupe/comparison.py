"""Whether two lessons say the same, conflict, or are distinct, with no language model, and whether that is plain.

Entailment alone merges "port 80" with "port 8080", and sets any two rules about different things against each other.
So a classifier weighs it with the cosine and the wording, and a few rules limit what its verdict may do.
"""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from workers.judgement.entailment import Relation
from workers.judgement.words import share_particulars
from workers.lessons.dedupe.classifier import COSINE, Weights, chances, fitted
from workers.lessons.dedupe.features import Features, entailment_features, wording_features
from workers.lessons.dedupe.incidents import is_incident
from workers.lessons.extract.contrast import name_different_things, set_another_value

Relate = Callable[[str, str], Relation]

# Below this, two lessons are not compared at all.
NEIGHBOUR_COSINE = 0.50
# The chances from which a verdict is given, and from which it is plain.
LIKELY, PLAIN = 0.50, 0.90
# Shared wording fools the entailment model. With this much of it, entailment both ways must be certain.
_REWORDED, _CERTAIN = 0.25, 0.99
# The contradictions that it was fitted on are short. It also finds them between a paragraph and any line near it.
_MOST_WORDS_OF_A_PLAIN_CONFLICT = 20


class PairVerdict(StrEnum):
    """How two lessons stand to each other."""

    DUPLICATE = "duplicate"
    CONTRADICTION = "contradiction"
    DISTINCT = "distinct"


class Pair(NamedTuple):
    """The texts of two lessons, the cosine between their vectors, and the fingerprint of the model that gave those."""

    a: str
    b: str
    cosine: float
    embedded_by: str = ""


class Finding(NamedTuple):
    """A verdict on two lessons. Only a plain one may take either out of recall."""

    verdict: PairVerdict
    is_plain: bool = True

    @property
    def hides_one(self) -> bool:
        """Whether one of the two is to be merged or contested."""
        return self.is_plain and self.verdict is not PairVerdict.DISTINCT


DISTINCT = Finding(PairVerdict.DISTINCT)


def compare(pair: Pair, relate: Relate | None) -> Finding:
    """Judge two lessons. With no entailment model, only another value for one setting is found."""
    if pair.cosine < NEIGHBOUR_COSINE:
        return DISTINCT
    may_conflict = _may_conflict(pair)
    if may_conflict and set_another_value(pair.a, pair.b):
        return Finding(PairVerdict.CONTRADICTION)
    if relate is None or not (may_conflict or may_be(PairVerdict.DUPLICATE, pair)):
        return DISTINCT
    weights = fitted().with_cosine if pair.embedded_by == fitted().embedded_by else fitted().without_cosine
    return classify(pair, features_of(pair, relate), weights)


def features_of(pair: Pair, relate: Relate) -> Features:
    """Return all that the classifier knows of a pair."""
    entailment = entailment_features(relate(pair.a, pair.b), relate(pair.b, pair.a))
    return {**entailment, **wording_features(pair.a, pair.b), COSINE: pair.cosine}


def classify(pair: Pair, features: Features, weights: Weights) -> Finding:
    """Return the classifier's verdict, unless it is unlikely or the wording rules it out."""
    label, chance = max(chances(features, weights).items(), key=lambda it: it[1])
    verdict = PairVerdict(label)
    is_allowed = _may_conflict(pair) if verdict is PairVerdict.CONTRADICTION else may_be(verdict, pair)
    if verdict is PairVerdict.DISTINCT or chance < LIKELY or not is_allowed:
        return DISTINCT
    needed = LIKELY if features["words in the same order"] < _REWORDED else _CERTAIN
    is_paraphrase = verdict is PairVerdict.DUPLICATE and features["lower entailment"] >= needed
    may_be_two_matters = features["other names"] or features["other subjects"]
    is_too_long = verdict is PairVerdict.CONTRADICTION and any(
        len(it.split()) > _MOST_WORDS_OF_A_PLAIN_CONFLICT for it in (pair.a, pair.b)
    )
    return Finding(verdict, is_plain=(chance >= PLAIN or is_paraphrase) and not (may_be_two_matters or is_too_long))


def may_be(verdict: PairVerdict, pair: Pair) -> bool:
    """Whether a pair's wording allows a verdict. These rules hold whoever judges."""
    if verdict is PairVerdict.CONTRADICTION:
        return not (is_incident(pair.a) or is_incident(pair.b))
    return share_particulars(pair.a, pair.b)


def _may_conflict(pair: Pair) -> bool:
    return may_be(PairVerdict.CONTRADICTION, pair) and not name_different_things(pair.a, pair.b)
