"""What the spark commands answer with. The API and `--json` print these, so their fields are public."""

from typing import Literal

from pydantic import BaseModel

QuestionStatus = Literal["active", "candidate", "retired"]


class QuestionReport(BaseModel):
    """A spark question, with its status and its yield."""

    id: str
    name: str
    category: str
    question: str
    status: QuestionStatus
    asks: int
    sparks: int
    yield_rate: float | None


class SkillGapReport(BaseModel):
    """A manual procedure that could become a skill, and how often it was met."""

    id: str
    name: str
    steps: list[str]
    value: str
    encounters: int
    status: str


class AnswerReport(BaseModel):
    """What one question found in a completion."""

    id: str
    question: str
    answer: Literal["answered", "nothing", "needs judgement"]
    findings: list[str]
    judged_by: list[str]
    """The sources that were consulted."""
