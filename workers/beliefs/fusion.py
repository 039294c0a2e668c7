"""What the entries about one claim add up to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import product
from math import fsum
from typing import NamedTuple

from pydantic import ConfigDict

from hotwash.fields import Lenient
from hotwash.messages import TruthValue
from workers.beliefs.entries import Entry

MIN_WEIGHT, ESCALATE_ABOVE, CREDIBLE_FROM, HEDGE = 1e-6, 0.3, 0.5, 0.6
_OPPOSED: dict[tuple[TruthValue, TruthValue], float] = {
    ("T", "F"): 1.0,
    ("T", "D"): 0.8,
    ("P", "F"): 0.8,
    ("P", "D"): 0.5,
}
_TIES_GO: tuple[TruthValue, ...] = ("C", "U", "D", "P", "T", "F")


class Fusion(StrEnum):
    """The rules by which the entries about a claim become its verdict."""

    FAIL_CLOSED = "fail-closed"
    WEIGHTED = "weighted"


class Opinion(Lenient):
    """A verdict as subjective logic has it: belief, disbelief, uncertainty and the base rate."""

    model_config = ConfigDict(extra="ignore", allow_inf_nan=False)

    b: float
    d: float
    u: float
    a: float = 0.5


class Verdict(NamedTuple):
    """What the entries about a claim add up to, and whether an operator should look at it."""

    truth_value: TruthValue
    confidence: float
    is_escalated: bool = False

    @property
    def opinion(self) -> Opinion | None:
        """The verdict in subjective logic, or None for a contradiction."""
        b = self.confidence * {"T": 1, "P": HEDGE}.get(self.truth_value, 0)
        d = self.confidence * {"F": 1, "D": HEDGE}.get(self.truth_value, 0)
        return None if self.truth_value == "C" else Opinion(b=b, d=d, u=1 - b - d)


WITHDRAWN = Verdict("U", 0.0)


class _Vote(NamedTuple):
    source: str
    value: TruthValue
    weight: float


def fuse(entries: Sequence[Entry], fusion: Fusion) -> Verdict:
    """Add up the entries about one claim to a verdict. With none, the claim is unknown."""
    if not entries:
        return WITHDRAWN
    if fusion is Fusion.WEIGHTED:
        return _weigh(_first_of_each_research_source(entries))
    votes = _one_for_each_source_and_value(entries)
    verdict = _weigh(votes)
    clashes = [(a, b) for a, b, _ in _opposed(votes) if min(a.weight, b.weight) >= CREDIBLE_FROM]
    if verdict.truth_value == "C" or any(a.source != b.source for a, b in clashes):
        masses = _masses(votes)
        return Verdict("C", min(masses["C"] / fsum(masses.values()), max(it.weight for it in votes)), is_escalated=True)
    if clashes:
        return Verdict("U", 0.0)
    best = max(it.weight for it in votes if it.value == verdict.truth_value)
    return verdict._replace(confidence=min(verdict.confidence, best))


def _first_of_each_research_source(entries: Iterable[Entry]) -> list[_Vote]:
    counted: dict[str | int, Entry] = {}
    for number, entry in enumerate(entries):
        counted.setdefault(number if entry.is_annotation else entry.source, entry)
    return [_Vote(it.source, it.truth_value, max(it.confidence, MIN_WEIGHT)) for it in counted.values()]


def _one_for_each_source_and_value(entries: Iterable[Entry]) -> list[_Vote]:
    # A set, or a source could raise its mean by repeating its best entry.
    stated: dict[tuple[str, TruthValue], set[float]] = defaultdict(set)
    for entry in entries:
        stated[entry.source, entry.truth_value].add(entry.confidence)
    return [_Vote(*key, max(round(fsum(it) / len(it), 12), MIN_WEIGHT)) for key, it in stated.items()]


def _opposed(votes: Sequence[_Vote]) -> Iterator[tuple[_Vote, _Vote, float]]:
    """Yield each pair of votes that oppose each other, and how strongly."""
    for values, strength in _OPPOSED.items():
        for a, b in product(*([it for it in votes if it.value == value] for value in values)):
            yield a, b, strength


def _masses(votes: Sequence[_Vote]) -> dict[TruthValue, float]:
    """Sum the votes' weights by truth value. Opposed votes from different sources add weight to C."""
    weights = {value: [it.weight for it in votes if it.value == value] for value in _TIES_GO}
    weights["C"] += [min(a.weight, b.weight) * strength for a, b, strength in _opposed(votes) if a.source != b.source]
    return {value: fsum(parts) for value, parts in weights.items()}  # Exact, so that order cannot matter.


def _weigh(votes: Sequence[_Vote]) -> Verdict:
    """Give the verdict to the heaviest value, or to C where it has too large a share."""
    masses = _masses(votes)
    informative = fsum(mass for value, mass in masses.items() if value != "U")
    is_escalated = bool(informative) and round(masses["C"] / informative, 12) > ESCALATE_ABOVE
    winner = "C" if is_escalated else max(_TIES_GO, key=lambda value: round(masses[value], 12))
    return Verdict(winner, masses[winner] / fsum(masses.values()), is_escalated)
