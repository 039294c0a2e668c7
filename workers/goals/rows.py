"""The rows of the goal tables, as typed records."""

from datetime import datetime
from typing import NamedTuple

from hotwash.goals import Priority
from workers.goals.tables import aspirations, goals
from workers.store.rows import row_of


@row_of(goals)
class GoalRow(NamedTuple):
    """A filed goal as it is stored, without its vector. Its `name` is the id that agents use."""

    id: int
    namespace: str
    name: str
    status: str
    status_reason: str | None
    claimed_by: str | None
    claim_expires_at: datetime | None
    message_id: int | None
    discovered_by: str
    depth: int
    judged_by: str
    filed_at: datetime
    touched_at: datetime | None
    attempts: int
    is_step: bool
    not_before: datetime | None
    origin_signal: str
    priority: Priority
    category: str
    project: str | None
    discovery_type: str | None
    aspiration_id: str | None
    hypothesis_id: str | None
    source: str | None
    skill: str | None
    handoff_from: str
    handoff_to: str | None
    handed_off_by: str | None
    handed_off_at: datetime | None
    participants: list[str]
    blocked_by: list[str]
    outcomes: list[str]
    title: str
    description: str


@row_of(aspirations)
class AspirationRow(NamedTuple):
    """An aspiration as it is stored."""

    namespace: str
    name: str
    status: str
    category: str
    message_id: int | None
    """Set where a spark created it."""
    agent: str | None
    project: str | None
    own_goals_done: int
    description: str
    gist: str
    embedded_by: str
    vector: bytes | None

    @property
    def title(self) -> str:
        """Its title, or its name where messages gave only that."""
        return self.gist or self.name
