"""What an agent asks before a task, and what it is told."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from hotwash.experience import SHELL, OptionalName, as_output, command_of
from hotwash.fields import Category, Lenient, LongText, Name, Text
from hotwash.findings import LessonKind
from hotwash.messages import DEFAULT_NAME

DEFAULT_LIMIT = 5
MAX_LIMIT = 100
# Above the 128 KiB that Linux lets `bash -c` take. Prose is cut before it is searched, so it needs no limit of its own.
MAX_COMMAND_LENGTH = 200_000


class RecallRequest(Lenient):
    """Asks for the lessons that apply to a task."""

    query: Text = ""
    """The task that the agent is about to start. Only a request with `new_context` may leave it out."""
    limit: Annotated[int, Field(ge=1, le=MAX_LIMIT)] = DEFAULT_LIMIT
    category: Category | None = None
    """Lessons in and near this category rank higher."""
    project: OptionalName = None
    """Only this project's lessons are told, and those that hold everywhere. With none, all are."""
    session_id: OptionalName = None
    """What this session has been told, or has itself taught, is left out. Pinned lessons come once."""
    new_context: bool = False
    """The session has just started or been compacted, so it no longer knows what it was told."""
    debrief: bool = False
    """The query is a user's message, and the answer is to say whether it is worth a note."""
    host: OptionalName = None
    """`claude-code` or `codex`: the lessons in the files that it loads are left out. By default, the agent's name."""
    agent: Name = DEFAULT_NAME
    namespace: Name = DEFAULT_NAME

    @model_validator(mode="after")
    def _has_a_query(self) -> Self:
        if not self.query and not self.new_context:
            raise ValueError("is incomplete: query is required")
        return self


class RecalledLesson(BaseModel):
    """One lesson of a briefing."""

    id: str
    kind: LessonKind
    text: str
    when_to_use: str
    why: str
    support: int
    source_goals: list[str]
    project: str | None = None
    """None where it holds everywhere."""
    origin_file: str | None = None
    """The file that it was imported from."""
    last_seen_at: datetime | None = None
    pinned: bool = False
    amends: str | None = None
    """The id of an earlier decision on the same subject. Where they differ, this one stands."""
    contested: list[str] = []
    """Advice that conflicts with this lesson, and lost to it."""
    flags: list[str] = []
    """Why it is in doubt, if it is."""
    hypothesis_id: str | None = None
    """For an untested assumption, the prediction that it fails. A goal's verdict on that settles the assumption."""


class RecalledPattern(BaseModel):
    """A pattern signature that matches the task. Name its id in `applied` if it shaped the work."""

    id: str
    name: str
    conditions: str
    expected_outcome: str
    status: str
    held: int
    outcomes: int
    project: str | None = None
    """None where it holds everywhere."""


class Briefing(BaseModel):
    """The few lessons that apply to a task. Name `briefing_id` in the goal's completion."""

    briefing_id: str
    lessons: list[RecalledLesson]
    patterns: list[RecalledPattern] = []
    markdown: str
    """The lessons as a section for a prompt; empty when none applies."""
    debrief: bool = False
    """The query reads as a correction or a decision, so the agent may be asked for a note. Set only on request."""

    def __str__(self) -> str:
        return self.markdown


class CheckRequest(Lenient):
    """Asks whether an action runs into a guardrail."""

    action: Text
    """What the agent is about to do, such as a command."""
    tool: OptionalName = None
    """The tool whose input the action is, such as `bash`. With none, the action is prose."""
    project: OptionalName = None
    """Only this project's guardrails count, and those that hold everywhere. With none, all do."""
    session_id: OptionalName = None
    """A warning that this session has had is not given again."""
    agent: Name = DEFAULT_NAME
    namespace: Name = DEFAULT_NAME

    @model_validator(mode="after")
    def _is_short_enough_to_parse(self) -> Self:
        if (length := len(command_of(self.tool or "", self.action))) > MAX_COMMAND_LENGTH:
            raise ValueError(
                f"is too long: the command has {length:,} characters, over the limit of {MAX_COMMAND_LENGTH:,}; "
                "check it in parts"
            )
        return self


class ActionCheck(BaseModel):
    """The guardrails that an action runs into. Only one that an operator marked as blocking gives `block`."""

    verdict: Literal["allow", "warn", "block"]
    guardrails: list[RecalledLesson]


class RemedyRequest(Lenient):
    """Asks for the fix to a call that has just failed."""

    tool: Name = SHELL
    input: Any
    """The command, or the tool's arguments."""
    output: Annotated[LongText, BeforeValidator(as_output)] = ""
    """What the call printed, or its error."""
    project: OptionalName = None
    """Only this project's fixes count, and those that hold everywhere. With none, all do."""
    session_id: OptionalName = None
    """A fix that this session has been told is not told again."""
    agent: Name = DEFAULT_NAME
    namespace: Name = DEFAULT_NAME


class RemedyLesson(BaseModel):
    """A fix that worked for the same error."""

    id: str
    text: str
    runs: int = 1
    """How many runs it has worked in."""


class Remedy(BaseModel):
    """The fixes for a failed call, the best first. There are none where nothing is known."""

    lessons: list[RemedyLesson]
