"""What an agent asks before a task, and what it is told."""

from typing import Annotated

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


class Briefing(BaseModel):
    """The few lessons that apply to a task. Name `briefing_id` in the goal's completion."""

    briefing_id: str
    lessons: list[RecalledLesson]
    markdown: str
    """The lessons as a section for a prompt; empty when none applies."""

    def __str__(self) -> str:
        return self.markdown
