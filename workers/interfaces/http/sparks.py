"""The spark questions, and the notices and procedures that come of them."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field, StringConstraints

from hotwash.fields import Name, Text
from hotwash.messages import DEFAULT_NAME
from workers.delivery.notices import list_notices
from workers.delivery.responses import Notice
from workers.interfaces.http.access import AGENT, OPERATOR, allow
from workers.interfaces.http.context import (
    PAGE_SIZE,
    After,
    Filter,
    Limit,
    Namespace,
    Page,
    Reader,
    TheBackend,
    changing,
)
from workers.spark import questions
from workers.spark.handlers.forge import list_skill_gaps
from workers.spark.responses import QuestionReport, QuestionStatus, SkillGapReport

router = APIRouter(tags=["sparks"])


class NewQuestion(BaseModel):
    name: Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{1,39}$")]
    question: Annotated[Text, Field(max_length=200)]
    category: Name = "own"
    status: QuestionStatus = "active"


class NewStatus(BaseModel):
    status: QuestionStatus


@router.get("/notices", dependencies=[allow(AGENT)])
def notices(
    connection: Reader,
    namespace: Namespace = DEFAULT_NAME,
    agent: Filter = None,
    after: After = 0,
    limit: Limit = PAGE_SIZE,
) -> list[Notice]:
    """List the notices, the oldest first. For the next page, give the last id as `after`."""
    return list_notices(connection, namespace, after=after, agent=agent, limit=limit)


@router.get("/sparks", dependencies=[allow(AGENT)])
def list_questions(connection: Reader, page: Page, namespace: Namespace = DEFAULT_NAME) -> list[QuestionReport]:
    """List the spark questions, with how much each has yielded."""
    return [question.report() for question in page.among(questions.load_questions(connection, namespace))]


@router.post("/sparks", dependencies=[allow(OPERATOR)])
def add_question(new: NewQuestion, backend: TheBackend, namespace: Namespace = DEFAULT_NAME) -> QuestionReport:
    """Add a spark question of your own."""
    with changing(backend, namespace) as change:
        return questions.add_question(
            change, name=new.name, ask=new.question, category=new.category, status=new.status
        ).report()


@router.post("/sparks/{question_id}", dependencies=[allow(OPERATOR)])
def set_question_status(
    question_id: Name, new: NewStatus, backend: TheBackend, namespace: Namespace = DEFAULT_NAME
) -> QuestionReport:
    """Start or stop asking a spark question."""
    with changing(backend, namespace) as change:
        return questions.set_question_status(change, question_id, new.status).report()


@router.get("/procedures", dependencies=[allow(AGENT)])
def procedures(connection: Reader, page: Page, namespace: Namespace = DEFAULT_NAME) -> list[SkillGapReport]:
    """List the manual procedures that could become skills."""
    return list_skill_gaps(connection, namespace, page)
