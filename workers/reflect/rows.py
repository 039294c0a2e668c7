"""The rows of the reflect tables, as typed records."""

from datetime import datetime
from typing import Any, Literal, NamedTuple

from workers.reflect.responses import Age, Trigger
from workers.reflect.tables import observations, patterns, proposals, runs
from workers.store.rows import row_of


class StateRow(NamedTuple):
    """How far reflection has got with one agent: its row of `states`, and two facts from other tables."""

    namespace: str
    agent: str
    enrolled_at: datetime
    since: datetime | None
    last_run_at: datetime | None
    reflected_id: int
    noted_id: int
    is_holding: bool
    last_digest_at: datetime | None
    last_checked_at: datetime | None
    last_checked: str | None
    runs: int
    empty_runs: int
    counters: dict[str, int]
    latest_id: int
    """The id of its latest activity, or 0."""
    has_accepted: bool
    """It has a proposal that is accepted and not yet resolved."""


@row_of(runs)
class RunRow(NamedTuple):
    """A reflection run as it is stored."""

    id: int
    namespace: str
    agent: str
    trigger: Trigger
    state: str
    at: datetime
    verdict: Literal["EMPTY", "RUN"] | None
    age: Age | None
    line: str | None
    details: dict[str, Any]
    """A `RunDetails`, as JSON."""
    held: list[dict[str, Any]] | None
    """Each `Candidate` that waits for the language model, as JSON."""


@row_of(patterns)
class LedgerPatternRow(NamedTuple):
    """A pattern of the ledger as it is stored: its label and its first wording."""

    id: int
    namespace: str
    agent: str
    label: str
    is_procedure: bool
    gist: str
    embedded_by: str
    vector: bytes | None


@row_of(observations)
class ObservationRow(NamedTuple):
    """One sighting of a pattern, as it is stored."""

    id: int
    pattern_id: int
    message_id: int | None
    written_by: int | None
    """The run that inferred it. None where the agent said it."""
    kind: str
    session: str
    at: datetime
    is_external: bool
    is_offered: bool
    is_ephemeral: bool
    text: str
    fix: str | None
    steps: list[str]


@row_of(proposals)
class ProposalRow(NamedTuple):
    """A proposal or a micro-approval as it is stored. Its `name` is the id that operators use."""

    id: int
    namespace: str
    agent: str
    name: str
    status: str
    status_note: str | None
    label: str
    created_at: datetime
    decided_at: datetime | None
    accepted_at: datetime | None
    reminded_at: datetime | None
    accepted_in: str | None
    goal: str | None
    became: str | None
    candidate: dict[str, Any]
    """The `Candidate` that it was raised from, as JSON."""
    gist: str
    embedded_by: str
    vector: bytes | None
