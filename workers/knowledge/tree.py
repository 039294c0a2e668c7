"""The rules of the knowledge tree."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean
from typing import Literal, NamedTuple

from pydantic import BaseModel

Level = Literal["EXPLORE", "CALIBRATE", "EXPLOIT", "MASTER"]

# So many outcomes say something of an agent. Fewer move neither its stage nor its development.
ENOUGH_OUTCOMES = 10
WEAK_FROM_MISSES = 3
FULL_SAMPLE, SMALL_SAMPLE_DISCOUNT = 20, 0.30
# A well calibrated agent is surprised now and then for ever, so with no limit every category would end at zero.
RECALIBRATION_STEP, MAX_RECALIBRATION = 0.05, 0.30
COMPETENCE: dict[Level, float] = {"EXPLORE": 0.15, "CALIBRATE": 0.45, "EXPLOIT": 0.70, "MASTER": 0.90}
_LEVELS: tuple[tuple[float, Level], ...] = ((0.30, "EXPLORE"), (0.60, "CALIBRATE"), (0.80, "EXPLOIT"))


class TrackRecord(NamedTuple):
    """An agent's hits among its forecasts in a category, and what surprises took off its confidence."""

    hits: int = 0
    total: int = 0
    recalibration: float = 0.0


class Node(BaseModel):
    """A category of the knowledge tree. Its counts include those of the categories under it."""

    category: str
    sample_size: int
    accuracy: float
    confidence: float
    level: Level


def leaf_confidence(record: TrackRecord) -> float:
    """Return a record's accuracy, less a discount for a small sample and less its recalibration."""
    discount = SMALL_SAMPLE_DISCOUNT * max(0, (FULL_SAMPLE - record.total) / FULL_SAMPLE)
    return max(0.0, record.hits / record.total - discount - record.recalibration)


def level_of(confidence: float) -> Level:
    """Return the level for a confidence: CALIBRATE from 0.3, EXPLOIT from 0.6, MASTER from 0.8, else EXPLORE."""
    return next((level for below, level in _LEVELS if round(confidence, 9) < below), "MASTER")


def build_tree(records: Mapping[str, TrackRecord]) -> dict[str, Node]:
    """Build the tree from track records, with a node for each category and for each parent in its path.

    A parent's confidence is the mean of its children's. Parents come before their children. A parent's own outcomes
    count as one more child.
    """
    parts: dict[str, list[tuple[TrackRecord, float]]] = defaultdict(list)
    for category, record in records.items():
        parts[category].append((record, leaf_confidence(record)))
    paths = {tuple(it.split("/")[: depth + 1]) for it in records for depth in range(it.count("/") + 1)}
    nodes = []
    for path in sorted(paths, reverse=True):
        counts, confidences = zip(*parts["/".join(path)], strict=True)
        whole, confidence = (
            TrackRecord(sum(it.hits for it in counts), sum(it.total for it in counts)),
            fmean(confidences),
        )
        parts["/".join(path[:-1])].append((whole, confidence))
        figures = {"accuracy": round(whole.hits / whole.total, 4), "confidence": round(confidence, 4)}
        nodes.append(Node(category="/".join(path), sample_size=whole.total, level=level_of(confidence), **figures))
    return {node.category: node for node in reversed(nodes)}


def competence(nodes: Mapping[str, Node]) -> float | None:
    """Return the mean competence of the top categories' levels, or None until there are enough outcomes.

    Categories with too few outcomes of their own count together as one, once they have enough between them.
    """
    top = [node for category, node in nodes.items() if "/" not in category]
    levels = [node.level for node in top if node.sample_size >= ENOUGH_OUTCOMES]
    thin = [node for node in top if node.sample_size < ENOUGH_OUTCOMES]
    pooled = TrackRecord(sum(round(it.accuracy * it.sample_size) for it in thin), sum(it.sample_size for it in thin))
    if pooled.total >= ENOUGH_OUTCOMES:
        levels.append(level_of(leaf_confidence(pooled)))
    return round(fmean(COMPETENCE[level] for level in levels), 9) if levels else None


def weak_categories(records: Mapping[str, TrackRecord]) -> list[str]:
    """Return the categories with several wrong forecasts and fewer right ones, the worst first."""
    weak = {name: it for name, it in records.items() if it.total - it.hits >= max(WEAK_FROM_MISSES, it.hits + 1)}
    return sorted(weak, key=lambda name: (weak[name].hits / weak[name].total, name))
