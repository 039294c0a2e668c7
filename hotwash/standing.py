"""Where an agent stands: what it is for, what its record shows, and what waits for it."""

from datetime import datetime

from pydantic import BaseModel

from hotwash.goals import Priority


class OpenPrediction(BaseModel):
    """A prediction that waits for a verdict. A completion gives one with `hypothesis_id` and `verdict`."""

    id: str
    claim: str
    confidence: float
    category: str
    resolution_criteria: str | None
    resolves_no_earlier_than: datetime
    resolves_by: datetime


class ReadyGoal(BaseModel):
    """A goal that the agent could claim now."""

    id: str
    title: str
    priority: Priority
    aspiration_id: str | None


class ActiveAspiration(BaseModel):
    """An aspiration that is under way, with its progress."""

    id: str
    title: str
    goals_done: int
    goals_open: int


class AgentNotice(BaseModel):
    """Something that the service has told this agent."""

    id: int
    kind: str
    at: datetime
    subject_id: str
    text: str


class OpenQuestion(BaseModel):
    """A spark question that a completion can answer."""

    name: str
    """Its key under `findings`. An operator's question is `answers.NAME`."""
    question: str
    fields: str
    """What an answer may have besides its `text`."""


class Standing(BaseModel):
    """What an agent should know before it chooses its next goal. Each list is short, so that it fits in a prompt."""

    agent: str
    purpose: str | None
    program: str | None
    stage: str
    development: str
    weak_categories: list[str]
    """Where most of its predictions were wrong, the worst first."""
    calibration: str
    """What its confidence has been worth, in a sentence."""
    advice: list[str]
    """What the reviews of its predictions recommend."""
    heuristics: list[str]
    """How it has decided to choose its initiatives, the latest first."""
    self_knowledge: list[str]
    """What it has learned about its own competence and expectations, the latest first."""
    saturated_categories: list[str]
    """These have many open predictions already, so the next one is better made elsewhere."""
    open_predictions: list[OpenPrediction]
    """The earliest deadline first."""
    ready_goals: list[ReadyGoal]
    """The most pressing first."""
    aspirations: list[ActiveAspiration]
    notices: list[AgentNotice]
    """The oldest first. Pass the last one's id as `notices_after` to get only those that follow it."""
    questions: list[OpenQuestion]
