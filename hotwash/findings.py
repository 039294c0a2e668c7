"""What an agent concluded by itself. It is a model too, so its judgement costs the service nothing."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from hotwash.fields import ONE_OR_MANY, Category, Lenient, Name, Names, Text, choice, shorthand_for

MAX_FINDINGS_OF_A_KIND = 100

LessonKind = Literal["reasoning", "guardrail"]
AppliesTo = Literal["any", "framework", "domain", "specific"]


class LessonFinding(Lenient):
    """Something worth being told before similar work."""

    text: Text
    """The lesson, in words that stand on their own."""
    kind: Annotated[LessonKind, choice("reasoning", "guardrail")] | None = None
    """A guardrail says what to do or avoid; a reasoning entry explains. By default the wording decides."""
    title: Text | None = None
    when_to_use: Text | None = None
    """When it applies. By default, the goal's title."""
    applies_to: Annotated[AppliesTo, choice("any", "framework", "domain", "specific")] = "domain"
    """A `specific` lesson is recalled only by the agent that wrote it."""
    category: Category | None = None
    """By default, the goal's category."""
    tags: Names = Field(default_factory=list)
    poignancy: Annotated[int, Field(ge=1, le=10)] | None = None
    """How much it matters, from 1 (routine) to 10."""
    supersedes: Name | None = None
    """The id of a lesson that this one replaces."""


class Findings(Lenient):
    """The agent's own conclusions from a goal."""

    lessons: Annotated[
        list[Annotated[LessonFinding, shorthand_for("text")]], Field(max_length=MAX_FINDINGS_OF_A_KIND), ONE_OR_MANY
    ] = Field(default_factory=list)


FindingsOrLessons = Annotated[
    Findings, BeforeValidator(lambda value: {"lessons": value} if isinstance(value, list | str) else value)
]
