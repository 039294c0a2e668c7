"""Recall, and the lesson bank."""

from fastapi import APIRouter

from hotwash.briefing import Briefing, RecallRequest
from hotwash.fields import Name
from hotwash.findings import LessonKind
from hotwash.messages import DEFAULT_NAME
from workers.interfaces.http.context import PAGE_SIZE, Filter, Limit, Namespace, Reader, TheRecaller
from workers.lessons import queries
from workers.reports import Lesson, LessonDetail, LessonStatus

router = APIRouter(tags=["lessons"])


@router.post("/recall")
def recall(request: RecallRequest, recaller: TheRecaller) -> Briefing:
    """The few lessons that apply to a task; none when none does."""
    return recaller.recall(request)


@router.get("/lessons")
def list_lessons(
    connection: Reader,
    namespace: Namespace = DEFAULT_NAME,
    status: LessonStatus | None = None,
    kind: LessonKind | None = None,
    agent: Filter = None,
    after: Filter = None,
    limit: Limit = PAGE_SIZE,
) -> list[Lesson]:
    """The oldest first. For the next page, give the last id as `after`."""
    return queries.list_lessons(connection, namespace, status=status, kind=kind, agent=agent, after=after, limit=limit)


@router.get("/lessons/{lesson_id}")
def show_lesson(lesson_id: Name, connection: Reader, namespace: Namespace = DEFAULT_NAME) -> LessonDetail:
    return queries.show_lesson(connection, namespace, lesson_id)
