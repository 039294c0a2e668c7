"""The rows of the belief tables, as typed records."""

from datetime import datetime
from typing import NamedTuple

from hotwash.messages import TruthValue
from workers.beliefs.entries import Entry
from workers.beliefs.tables import beliefs, entries, events
from workers.store.rows import row_of


@row_of(entries)
class EntryRow(NamedTuple):
    """An entry as it is stored, with the id of its claim."""

    id: int
    node_id: str
    truth_value: TruthValue
    confidence: float
    source: str
    is_annotation: bool
    place: str | None
    claim: str
    evidence: str | None

    def as_entry(self) -> Entry:
        """Return the entry without its ids, as fusion takes it."""
        return Entry(
            self.claim, self.truth_value, self.confidence, self.source, self.evidence, self.place, self.is_annotation
        )


@row_of(beliefs)
class UnlinkedClaim(NamedTuple):
    """A claim that has yet to be compared with its neighbours."""

    node_id: str
    subject: str
    is_prediction: bool
    claim: str


@row_of(events)
class EventRow(NamedTuple):
    """An event of the log as it is stored."""

    id: int
    namespace: str
    node_id: str
    at: datetime
    from_truth_value: TruthValue | None
    to_truth_value: TruthValue
    to_opinion: dict[str, float] | None
    trigger: str
    evidence: str
