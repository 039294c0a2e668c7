"""One source's word on one claim."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from hotwash.messages import BeliefClaim, TruthValue
from workers.judgement.words import belief_id

ANNOTATION_SOURCE = "auto"
VALUE_NAMES: dict[TruthValue, str] = {
    "T": "true",
    "P": "probable",
    "U": "unknown",
    "D": "doubtful",
    "F": "false",
    "C": "contradictory",
}
FOR: tuple[TruthValue, ...] = ("T", "P")
AGAINST: tuple[TruthValue, ...] = ("D", "F")


@dataclass(frozen=True)
class Entry:
    """What one source says of one claim: a truth value, a confidence and perhaps evidence."""

    claim: str
    truth_value: TruthValue
    confidence: float
    source: str
    evidence: str | None = None
    place: str | None = None
    """Where it stands, such as `src/lock.py:12`."""
    is_annotation: bool = False

    @classmethod
    def of(cls, given: BeliefClaim, *, place: str | None = None) -> "Entry":
        """Make an entry from a claim in a message or a research file."""
        return cls(given.claim, given.truth_value, given.confidence, given.source, given.evidence, place)

    @property
    def node_id(self) -> str:
        return belief_id(self.claim)


def by_node(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """Group entries by the id of their claim, sorted by id. Each group keeps its order."""
    grouped = defaultdict(list)
    for entry in entries:
        grouped[entry.node_id].append(entry)
    return dict(sorted(grouped.items()))
