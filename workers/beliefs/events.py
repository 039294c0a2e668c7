"""The log's events, and what they say about any time."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from hotwash.fields import Lenient, Time, choice
from hotwash.json_input import storable
from hotwash.messages import AnyCaseTruthValue, TruthValue
from hotwash.redaction import redact
from workers.beliefs.entries import Entry
from workers.beliefs.fusion import Opinion, Verdict
from workers.judgement.sentences import shorten

_MAX_ENTRIES_QUOTED, _MAX_CITATION_LENGTH = 10, 200


class Event(Lenient):
    """One line of the belief log: a claim's first verdict, or a change of it. Its fields are in the log's order."""

    model_config = ConfigDict(extra="ignore")

    schema_version: Annotated[Literal[1], BeforeValidator(lambda value: 1 if value == "1" else value)] = 1
    record: Annotated[Literal["belief_event"], choice("belief_event")] = "belief_event"
    node_id: Annotated[str, Field(min_length=1)]
    at: Time
    from_truth_value: AnyCaseTruthValue | None = None
    to_truth_value: AnyCaseTruthValue
    to_opinion: Opinion | None = None
    trigger: str = ""
    evidence: str | None = None

    def as_line(self) -> str:
        """Write the event as the log's JSON, with no line ending."""
        return json.dumps(self.model_dump(mode="json", exclude_none=True), separators=(",", ":"), ensure_ascii=False)

    @property
    def claim(self) -> str | None:
        """The claim's text, which our `evidence` opens with. None in another tool's log, which has only the id."""
        return self._claim_and_grounds()[0]

    @property
    def grounds(self) -> str:
        """What the sources said: the `evidence` without the claim that it opens with."""
        return self._claim_and_grounds()[1]

    def _claim_and_grounds(self) -> tuple[str | None, str]:
        evidence = self.evidence or ""
        try:
            claim, end = json.JSONDecoder().raw_decode(evidence) if evidence.startswith('"') else (None, 0)
        except ValueError:
            return None, evidence
        return claim and storable(claim), evidence[end:].removeprefix(": ")


def new_event(
    node_id: str,
    claim: str,
    entries: Sequence[Entry],
    verdict: Verdict,
    *,
    was: TruthValue | None,
    at: datetime,
    trigger: str,
) -> Event:
    """Make the event for a verdict, with the claim and what its sources said, masked, as its evidence."""
    said = [
        f"{it.truth_value} {it.confidence:g} from {it.source}"
        + (f" at {it.place}" if it.is_annotation else "")
        + (f" (cites {shorten(it.evidence, _MAX_CITATION_LENGTH)})" if it.evidence else "")
        for it in entries[:_MAX_ENTRIES_QUOTED]
    ]
    if len(entries) > _MAX_ENTRIES_QUOTED:
        said.append(f"and {len(entries) - _MAX_ENTRIES_QUOTED} more")
    evidence = redact("; ".join(said)) or "its evidence was withdrawn"
    return Event(
        node_id=node_id,
        at=at,
        from_truth_value=was,
        to_truth_value=verdict.truth_value,
        to_opinion=verdict.opinion,
        trigger=trigger,
        evidence=f"{json.dumps(redact(claim), ensure_ascii=False)}: {evidence}",
    )


def latest(events: Iterable[Event], *, at: datetime | None = None) -> dict[str, Event]:
    """Return each claim's last event, or its last one up to `at`."""
    return {event.node_id: event for event in events if at is None or event.at <= at}


def between(events: Iterable[Event], start: datetime, end: datetime) -> list[Event]:
    """Return the events that turn the beliefs at `start` into those at `end`, flips that were undone included."""
    return [event for event in events if start < event.at <= end]
