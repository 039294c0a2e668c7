"""What sparks produce: filed goals and notices; and the questions themselves."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field, StringConstraints

from hotwash.fields import Name, Text
from hotwash.goals import FiledGoal
from hotwash.messages import DEFAULT_NAME
from workers.delivery.notices import list_notices
from workers.goals import queue
from workers.interfaces.http.context import (
    PAGE_SIZE,
    After,
    Agent,
    Filter,
    Limit,
    Namespace,
    Page,
    Reader,
    TheBackend,
    changing,
)
from workers.reports import Notice
from workers.spark import questions
from workers.spark.handlers.forge import list_skill_gaps
from workers.spark.reports import QuestionReport, QuestionStatus, SkillGapReport
from workers.store import clock

router = APIRouter(tags=["sparks"])


class Claim(BaseModel):
    id: Name | None = None
    minutes: Annotated[float, Field(gt=0, le=7 * 24 * 60)] = 60


class Release(BaseModel):
    id: Name


class NewQuestion(BaseModel):
    name: Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{1,39}$")]
    question: Annotated[Text, Field(max_length=200)]
    category: Name = "own"
    status: QuestionStatus = "active"


class NewStatus(BaseModel):
    status: QuestionStatus


@router.get("/goals")
def list_goals(
    connection: Reader, page: Page, namespace: Namespace = DEFAULT_NAME, agent: Filter = None, closed: bool = False
) -> list[FiledGoal]:
    """The most pressing first. With an agent, those that it may see."""
    return page.of(queue.list_goals(connection, namespace, now=clock.now(), agent=agent, closed_too=closed))


@router.post("/goals/claim")
def claim_goal(
    claim: Claim, backend: TheBackend, namespace: Namespace = DEFAULT_NAME, agent: Agent = DEFAULT_NAME
) -> list[FiledGoal]:
    """The claimed goal, or an empty list when no id was given and nothing is ready."""
    with changing(backend, namespace) as change:
        claimed = queue.claim(change, claim.id, agent=agent, lasts=timedelta(minutes=claim.minutes))
    return [claimed] if claimed else []


@router.post("/goals/release")
def release_goal(
    release: Release, backend: TheBackend, namespace: Namespace = DEFAULT_NAME, agent: Agent = DEFAULT_NAME
) -> list[FiledGoal]:
    with changing(backend, namespace) as change:
        return [queue.release(change, release.id, agent=agent)]


@router.get("/notices")
def notices(
    connection: Reader,
    namespace: Namespace = DEFAULT_NAME,
    agent: Filter = None,
    after: After = 0,
    limit: Limit = PAGE_SIZE,
) -> list[Notice]:
    return list_notices(connection, namespace, after=after, agent=agent, limit=limit)


@router.get("/sparks")
def list_questions(connection: Reader, page: Page, namespace: Namespace = DEFAULT_NAME) -> list[QuestionReport]:
    return [question.report() for question in page.of(questions.load_questions(connection, namespace))]


@router.post("/sparks")
def add_question(new: NewQuestion, backend: TheBackend, namespace: Namespace = DEFAULT_NAME) -> QuestionReport:
    with changing(backend, namespace) as change:
        return questions.add_question(
            change, name=new.name, ask=new.question, category=new.category, status=new.status
        ).report()


@router.post("/sparks/{question_id}")
def set_question_status(
    question_id: Name, new: NewStatus, backend: TheBackend, namespace: Namespace = DEFAULT_NAME
) -> QuestionReport:
    with changing(backend, namespace) as change:
        return questions.set_question_status(change, question_id, new.status).report()


@router.get("/procedures")
def procedures(connection: Reader, page: Page, namespace: Namespace = DEFAULT_NAME) -> list[SkillGapReport]:
    """Manual procedures that could become skills."""
    return page.of(list_skill_gaps(connection, namespace))
