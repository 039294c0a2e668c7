"""The messages that agents publish."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from hotwash.fields import Category, Dollars, Lenient, LongText, Name, Names, Text, Texts, Time, choice
from hotwash.findings import Findings, FindingsOrLessons

DEFAULT_NAME = "default"

GoalStatus = Literal["completed", "failed"]
OutcomeClass = Literal["deep", "routine_spark", "routine"]
Origin = Literal["own-work", "external-content"]


class Message(Lenient):
    """The fields that every type of message has."""

    schema_version: Annotated[Literal[1], BeforeValidator(lambda value: 1 if value in ("1", "1.0") else value)] = 1
    type: str
    namespace: Name = DEFAULT_NAME
    """The tenant. Nothing is shared between namespaces."""
    agent: Name = DEFAULT_NAME
    id: Name | None = None
    """The producer's key for this occurrence."""
    at: Time | None = None
    """When it happened; by default, when it was received. No zone means UTC."""
    session_id: Name | None = None
    """The agent's stretch of work."""

    @property
    def subject(self) -> tuple[str, ...]:
        """The names of the fields that say what a message of this type is about. They are part of its key."""
        raise NotImplementedError


class GoalCompleted(Message):
    """An agent finished a goal, well or badly."""

    type: Annotated[Literal["goal.completed"], choice("goal.completed")] = "goal.completed"
    goal_id: Name
    title: Text
    status: Annotated[GoalStatus, choice("completed", "failed")] = "completed"
    outcome_class: Annotated[OutcomeClass, choice("deep", "routine_spark", "routine")] = "deep"
    """How much thought the outcome deserves. A failed goal is always deep."""
    origin: Annotated[Origin, choice("own-work", "external-content")] = "own-work"
    """`external-content` marks text that came from outside, such as a web page or an email."""
    category: Category = "general"
    """A path, such as `deploy/billing`."""
    summary: LongText | None = None
    """What happened and why, in the agent's words."""
    description: LongText | None = None
    """What the goal asked for."""
    trace: LongText | None = None
    """Tool calls and their output."""
    findings: FindingsOrLessons = Field(default_factory=Findings)
    briefing_id: Name | None = None
    """The briefing that the agent recalled before this goal."""
    applied: Names = Field(default_factory=list)
    """The ids from that briefing that shaped the work."""
    aspiration_id: Name | None = None
    """The larger initiative that the goal belongs to."""
    source: Name | None = None
    """The queue that the goal came from."""
    recurring: bool = False
    """The goal runs again and again, so each completion needs its own `id` or `at`."""
    tags: Names = Field(default_factory=list)
    changed_files: Texts = Field(default_factory=list)
    cost_usd: Dollars | None = None
    skill: Name | None = None
    """The skill that did the work."""
    signals: Texts = Field(default_factory=list)
    """What a strategic scan noticed."""
    hypothesis_id: Name | None = None
    """The hypothesis that this goal was to settle."""
    verdict: Annotated[Literal["YES", "NO", "UNCLEAR"], choice("YES", "NO", "UNCLEAR")] | None = None
    """Whether that hypothesis came true."""

    @property
    def subject(self) -> tuple[str, ...]:
        return ("goal_id",)

    @model_validator(mode="after")
    def _recurring_needs_an_occurrence(self) -> Self:
        if self.recurring and self.id is None and self.at is None:
            raise ValueError("is a recurring goal, so it needs an 'id' or an 'at' to tell its runs apart")
        return self


DEFAULT_TYPE = "goal.completed"
MESSAGE_TYPES: dict[str, type[Message]] = {"goal.completed": GoalCompleted}
