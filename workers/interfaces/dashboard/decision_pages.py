"""The pages on which an operator decides. Each reads one moment, so its forms name the very state that it shows."""

from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response
from sqlalchemy import Connection

from hotwash.errors import NotFound
from hotwash.fields import Name
from workers.admin.browse.projects import project_names
from workers.admin.deciding.inbox import read_inbox
from workers.admin.deciding.states import States
from workers.delivery import dead_letters
from workers.interfaces.dashboard.visit import PageRoute, TheVisit, Visit
from workers.interfaces.http.access import OPERATOR, allow
from workers.interfaces.http.context import After, Filter, LetterId, Project, TheBackend
from workers.lessons import queries
from workers.lessons.bank.surroundings import surroundings_of

router = APIRouter(prefix="/ui", route_class=PageRoute, include_in_schema=False)

PER_PAGE = 30


def _snapshot(backend: TheBackend) -> Iterator[Connection]:
    with backend.store.snapshot() as connection:
        yield connection


Snapshot = Annotated[Connection, Depends(_snapshot, scope="function")]


def _page(visit: Visit, connection: Connection, template: str, **values: Any) -> Response:
    return visit.page(template, states=States(connection, visit.namespace), **values)


@router.get("/inbox", dependencies=[allow(OPERATOR)])
def inbox(visit: TheVisit, connection: Snapshot, only: Filter = None, before: After = 0) -> Response:
    sections = read_inbox(connection, visit.namespace, only=only, before=before, limit=PER_PAGE)
    if only and only not in {it.name for it in sections}:
        raise NotFound(f"The inbox has no section '{only}'.")
    return _page(visit, connection, "inbox", sections=sections, only=only, before=before)


@router.get("/lessons/new", dependencies=[allow(OPERATOR)])
def new_lesson(visit: TheVisit, connection: Snapshot, project: Project = None) -> Response:
    return visit.page("new_lesson", project=project, projects=project_names(connection, visit.namespace))


@router.get("/lessons/{name}", dependencies=[allow(OPERATOR)])
def lesson(visit: TheVisit, connection: Snapshot, name: Name) -> Response:
    return _page(
        visit,
        connection,
        "lesson",
        lesson=queries.show_lesson(connection, visit.namespace, name),
        around=surroundings_of(connection, queries.find_lesson(connection, visit.namespace, name)),
        projects=project_names(connection, visit.namespace),
    )


@router.get("/dead", dependencies=[allow(OPERATOR)])
def dead(visit: TheVisit, connection: Snapshot, after: After = 0) -> Response:
    letters = dead_letters.list_letters(connection, visit.namespace, after=after, limit=PER_PAGE + 1)
    return _page(visit, connection, "dead", letters=letters, per_page=PER_PAGE, is_whole=False)


@router.get("/dead/{letter_id}", dependencies=[allow(OPERATOR)])
def dead_letter(visit: TheVisit, connection: Snapshot, letter_id: LetterId) -> Response:
    letter = dead_letters.show_letter(connection, visit.namespace, letter_id)
    return _page(visit, connection, "dead", letters=[letter], per_page=PER_PAGE, is_whole=True)
