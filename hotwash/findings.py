"""What an agent concluded by itself. It is a model too, so its judgement costs the service nothing.

Local rules and the language model answer in these same shapes, and all three pass the same gates.
"""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator, model_validator
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import ErrorDetails

from hotwash.experience import GivenNames
from hotwash.fields import (
    ONE_OR_MANY,
    Category,
    Chance,
    Lenient,
    LongText,
    Name,
    Names,
    Text,
    Texts,
    any_case,
    choice,
    fold,
)
from hotwash.goals import Priority

MAX_FINDINGS_OF_A_KIND = 100

LessonKind = Literal["reasoning", "guardrail"]
AppliesTo = Literal["any", "framework", "domain", "specific"]
Horizon = Literal["session", "short", "long"]
DiscoveryType = Literal["requirement", "dependency", "follow-up", "fix", "capability_gap", "opportunity"]
AssumptionStatus = Literal["verified", "inherited", "untested", "contradicted"]
FailureMode = Literal["too_ambitious", "missing_prerequisite", "unclear", "infrastructure", "blocked"]


class Finding(Lenient):
    """One answer. A plain string stands for its `text`."""

    text: Text


class LessonFinding(Finding):
    """Something worth being told before similar work, in words that stand on their own."""

    _other_names: ClassVar = {"lesson": "text", "rule": "text", "content": "text", "when": "when_to_use"}

    kind: Annotated[LessonKind, any_case(LessonKind)] | None = None
    """A guardrail says what to do or avoid; a reasoning entry explains. By default the wording decides."""
    title: Text | None = None
    when_to_use: Text | None = None
    """When it applies. By default, the goal's title."""
    applies_to: Annotated[AppliesTo, any_case(AppliesTo)] = "domain"
    """A `specific` lesson is recalled only by the agent that wrote it."""
    category: Category | None = None
    """By default, the goal's category."""
    tags: Names = Field(default_factory=list)
    poignancy: Annotated[int, Field(ge=1, le=10)] | None = None
    """How much it matters, from 1 (routine) to 10."""
    supersedes: Name | None = None
    """The id of a lesson that this one replaces."""
    cites: Texts = Field(default_factory=list)
    """The claims that it rests on, by their words or their beliefs' ids."""


class Prediction(Finding):
    """A claim that can later be checked."""

    _other_names: ClassVar = {"claim": "text", "criteria": "resolution_criteria"}

    confidence: Chance = 0.5
    """The chance that it comes true."""
    horizon: Annotated[Horizon, any_case(Horizon)] = "short"
    category: Category | None = None
    resolution_criteria: Text | None = None
    reasoning: Text | None = None
    """Why it should come true."""
    premortem: Text | None = None
    """The strongest reason that it could be wrong. A confidence above 0.65 needs one."""
    already_handled: bool = False
    """The system may well handle this case already."""
    external: bool = False
    """It is about an outside system, so it needs no pre-mortem."""
    weakest_confidence: Chance | None = None
    """For a claim about all or none: the chance of its weakest member."""


class Discovery(Finding):
    """Work that nothing tracks yet."""

    _other_names: ClassVar = {"title": "text", "discovery_type": "type", "kind": "type"}

    type: Annotated[DiscoveryType, any_case(DiscoveryType)] = "follow-up"
    priority: Annotated[Priority, any_case(Priority)] | None = None
    """By default, its type decides."""
    description: Text | None = None
    outcomes: Texts = Field(default_factory=list)
    """What will be true once it is done."""
    aspiration_id: Name | None = None
    skill: Name | None = None
    handoff_to: Name | None = None
    """The agent that should take it."""
    participants: Names = Field(default_factory=list)
    """Who may see it: agents' names, `agent` for all of them, or `user` for the operator alone."""
    blocks: Names = Field(default_factory=list)
    """For a dependency, the filed goals that must wait for it."""
    blocked_by: GivenNames = None
    """The goals that must be done first: filed ones by their ids, and other discoveries by their text."""

    @property
    def _waits_for(self) -> list[str]:
        """Read `blocked_by`, which is kept as it came, as the first release hashed it so."""
        given = self.blocked_by if isinstance(self.blocked_by, list) else [self.blocked_by]
        return [str(it).strip() for it in given if it is not None and str(it).strip()]


class Aspiration(Finding):
    """An initiative of several goals."""

    _other_names: ClassVar = {"title": "text"}

    description: Text | None = None
    focus: Annotated[Literal["product", "framework"], choice("product", "framework")] = "product"
    """`framework` is work on the agent itself."""


class Assumption(Finding):
    """Something that the work took for granted. One that is verified or contradicted settles the stored one."""

    _other_names: ClassVar = {"assumption": "text"}

    text: Text = ""
    """The assumption as it was made, even where it proved false. Only one with an `id` may leave it out."""
    status: Annotated[AssumptionStatus, any_case(AssumptionStatus)] = "untested"
    id: Name | None = None
    """The id of its lesson or its micro-hypothesis, where a briefing told of it."""
    fails_when: Text | None = None
    check: Text | None = None
    """How it could be verified."""

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        if not (self.text or self.id):
            raise ValueError("is incomplete: text is required")
        return self


class Procedure(Finding):
    """Manual steps that could become a skill. Its text is its name."""

    _other_names: ClassVar = {"name": "text", "title": "text", "estimated_value": "value"}

    steps: Texts = Field(default_factory=list)
    value: Annotated[Literal["low", "medium", "high"], choice("low", "medium", "high")] = "medium"


class Pattern(Finding):
    """A situation that recurs, and how it ends. Its text is its name."""

    _other_names: ClassVar = {"name": "text", "title": "text"}

    conditions: LongText | None = None
    expected_outcome: Text | None = None
    meta: bool = False
    """It is about errors of prediction, so only a hypothesis can test it."""


class PatternOutcome(Lenient):
    """Whether a signature that was applied came true."""

    id: Name
    held: bool


class Purpose(Finding):
    """The agent's whole new description of itself."""

    strength: Annotated[Literal["strong", "weak"], choice("strong", "weak")] = "strong"
    cosmetic: bool = False
    reason: Text | None = None


class AboutRecord(Finding):
    """What is now known of a stored lesson or signature."""

    _other_names: ClassVar = {"reason": "text", "lesson_id": "id"}

    text: Text = "no reason was given"
    id: Name | None = None


class Contradiction(AboutRecord):
    """Something that the goal found to be untrue. Its `id` is a lesson's or a belief's."""

    claim: Text | None = None
    """The statement that is now in doubt, where no `id` names it."""


class Improvement(Finding):
    """A better way to go about improving."""

    _other_names: ClassVar = {"insight": "text"}

    followed: bool = False
    """The goal kept to the usual procedure."""


class RegressionCheck(Finding):
    """A check that would catch this change being undone."""

    _other_names: ClassVar = {"check": "text"}

    file: Text | None = None


class Coverage(Finding):
    """Whether a test runs changed code from its trigger to its side effect. Its text names the module."""

    _other_names: ClassVar = {"module": "text"}

    tested: Annotated[Literal["no", "partly", "yes"], choice("no", "partly", "yes")] = "no"
    gap: Text | None = None


class DataSource(Finding):
    """Data that was referred to but never fetched."""

    _other_names: ClassVar = {"name": "text", "source": "text"}

    accessible: bool = True


class SteppingStone(Finding):
    """An easier variant of a goal that failed."""

    _other_names: ClassVar = {"title": "text"}

    failure_mode: Annotated[FailureMode, any_case(FailureMode)] = "too_ambitious"
    description: Text | None = None
    """What makes it easier."""


T = TypeVar("T")
Many = Annotated[list[T], Field(max_length=MAX_FINDINGS_OF_A_KIND), ONE_OR_MANY]
# Pydantic would deep-copy a default of `[]`, which for so many fields took most of the time to read a message.
_NONE: Any = Field(default_factory=list)


class Findings(Lenient):
    """The conclusions from a goal. Each list answers one spark question."""

    lessons: Many[LessonFinding] = _NONE
    sources: Many[Finding] = _NONE
    gaps: Many[Finding] = _NONE
    transfers: Many[Finding] = _NONE
    surprises: Many[Finding] = _NONE
    patterns: Many[Pattern] = _NONE
    calibrations: Many[Finding] = _NONE
    aspirations: Many[Aspiration] = _NONE
    procedures: Many[Procedure] = _NONE
    predictions: Many[Prediction] = _NONE
    competence: Many[Finding] = _NONE
    breakages: Many[Prediction] = _NONE
    purpose: Many[Purpose] = _NONE
    discoveries: Many[Discovery] = _NONE
    obsolete: Many[AboutRecord] = _NONE
    improvements: Many[Improvement] = _NONE
    assumptions: Many[Assumption] = _NONE
    user_effects: Many[Prediction] = _NONE
    checks: Many[RegressionCheck] = _NONE
    coverage: Many[Coverage] = _NONE
    timings: Many[Finding] = _NONE
    disagreements: Many[Finding] = _NONE
    contradictions: Many[Contradiction] = _NONE
    data_sources: Many[DataSource] = _NONE
    stepping_stones: Many[SteppingStone] = _NONE
    pattern_outcomes: Many[PatternOutcome] = _NONE
    answers: dict[Name, Many[Finding]] = Field(default_factory=dict)
    """Answers to the questions that an operator added, by their names."""
    set_aside: SkipJsonSchema[list[dict[str, Any]]] = _NONE
    """What a message gave that cannot be read, as it was given."""


# A default in place of one of these would change what the finding means.
_NEVER_DEFAULTED = {"confidence", "weakestconfidence", "appliesto", "participants", "strength", "tested", "id"}


def faults_in(findings: Mapping[str, Any]) -> list[ErrorDetails]:
    """Return the validation errors in some findings."""
    try:
        Findings.model_validate(findings)
    except ValidationError as error:
        return error.errors()
    return []


def _readable_part(name: str, item: Any) -> list[Any]:
    wrong = {fold(str(fault["loc"][-1])) for fault in faults_in({name: [item]})}
    if wrong and isinstance(item, Mapping) and not wrong & _NEVER_DEFAULTED:
        item = {key: value for key, value in item.items() if fold(key) not in wrong}
    return [] if faults_in({name: [item]}) else [item]


def _set_faults_aside(given: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    """Validate findings, and set the faulty ones aside, as one slip of a model must not cost the whole completion."""
    given = {"lessons": given} if isinstance(given, list | str) else given
    try:
        return validate(given)
    except ValidationError:
        if not isinstance(given, Mapping):
            raise
    kept, set_aside = dict(given), []
    for name, items in given.items():
        listed = items if isinstance(items, list) else [items]
        if faults_in({name: items}) and len(listed) <= MAX_FINDINGS_OF_A_KIND:
            kept[name] = [part for item in listed for part in _readable_part(name, item)] or None
            set_aside += [{name: item} for item in listed if faults_in({name: [item]})]
    return validate({**kept, "set_aside": set_aside})


FindingsOrLessons = Annotated[Findings, WrapValidator(_set_faults_aside)]
