"""What the agent commands answer with. The API and `--json` print these, so their fields are public."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

Stage = Literal["foundation", "growth", "autonomy"]


class AgentReport(BaseModel):
    """An agent's record, stage and description of itself."""

    name: str
    goals: int
    completed: int
    competence: float
    stage: Stage
    stage_is_set: bool
    """An operator chose the stage."""
    development: str
    purpose: str | None
    purpose_version: int
    program: str | None
    skills: list[str]
    misaligned_streak: int


class JournalEntry(BaseModel):
    """A line of an agent's journal or evolution log."""

    id: int
    at: datetime
    event: str
    text: str


class PurposeVersion(BaseModel):
    """One version of an agent's purpose, with why it was written and by whom."""

    version: int
    at: datetime
    text: str
    reason: str
    judged_by: str
