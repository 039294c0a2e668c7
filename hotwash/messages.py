"""The messages that agents publish."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from hotwash.fields import Category, Dollars, Lenient, LongText, Name, Names, Text, Texts, Time, choice
from hotwash.findings import MAX_FINDINGS_OF_A_KIND, Findings, FindingsOrLessons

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
        return ()

    @property
    def repeats(self) -> bool:
        """Whether the same content can truly happen twice, so that its hash cannot tell occurrences apart."""
        return False

    @model_validator(mode="after")
    def _repeats_need_an_occurrence(self) -> Self:
        if self.repeats and self.id is None and self.at is None:
            raise ValueError("is of a kind that recurs, so it needs an 'id' or an 'at' to tell occurrences apart")
        return self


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
    applied: Names | None = None
    """The ids from that briefing that shaped the work. Left out, all of them did."""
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

    @property
    def repeats(self) -> bool:
        return self.recurring


class AspirationCompleted(Message):
    """An initiative of several goals is finished."""

    type: Annotated[Literal["aspiration.completed"], choice("aspiration.completed")] = "aspiration.completed"
    aspiration_id: Name
    title: Text | None = None
    summary: LongText | None = None
    category: Category = "general"
    findings: FindingsOrLessons = Field(default_factory=Findings)

    @property
    def subject(self) -> tuple[str, ...]:
        return ("aspiration_id",)


class AlignmentChecked(Message):
    """An agent asked itself whether its current work serves its program."""

    type: Annotated[Literal["alignment.checked"], choice("alignment.checked")] = "alignment.checked"
    aligned: bool
    aspiration_id: Name | None = None
    title: Text | None = None
    summary: LongText | None = None

    @property
    def repeats(self) -> bool:
        return True


class AgentDescribed(Message):
    """An agent says what it is for. What it leaves out stays as it was."""

    type: Annotated[Literal["agent.described"], choice("agent.described")] = "agent.described"
    purpose: Text | None = None
    """Its description of itself."""
    program: Text | None = None
    """What its work is meant to serve."""
    skills: Names | None = None
    """The skills that it has installed."""


class SessionClosed(Message):
    """An agent's stretch of work has ended."""

    type: Annotated[Literal["session.closed"], choice("session.closed")] = "session.closed"
    session_id: Name
    observations: Texts = Field(default_factory=list)
    blockers: Texts = Field(default_factory=list)
    lessons: Annotated[Texts, Field(max_length=MAX_FINDINGS_OF_A_KIND)] = Field(default_factory=list)
    tags: Names = Field(default_factory=list)
    cost_usd: Dollars | None = None

    @property
    def subject(self) -> tuple[str, ...]:
        return ("session_id",)


DEFAULT_TYPE = "goal.completed"
MESSAGE_TYPES: dict[str, type[Message]] = {
    model.model_fields["type"].default: model
    for model in (GoalCompleted, AspirationCompleted, AlignmentChecked, AgentDescribed, SessionClosed)
}
