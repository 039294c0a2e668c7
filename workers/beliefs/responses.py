"""What the belief commands answer with. The API and `--json` print these, so their fields are public."""

from collections.abc import Container, Iterable, Sequence
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from hotwash.messages import TruthValue
from hotwash.redaction import redact
from workers.beliefs.citations import cited_urls
from workers.beliefs.entries import AGAINST, FOR, Entry
from workers.beliefs.events import Event
from workers.beliefs.fusion import Fusion, Opinion

Relation = Literal["same", "entails", "contradicts"]
LinkStatus = Literal["likely", "confirmed", "rejected"]
LinkAction = Literal["confirm", "reject"]


class Said(BaseModel):
    """What one source says of a belief's claim."""

    source: str
    truth_value: TruthValue
    confidence: float
    place: str | None
    evidence: str | None
    citation: Literal["verified", "unverified"] | None
    """Verified only if it was fetched from an allowed host."""


class Belief(BaseModel):
    """A claim with its verdict, and the sources for and against it."""

    id: str
    claim: str | None
    truth_value: TruthValue
    opinion: Opinion | None
    escalated: bool
    since: datetime
    supporting: list[Said] = []
    opposing: list[Said] = []
    undecided: list[Said] = []
    last_evidence: str | None
    """The evidence as the event of its last change has it."""

    @classmethod
    def of(cls, event: Event, entries: Sequence[Entry] = (), *, verified: Container[str] = ()) -> "Belief":
        """Describe a belief by its last event and its entries. `verified` holds the URLs that were fetched."""

        def side(values: Iterable[str]) -> list[Said]:
            return [_said(entry, verified) for entry in entries if entry.truth_value in values]

        return cls(
            id=event.node_id,
            claim=redact(entries[0].claim) if entries and not event.claim else event.claim,
            truth_value=event.to_truth_value,
            opinion=event.to_opinion,
            escalated=event.to_truth_value == "C",
            since=event.at,
            supporting=side(FOR),
            opposing=side(AGAINST),
            undecided=side(("U", "C")),
            last_evidence=event.evidence,
        )


def _said(entry: Entry, verified: Container[str]) -> Said:
    urls = cited_urls(entry.evidence or "")
    is_verified = urls and all(url in verified for url in urls)
    fields = {**vars(entry), "evidence": entry.evidence and redact(entry.evidence)}
    return Said(**fields, citation=("verified" if is_verified else "unverified") if entry.evidence else None)


class Flip(BaseModel):
    """A claim's first verdict, or a change of it."""

    id: str
    claim: str | None
    at: datetime
    from_truth_value: TruthValue | None
    """The verdict before, or null for a new claim."""
    to_truth_value: TruthValue
    trigger: str

    @classmethod
    def of(cls, event: Event) -> "Flip":
        """Describe an event of the log."""
        return cls(**vars(event), id=event.node_id, claim=event.claim)


class RunResult(BaseModel):
    """What one turn of the belief loop did, and the beliefs that are in contradiction after it."""

    fusion: Fusion
    nodes: int
    events: int
    """The number of events that the log now holds."""
    appended: int
    flips: list[Flip]
    escalated: list[Belief]
    warnings: list[str] = []


class BeliefLink(BaseModel):
    """A relation between two claims, and what the operator has decided about it."""

    id: int
    relation: Relation
    """How the first claim relates to the second."""
    status: LinkStatus
    first: str
    second: str
    first_id: str
    second_id: str


class Feed(BaseModel):
    """A source of entries, with the time of its last state and why it could not be read, if so."""

    name: str
    entries: int
    at: datetime | None
    problem: str | None
