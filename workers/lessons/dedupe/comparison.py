"""Whether two lessons say the same, conflict, or are distinct, with no language model, and whether that is plain.

Entailment alone merges "port 80" with "port 8080", and sets any two rules about different things against each other.
So a classifier weighs it with the model's inner state and the wording, and a few rules limit what its verdict may do.
"""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from hotwash.redaction import MASK
from workers.judgement.entailment import Reading
from workers.judgement.words import share_particulars
from workers.lessons.dedupe.classifier import PairEvidence, Weights, chances, fitted
from workers.lessons.dedupe.features import Features, entailment_features, wording_features
from workers.lessons.dedupe.incidents import bears_out, is_incident
from workers.lessons.extract.contrast import name_different_things, set_another_value
from workers.lessons.extract.extraction import is_prescriptive

Read = Callable[[str, str], Reading]

# Below the first, two lessons are not compared at all. Below the second, no local verdict on them is plain.
NEIGHBOUR_COSINE, PLAIN_COSINE = 0.40, 0.50
# The chances from which a verdict is given, and from which it is plain. Texts with no advice are like few examples.
LIKELY, LIKELY_WITH_NO_ADVICE, PLAIN = 0.50, 0.65, 0.90
# Shared wording fools the entailment model. With this much of it, entailment both ways must be certain.
_REWORDED, _CERTAIN = 0.25, 0.97
# The examples are short, and of like length. A paragraph seems to repeat or deny any line on its subject.
_MOST_WORDS_OF_A_PLAIN_CASE, _PLAIN_LENGTH_RATIO, _MOST_LENGTH_RATIO = 20, 2, 3


class PairVerdict(StrEnum):
    """How two lessons stand to each other."""

    DUPLICATE = "duplicate"
    CONTRADICTION = "contradiction"
    DISTINCT = "distinct"


class Pair(NamedTuple):
    """The texts of two lessons, and the cosine between their vectors, on the default model's scale."""

    a: str
    b: str
    cosine: float


class PairFinding(NamedTuple):
    """A verdict on two lessons. Only a plain one may take either out of recall."""

    verdict: PairVerdict
    is_plain: bool = True

    @property
    def hides_one(self) -> bool:
        """Whether one of the two is to be merged or contested."""
        return self.is_plain and self.verdict is not PairVerdict.DISTINCT


DISTINCT = PairFinding(PairVerdict.DISTINCT)


def compare(pair: Pair, read: Read | None) -> PairFinding:
    """Judge two lessons. With no entailment model, only another value for one setting is found."""
    if (finding := by_wording(pair)) or read is None:
        return finding or DISTINCT
    evidence = evidence_on(pair, read, usable_from=fitted().read_by)
    return classify(pair, evidence, fitted().without_state if evidence.state is None else fitted().with_state)


def by_wording(pair: Pair) -> PairFinding | None:
    """Return the finding where a pair needs no model, and else None."""
    shorter, longer = _lengths(pair)
    if pair.cosine < NEIGHBOUR_COSINE or longer > _MOST_LENGTH_RATIO * shorter or name_different_things(pair.a, pair.b):
        return DISTINCT
    is_reset = may_be(PairVerdict.CONTRADICTION, pair) and set_another_value(pair.a, pair.b)
    if is_reset:
        return PairFinding(PairVerdict.CONTRADICTION)
    wording = wording_features(pair.a, pair.b)
    return DISTINCT if wording["both are stories"] and _cannot_be_duplicates(pair, wording) else None


def _cannot_be_duplicates(pair: Pair, features: Features) -> bool:
    return bool(features["other numbers"]) or MASK in pair.a + pair.b


def _cannot_conflict(pair: Pair, features: Features) -> bool:
    agree = features["lower entailment"] >= PLAIN or bears_out(pair.a, pair.b) or bears_out(pair.b, pair.a)
    return bool(features["both are stories"]) or agree


def evidence_on(pair: Pair, read: Read, *, usable_from: str) -> PairEvidence:
    """Read a pair in both directions. The state is left out unless the model has the fingerprint `usable_from`."""
    forward, backward = read(pair.a, pair.b), read(pair.b, pair.a)
    features = {**entailment_features(forward.relation, backward.relation), **wording_features(pair.a, pair.b)}
    if forward.state is None or backward.state is None or forward.read_by != usable_from:
        return PairEvidence(features, None)
    return PairEvidence(features, forward.state + backward.state)


def classify(pair: Pair, evidence: PairEvidence, weights: Weights) -> PairFinding:
    """Return the classifier's verdict, unless it is unlikely or the wording rules it out."""
    label, chance = max(chances(evidence, weights).items(), key=lambda it: it[1])
    # To the classifier, a small edit is most often a change of meaning. The entailment model knows a synonym better.
    if evidence.features["lower entailment"] >= _CERTAIN and not evidence.features["other subjects"]:
        label, chance = PairVerdict.DUPLICATE, 1
    verdict, features = PairVerdict(label), evidence.features
    is_ruled_out = {
        PairVerdict.DISTINCT: True,
        PairVerdict.DUPLICATE: _cannot_be_duplicates(pair, features),
        PairVerdict.CONTRADICTION: _cannot_conflict(pair, features),
    }[verdict]
    if is_ruled_out or chance < (LIKELY if any(map(is_prescriptive, (pair.a, pair.b))) else LIKELY_WITH_NO_ADVICE):
        return DISTINCT
    return PairFinding(verdict, is_plain=may_be(verdict, pair) and _is_plain(verdict, chance, pair, features))


def _is_plain(verdict: PairVerdict, chance: float, pair: Pair, features: Features) -> bool:
    """Whether a case is sure enough to hide a lesson: two texts that entail each other, or short ones beyond doubt."""
    shorter, longer = _lengths(pair)
    if pair.cosine < PLAIN_COSINE or longer > _PLAIN_LENGTH_RATIO * shorter:
        return False
    if features["other names"] or features["other subjects"]:
        return False
    needed = LIKELY if features["words in the same order"] < _REWORDED or chance >= PLAIN else _CERTAIN
    is_paraphrase = verdict is PairVerdict.DUPLICATE and features["lower entailment"] >= needed
    return is_paraphrase or (chance >= PLAIN and longer <= _MOST_WORDS_OF_A_PLAIN_CASE)


def _lengths(pair: Pair) -> list[int]:
    return sorted(len(it.split()) for it in (pair.a, pair.b))


def may_be(verdict: PairVerdict, pair: Pair) -> bool:
    """Whether a pair's wording allows a verdict to hide one of them. These rules hold whoever judges."""
    if verdict is PairVerdict.CONTRADICTION:
        return not (is_incident(pair.a) or is_incident(pair.b))
    return share_particulars(pair.a, pair.b)
