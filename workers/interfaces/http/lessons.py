"""Recall, and the lesson bank."""

from fastapi import APIRouter
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from hotwash.briefing import ActionCheck, Briefing, CheckRequest, RecalledPattern, RecallRequest
from hotwash.fields import Name, Text
from hotwash.findings import LessonKind
from hotwash.messages import DEFAULT_NAME
from workers.interfaces.http.access import AGENT, OPERATOR, allow
from workers.interfaces.http.context import (
    PAGE_SIZE,
    Filter,
    Limit,
    Namespace,
    Page,
    Reader,
    TheBackend,
    TheCaller,
    TheRecaller,
    changing,
    in_namespace,
)
from workers.lessons import queries
from workers.lessons.bank.operator_actions import decide
from workers.lessons.bank.usefulness import usefulness_report
from workers.lessons.recall.patterns import list_signatures
from workers.lessons.responses import Lesson, LessonAction, LessonDetail, LessonStatus, UsefulnessReport

router = APIRouter(tags=["lessons"])


@router.post("/recall", dependencies=[allow(AGENT)])
async def recall(
    request: RecallRequest, recaller: TheRecaller, caller: TheCaller, namespace: Namespace = DEFAULT_NAME
) -> Briefing:
    """Return the few lessons that apply to a task; none when none does."""
    # For a plain function, FastAPI would change threads a second time to check the answer.
    return await run_in_threadpool(recaller.recall, in_namespace(request, namespace, caller))


@router.get("/lessons", dependencies=[allow(AGENT)])
def list_lessons(
    connection: Reader,
    namespace: Namespace = DEFAULT_NAME,
    status: LessonStatus | None = None,
    kind: LessonKind | None = None,
    agent: Filter = None,
    after: Filter = None,
    limit: Limit = PAGE_SIZE,
) -> list[Lesson]:
    """List lessons, the oldest first. For the next page, give the last id as `after`."""
    return queries.list_lessons(connection, namespace, status=status, kind=kind, agent=agent, after=after, limit=limit)


@router.get("/lessons/{lesson_id}", dependencies=[allow(AGENT)])
def show_lesson(lesson_id: Name, connection: Reader, namespace: Namespace = DEFAULT_NAME) -> LessonDetail:
    return queries.show_lesson(connection, namespace, lesson_id)


class Reasoning(BaseModel):
    reason: Text | None = None


@router.post("/lessons/{lesson_id}/{action}", dependencies=[allow(OPERATOR)])
def decide_on_lesson(
    lesson_id: Name,
    action: LessonAction,
    backend: TheBackend,
    why: Reasoning | None = None,
    namespace: Namespace = DEFAULT_NAME,
) -> LessonDetail:
    with changing(backend, namespace) as change:
        decide(change, lesson_id, action, reason=why.reason if why else None)
        return queries.show_lesson(change.connection, namespace, lesson_id)


@router.post("/check", dependencies=[allow(AGENT)])
def check(
    request: CheckRequest, recaller: TheRecaller, caller: TheCaller, namespace: Namespace = DEFAULT_NAME
) -> ActionCheck:
    """Check an action against the guardrails. It uses no language model."""
    return recaller.check(in_namespace(request, namespace, caller))


@router.get("/patterns", dependencies=[allow(AGENT)])
def patterns(connection: Reader, page: Page, namespace: Namespace = DEFAULT_NAME) -> list[RecalledPattern]:
    return page.of(list_signatures(connection, namespace))


@router.get("/usefulness", dependencies=[allow(AGENT)])
def usefulness(connection: Reader, namespace: Namespace = DEFAULT_NAME) -> UsefulnessReport:
    """Compare how goals end with lessons and without."""
    return usefulness_report(connection, namespace)
