"""The lesson bank."""

from typing import Literal, Self

from fastapi import APIRouter
from pydantic import BaseModel, model_validator

from hotwash.briefing import RecalledPattern
from hotwash.experience import ProjectName
from hotwash.fields import Name, Text
from hotwash.findings import LessonKind
from hotwash.messages import DEFAULT_NAME, LessonStated
from workers.interfaces.http.access import AGENT, OPERATOR, allow
from workers.interfaces.http.context import (
    PAGE_SIZE,
    Agent,
    Filter,
    Limit,
    Namespace,
    Page,
    Project,
    Reader,
    TheBackend,
    TheCaller,
    changing,
    in_namespace,
)
from workers.lessons import queries
from workers.lessons.bank.editing import LessonEdit, prepare_edit
from workers.lessons.bank.operator_actions import decide, mark_wrong, move
from workers.lessons.bank.payoff import payoff_by_week
from workers.lessons.bank.usefulness import usefulness_report
from workers.lessons.conversation import stated
from workers.lessons.recall.patterns import list_signatures
from workers.lessons.responses import Lesson, LessonAction, LessonDetail, LessonStatus, UsefulnessReport
from workers.store import clock

router = APIRouter(tags=["lessons"])


class Remembered(Lesson):
    """A lesson that was just stated, with the warnings about the request."""

    warnings: list[str]


@router.post("/remember", dependencies=[allow(AGENT)])
def remember(
    request: LessonStated, backend: TheBackend, caller: TheCaller, namespace: Namespace = DEFAULT_NAME
) -> Remembered:
    """State a lesson, and return it once it can be recalled. Give an `id` to make a retry harmless."""
    envelope = stated.stated_envelope(in_namespace(request, namespace, caller))
    bank = stated.prepare_remembering(backend, envelope)
    with changing(backend, envelope.namespace) as change:
        return Remembered(**vars(bank(change)), warnings=list(envelope.warnings))


@router.get("/lessons", dependencies=[allow(AGENT)])
def list_lessons(
    connection: Reader,
    namespace: Namespace = DEFAULT_NAME,
    status: LessonStatus | None = None,
    kind: LessonKind | None = None,
    agent: Filter = None,
    project: Project = None,
    after: Filter = None,
    limit: Limit = PAGE_SIZE,
) -> list[Lesson]:
    """List lessons, the oldest first. For the next page, give the last id as `after`.

    With a `project`, they are its own and those that hold everywhere.
    """
    return queries.list_lessons(
        connection, namespace, status=status, kind=kind, agent=agent, project=project, after=after, limit=limit
    )


@router.get("/lessons/{lesson_id}", dependencies=[allow(AGENT)])
def show_lesson(lesson_id: Name, connection: Reader, namespace: Namespace = DEFAULT_NAME) -> LessonDetail:
    """Show a lesson with its evidence."""
    return queries.show_lesson(connection, namespace, lesson_id)


class Reasoning(BaseModel):
    reason: Text | None = None


class Move(Reasoning):
    """Where a lesson is to hold: in one `project`, or `everywhere`."""

    project: ProjectName = None
    everywhere: bool = False

    @model_validator(mode="after")
    def _names_one_place(self) -> Self:
        if bool(self.project) == self.everywhere:
            raise ValueError("must have either a 'project' or 'everywhere': true")
        return self


@router.post("/lessons/{lesson_id}/move", dependencies=[allow(OPERATOR)])
def move_lesson(lesson_id: Name, to: Move, backend: TheBackend, namespace: Namespace = DEFAULT_NAME) -> LessonDetail:
    """Move a lesson to another project, or have it hold everywhere."""
    with changing(backend, namespace) as change:
        move(change, lesson_id, to.project, to.reason)
        return queries.show_lesson(change.connection, namespace, lesson_id)


@router.post("/lessons/{lesson_id}/edit", dependencies=[allow(OPERATOR)])
def edit(lesson_id: Name, new: LessonEdit, backend: TheBackend, namespace: Namespace = DEFAULT_NAME) -> LessonDetail:
    """Reword a lesson. It keeps its id and its evidence, and its old words go into its history."""
    store_edit = prepare_edit(backend, namespace, lesson_id, new)
    with changing(backend, namespace) as change:
        store_edit(change)
        return queries.show_lesson(change.connection, namespace, lesson_id)


class Objection(Reasoning):
    """Why a lesson is wrong, and who says so. By default that is the token's owner."""

    said_by: Literal["agent", "user"] | None = None


@router.post("/lessons/{lesson_id}/wrong", dependencies=[allow(AGENT)])
def wrong(
    lesson_id: Name,
    backend: TheBackend,
    caller: TheCaller,
    why: Objection | None = None,
    namespace: Namespace = DEFAULT_NAME,
    agent: Agent = DEFAULT_NAME,
) -> LessonDetail:
    """Call a lesson wrong. An operator's or a user's word retires it, and an agent's casts doubt on it."""
    why = why or Objection()
    with changing(backend, namespace) as change:
        name = mark_wrong(change, lesson_id, said_by=why.said_by or caller.role, agent=agent, reason=why.reason)
        return queries.show_lesson(change.connection, namespace, name)


@router.post("/lessons/{lesson_id}/{action}", dependencies=[allow(OPERATOR)])
def decide_on_lesson(
    lesson_id: Name,
    action: LessonAction,
    backend: TheBackend,
    why: Reasoning | None = None,
    namespace: Namespace = DEFAULT_NAME,
) -> LessonDetail:
    """Record an operator's decision on a lesson, such as to retire or to pin it."""
    with changing(backend, namespace) as change:
        decide(change, lesson_id, action, reason=why.reason if why else None)
        return queries.show_lesson(change.connection, namespace, lesson_id)


@router.get("/patterns", dependencies=[allow(AGENT)])
def patterns(connection: Reader, page: Page, namespace: Namespace = DEFAULT_NAME) -> list[RecalledPattern]:
    """List the pattern signatures, with how often each held."""
    return list_signatures(connection, namespace, page)


@router.get("/usefulness", dependencies=[allow(AGENT)])
def usefulness(connection: Reader, namespace: Namespace = DEFAULT_NAME) -> UsefulnessReport:
    """Compare how goals end with lessons and without."""
    weeks = payoff_by_week(connection, namespace, now=clock.now())
    return usefulness_report(connection, namespace).model_copy(update={"weeks": weeks})
