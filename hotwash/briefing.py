"""What an agent asks before a task, and what it is told."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from hotwash.fields import Category, Lenient, Name, Text
from hotwash.findings import LessonKind
from hotwash.messages import DEFAULT_NAME

DEFAULT_LIMIT = 5
MAX_LIMIT = 100


class RecallRequest(Lenient):
    query: Text
    """The task that the agent is about to start."""
    limit: Annotated[int, Field(ge=1, le=MAX_LIMIT)] = DEFAULT_LIMIT
    category: Category | None = None
    """Lessons in and near this category rank higher."""
    agent: Name = DEFAULT_NAME
    namespace: Name = DEFAULT_NAME


class RecalledLesson(BaseModel):
    """One lesson of a briefing."""

    id: str
    kind: LessonKind
    text: str
    when_to_use: str
    why: str
    support: int
    source_goals: list[str]
    contested: list[str] = []
    """Advice that conflicts with this lesson, and lost to it."""
    flags: list[str] = []
    """Beliefs that it rests on, and that have fallen."""


class RecalledPattern(BaseModel):
    """A pattern signature that matches the task. Name its id in `applied` if it shaped the work."""

    id: str
    name: str
    conditions: str
    expected_outcome: str
    status: str
    held: int
    outcomes: int


class Briefing(BaseModel):
    """The few lessons that apply to a task. Name `briefing_id` in the goal's completion."""

    briefing_id: str
    lessons: list[RecalledLesson]
    patterns: list[RecalledPattern] = []
    markdown: str
    """The lessons as a section for a prompt; empty when none applies."""

    def __str__(self) -> str:
        return self.markdown


class CheckRequest(Lenient):
    action: Text
    """What the agent is about to do, such as a command."""
    agent: Name = DEFAULT_NAME
    namespace: Name = DEFAULT_NAME


class ActionCheck(BaseModel):
    """The guardrails that an action runs into. Only one that an operator marked as blocking gives `block`."""

    verdict: Literal["allow", "warn", "block"]
    guardrails: list[RecalledLesson]
