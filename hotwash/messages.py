"""The messages that agents publish."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, WrapValidator, model_validator
from pydantic.json_schema import SkipJsonSchema

from hotwash.checks import Check, without_secrets
from hotwash.experience import GivenConversation, GivenProject, GivenSteps, ProjectName
from hotwash.fields import (
    DEFAULT_CATEGORY,
    ONE_OR_MANY,
    Category,
    Chance,
    Dollars,
    Lenient,
    LongText,
    Name,
    Names,
    Number,
    Owner,
    Text,
    Texts,
    Time,
    any_case,
    as_name,
    choice,
    end_of_a_bare_date,
    fold,
)
from hotwash.findings import MAX_FINDINGS_OF_A_KIND, Findings, FindingsOrLessons
from hotwash.trajectories import keep_the_list

DEFAULT_NAME = "default"
DEFAULT_SOURCE = "deep-research"
PAST_SESSION = "past-session"
"""The `source` of a turn that was read from an old transcript."""

GoalStatus = Literal["completed", "failed", "uncertain"]
OutcomeClass = Literal["deep", "routine_spark", "routine"]
Origin = Literal["own-work", "external-content"]
Verdict = Annotated[
    Literal["YES", "NO", "UNCLEAR"],
    choice("YES", "NO", "UNCLEAR"),
    BeforeValidator(lambda value: ("YES" if value else "NO") if isinstance(value, bool) else value),
]
TruthValue = Literal["T", "P", "U", "D", "F", "C"]
_TRUTH_VALUES = {
    spelling: word[0].upper()
    for word in ("true", "probable", "unknown", "doubtful", "false", "contradictory")
    for spelling in (word, word[0])
}
AnyCaseTruthValue = Annotated[TruthValue, BeforeValidator(lambda value: _TRUTH_VALUES.get(fold(str(value)), value))]
Label = Annotated[Name, AfterValidator(lambda label: as_name("-".join(label.lower().replace("_", " ").split())))]


class Message(Lenient):
    """The fields that every type of message has."""

    schema_version: Annotated[Literal[1], BeforeValidator(lambda value: 1 if value in ("1", "1.0") else value)] = 1
    type: str
    namespace: Owner = DEFAULT_NAME
    """The tenant. Nothing is shared between namespaces."""
    agent: Owner = DEFAULT_NAME
    id: Name | None = None
    """The producer's key for this occurrence."""
    at: Time | None = None
    """When it happened; by default, and at the latest, when it was received. No zone means UTC."""
    session_id: Name | None = None
    """The agent's stretch of work."""

    @property
    def _subject_fields(self) -> tuple[str, ...]:
        """The names of the fields that say what a message of this type is about. They are part of its key."""
        return ()

    @property
    def _repeats(self) -> bool:
        """Whether the same content can truly happen twice, so that its hash cannot tell occurrences apart."""
        return False

    @model_validator(mode="after")
    def _repeats_need_an_occurrence(self) -> Self:
        if self._repeats and self.id is None and self.at is None:
            raise ValueError("is of a kind that recurs, so it needs an 'id' or an 'at' to tell occurrences apart")
        return self


class GoalCompleted(Message):
    """An agent finished a goal, well or badly."""

    type: Annotated[Literal["goal.completed"], choice("goal.completed")] = "goal.completed"
    goal_id: Name
    title: Text
    status: Annotated[GoalStatus, any_case(GoalStatus)] = "completed"
    """An `uncertain` goal counts neither for nor against a lesson."""
    outcome_class: Annotated[OutcomeClass, any_case(OutcomeClass)] = "deep"
    """How much thought the outcome deserves. A failed goal is always deep."""
    origin: Annotated[Origin, any_case(Origin)] = "own-work"
    """`external-content` marks text that came from outside, such as a web page or an email."""
    category: Category = DEFAULT_CATEGORY
    """A path, such as `deploy/billing`."""
    summary: LongText | None = None
    """What happened and why, in the agent's words."""
    description: LongText | None = None
    """What the goal asked for."""
    trace: Annotated[LongText | None, WrapValidator(keep_the_list)] = None
    """Tool calls and their output. A list of Anthropic or OpenAI messages also fills `conversation` and `steps`."""
    project: GivenProject = None
    """Its lessons are told only in this project. With none, they hold everywhere."""
    conversation: GivenConversation = None
    """What the user and the agent said during this goal, in order."""
    steps: GivenSteps = None
    """The tool calls, in order."""
    filled_from_trace: SkipJsonSchema[Any] = None
    """Those of the last two that we filled in. They are no part of the message's hash."""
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
    """The hypothesis that this goal was to resolve."""
    verdict: Verdict | None = None
    """Whether that hypothesis came true, or whether the lesson that this goal was to recheck holds."""

    @property
    def _subject_fields(self) -> tuple[str, ...]:
        return ("goal_id",)

    @property
    def _repeats(self) -> bool:
        return self.recurring


class AspirationCompleted(Message):
    """An initiative of several goals is finished."""

    type: Annotated[Literal["aspiration.completed"], choice("aspiration.completed")] = "aspiration.completed"
    aspiration_id: Name
    title: Text | None = None
    summary: LongText | None = None
    category: Category = DEFAULT_CATEGORY
    project: GivenProject = None
    """Its lessons are told only in this project. With none, they hold everywhere."""
    findings: FindingsOrLessons = Field(default_factory=Findings)

    @property
    def _subject_fields(self) -> tuple[str, ...]:
        return ("aspiration_id",)


class AlignmentChecked(Message):
    """An agent asked itself whether its current work serves its program."""

    type: Annotated[Literal["alignment.checked"], choice("alignment.checked")] = "alignment.checked"
    aligned: bool
    aspiration_id: Name | None = None
    title: Text | None = None
    summary: LongText | None = None

    @property
    def _repeats(self) -> bool:
        return True


class Routine(Lenient):
    """Work that an agent starts by a schedule of its own."""

    _other_names: ClassVar = {"routine_id": "id", "name": "id"}

    id: Name
    schedule: Name | None = None
    """A cron expression, in the service's time zone."""
    skill: Text | None = None
    """What it runs."""
    enabled: bool = True
    reflect_after: bool = False
    """A quick reflection follows each `routine.fired`."""


class AgentDescribed(Message):
    """An agent says what it is for. What it leaves out stays as it was."""

    type: Annotated[Literal["agent.described"], choice("agent.described")] = "agent.described"
    purpose: Text | None = None
    """Its description of itself."""
    program: Text | None = None
    """What its work is meant to serve."""
    skills: Names | None = None
    """The skills that it has installed."""
    routines: Annotated[list[Routine], Field(max_length=MAX_FINDINGS_OF_A_KIND), ONE_OR_MANY] | None = None
    """All of its routines."""


class SessionClosed(Message):
    """An agent's stretch of work has ended."""

    type: Annotated[Literal["session.closed"], choice("session.closed")] = "session.closed"
    session_id: Name
    observations: Texts = Field(default_factory=list)
    blockers: Texts = Field(default_factory=list)
    lessons: Annotated[Texts, Field(max_length=MAX_FINDINGS_OF_A_KIND)] = Field(default_factory=list)
    tags: Names = Field(default_factory=list)
    cost_usd: Dollars | None = None
    """The session's whole cost."""
    project: GivenProject = None
    """Its lessons are told only in this project. With none, they hold everywhere."""
    origin: Annotated[Origin, any_case(Origin)] = "own-work"
    """`external-content` marks text that came from outside, such as a web page or an email."""

    @property
    def _subject_fields(self) -> tuple[str, ...]:
        return ("session_id",)


class LessonStated(Message):
    """Someone states a lesson outright, apart from any goal."""

    _other_names: ClassVar = {"when": "when_to_use"}

    type: Annotated[Literal["lesson.stated"], choice("lesson.stated")] = "lesson.stated"
    text: Text
    when_to_use: Text | None = None
    """When it applies."""
    project: ProjectName = None
    """It is told only in this project. With none, it holds everywhere."""
    pin: bool = False
    """It is told as each session starts, whatever the task."""
    goal_id: Name | None = None
    """The goal that it is a note on, or a name of its own. `forget` reaches it by this."""
    stated_by: Annotated[Literal["agent", "user"], choice("agent", "user")] = "agent"
    origin: Annotated[Origin, any_case(Origin)] = "own-work"
    """`external-content` marks text that came from outside, such as a web page or an email."""

    @property
    def _subject_fields(self) -> tuple[str, ...]:
        return ("goal_id",) if self.goal_id else ()


class CostRecorded(Message):
    """An agent spent money."""

    type: Annotated[Literal["cost.recorded"], choice("cost.recorded")] = "cost.recorded"
    cost_usd: Dollars
    source: Name | None = None
    """What it went on. `routine:<id>` charges it to a routine."""

    @property
    def _subject_fields(self) -> tuple[str, ...]:
        return ("source",) if self.source else ()

    @property
    def _repeats(self) -> bool:
        return True


class RoutineFired(Message):
    """One of an agent's routines has run."""

    type: Annotated[Literal["routine.fired"], choice("routine.fired")] = "routine.fired"
    routine_id: Name
    channel: Name | None = None
    """Where it sent its output, if it sent any."""

    @property
    def _subject_fields(self) -> tuple[str, ...]:
        return ("routine_id",)

    @property
    def _repeats(self) -> bool:
        return True


class OperatorReplied(Message):
    """The operator wrote on a channel. The agent's own messages are never published as this."""

    type: Annotated[Literal["operator.replied"], choice("operator.replied")] = "operator.replied"
    channel: Name

    @property
    def _subject_fields(self) -> tuple[str, ...]:
        return ("channel",)

    @property
    def _repeats(self) -> bool:
        return True


def _read_deadline(value: object) -> object:
    return None if isinstance(value, str) and fold(value) == "sessionend" else end_of_a_bare_date(value)


class HypothesisFormed(Message):
    """An agent predicts something."""

    _other_names: ClassVar = {"probability": "confidence", "criteria": "resolution_criteria"}

    type: Annotated[Literal["hypothesis.formed"], choice("hypothesis.formed")] = "hypothesis.formed"
    hypothesis_id: Name
    """Unique in the namespace."""
    claim: Text
    confidence: Chance
    """The chance that the claim comes true."""
    horizon: Annotated[Literal["micro", "session", "short", "long"], choice("micro", "session", "short", "long")] = (
        "short"
    )
    category: Category = DEFAULT_CATEGORY
    resolves_no_earlier_than: Time | None = None
    resolves_by: Annotated[Time | None, BeforeValidator(_read_deadline)] = None
    """With no verdict by then, it expires. A bare date means the end of that day."""
    resolution_criteria: Text | None = None
    check: Check | None = None
    resolution_url: Annotated[Text, Field(max_length=2000), AfterValidator(without_secrets)] | None = None
    """A page for the language model to read."""
    reasoning: LongText | None = None
    hypothesis_type: Label | None = None
    """Such as `high-conviction`, `calibration`, `exploration` or `contrarian`."""
    evaluation_method: Label | None = None
    """Such as `system-1` or `system-2`."""
    research_depth: Label | None = None
    """`quick`, `moderate` or `deep`."""
    sources: Annotated[Names, Field(max_length=MAX_FINDINGS_OF_A_KIND)] = Field(default_factory=list)
    """What the prediction drew on."""
    impact: Chance | None = None
    """How much the outcome matters, from 0 to 1."""
    briefing_id: Name | None = None
    """The context that was consulted."""
    applied: Annotated[Names, Field(max_length=MAX_FINDINGS_OF_A_KIND)] | None = None
    """The ids from that briefing that shaped the prediction. Left out, its lessons all did."""
    resolves_when: Text | None = None
    """For a micro-hypothesis: the moment at which it will be known."""
    consumer: Text | None = None
    """For a micro-hypothesis: what will use the answer."""

    @property
    def _subject_fields(self) -> tuple[str, ...]:
        return ("hypothesis_id",)

    @model_validator(mode="after")
    def _can_resolve(self) -> Self:
        if self.horizon == "micro" and not (self.resolves_when and self.consumer):
            raise ValueError("is a micro-hypothesis, so it needs 'resolves_when' and 'consumer'")
        if self.resolves_by and self.resolves_no_earlier_than and self.resolves_by < self.resolves_no_earlier_than:
            raise ValueError("has a 'resolves_by' before its 'resolves_no_earlier_than'")
        return self


class EvidenceObserved(Message):
    """A source says whether a claim came true. Any agent may bring this."""

    type: Annotated[Literal["evidence.observed"], choice("evidence.observed")] = "evidence.observed"
    hypothesis_id: Name
    source: Name
    """Each source's latest verdict counts."""
    verdict: Verdict
    detail: LongText | None = None
    """It needs a pointer: a URL, a goal or lesson id, a commit, `file:line` or a measurement."""
    evidence_override: Text | None = None
    """Why it needs no pointer."""

    @property
    def _subject_fields(self) -> tuple[str, ...]:
        return ("hypothesis_id", "source")


class MeasurementRecorded(Message):
    """A number that checks can read."""

    type: Annotated[Literal["measurement.recorded"], choice("measurement.recorded")] = "measurement.recorded"
    metric: Name
    value: Number

    @property
    def _subject_fields(self) -> tuple[str, ...]:
        return ("metric",)

    @property
    def _repeats(self) -> bool:
        return True


class BeliefClaim(Lenient):
    """One source's word on a claim."""

    claim: Text
    truth_value: AnyCaseTruthValue
    """True, probable, unknown, doubtful, false or contradictory."""
    confidence: Chance
    source: Name = DEFAULT_SOURCE
    """Its class of independence. Runs or judges that share their sources must share this."""
    evidence: (
        Annotated[Text, BeforeValidator(lambda it: "; ".join(map(str, it)) if isinstance(it, list) else it)] | None
    ) = None


class BeliefsObserved(Message):
    """Evidence for the belief loop."""

    type: Annotated[Literal["beliefs.observed"], choice("beliefs.observed")] = "beliefs.observed"
    claims: Annotated[list[BeliefClaim], ONE_OR_MANY]
    feed: Name | None = None
    """The claims replace those that this feed had. With no feed, they only add."""

    @property
    def _subject_fields(self) -> tuple[str, ...]:
        return ("feed",) if self.feed else ()


DEFAULT_TYPE = "goal.completed"
MESSAGE_TYPES: dict[str, type[Message]] = {
    model.model_fields["type"].default: model
    for model in (
        GoalCompleted,
        AspirationCompleted,
        AlignmentChecked,
        AgentDescribed,
        SessionClosed,
        LessonStated,
        CostRecorded,
        RoutineFired,
        OperatorReplied,
        HypothesisFormed,
        EvidenceObserved,
        MeasurementRecorded,
        BeliefsObserved,
    )
}
