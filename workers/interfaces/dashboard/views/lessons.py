"""The list of lessons."""

from typing import Literal

from fastapi import Response

from workers.admin.browse.lessons import Trait, find_lessons
from workers.admin.browse.projects import project_names
from workers.admin.deciding.states import States
from workers.interfaces.dashboard.views.common import TheSearch, page_router
from workers.interfaces.dashboard.visit import TheVisit
from workers.interfaces.http.access import OPERATOR, allow
from workers.interfaces.http.context import Offset, Project, Reader
from workers.lessons.responses import LessonStatus

router = page_router()


@router.get("/ui/lessons", dependencies=[allow(OPERATOR)])
def lessons(
    visit: TheVisit,
    connection: Reader,
    search: TheSearch,
    status: LessonStatus | Literal[""] = "",
    only: Trait | None = None,
    project: Project = None,
    offset: Offset = 0,
) -> Response:
    namespace = visit.namespace
    return visit.page(
        "lessons",
        found=find_lessons(
            connection, namespace, search, status=status or None, trait=only, project=project, offset=offset
        ),
        states=States(connection, namespace),
        projects=project_names(connection, namespace),
        project=project,
        status=status or None,
        only=only,
        q=search.text,
    )
