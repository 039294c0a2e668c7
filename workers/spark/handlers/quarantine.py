"""Work and predictions from outside content wait in the queue as quarantined goals, until an operator approves them."""

from typing import TypedDict

from sqlalchemy import select

from hotwash.findings import Finding, Findings
from workers.goals.filing import NewGoal, Origin, quarantine_goal
from workers.goals.records import as_title
from workers.goals.rules import CHECK_TITLE, FETCH_TITLE, PLAN_TITLE
from workers.goals.tables import goals
from workers.judgement.meaning import slug
from workers.spark.handlers.base import Gate, Spark, refuse
from workers.spark.handlers.discoveries import is_plan_step
from workers.spark.handlers.work import STEPPING_STONE
from workers.spark.questions import Question
from workers.store.transactions import Change

TITLE_OPENINGS = {
    "discoveries": "",
    "aspirations": PLAN_TITLE,
    "predictions": CHECK_TITLE,
    "breakages": CHECK_TITLE,
    "user_effects": CHECK_TITLE,
    "data_sources": FETCH_TITLE,
    "stepping_stones": f"{STEPPING_STONE} ",
}
"""The findings that wait, by name, with how the title of each one's goal begins."""


class _Held(TypedDict):
    question_id: str
    name: str
    finding: dict[str, object]


def hold(question: Question, spark: Spark, found: Finding) -> Gate:
    """Store a finding as a quarantined goal, whose description shows the operator all that an approval would let in."""
    given = found.model_dump(mode="json", exclude_defaults=True)
    is_step = question.name == "discoveries" and is_plan_step(spark)
    title = TITLE_OPENINGS[question.name] + found.text
    shown = {name: value for name, value in given.items() if name != "text" or as_title(title) != title}
    details = "; ".join(f"{name}: {value}" for name, value in {"Found in": spark.goal.title, **shown}.items())
    waiting = NewGoal(title, details, f"idea:outside-{slug(title)}", meaning=spark.meaning, is_step=is_step)
    held = _Held(question_id=question.id, name=question.name, finding=given)
    filing = quarantine_goal(
        spark.change, waiting, Origin.of(spark.completion), judged_by=spark.judged_by, finding={**held}
    )
    if filing.refusal:
        return refuse(filing.refusal, filing.name)
    return Gate("quarantined", "It comes from external content, so it waits for approval.", filing.name)


def held_finding(change: Change, name: str) -> tuple[str, Finding]:
    """Return the id of the question that a quarantined goal answers, and the finding that it stands for."""
    this = select(goals.c.held_finding).filter_by(namespace=change.namespace, name=name)
    held: _Held = change.connection.execute(this).scalar_one()
    [found] = getattr(Findings.model_validate({held["name"]: held["finding"]}), held["name"])
    return held["question_id"], found
