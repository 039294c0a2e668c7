"""The pages of goals and aspirations."""

from typing import Annotated

from fastapi import Query, Response

from hotwash.fields import Name
from workers.admin.browse import aspirations
from workers.admin.browse.goals import find_filed, find_refused, find_reported
from workers.admin.browse.projects import project_names
from workers.admin.browse.trail import load_trail
from workers.interfaces.dashboard.views.common import TheSearch, page_router
from workers.interfaces.dashboard.visit import TheVisit
from workers.interfaces.http.access import OPERATOR, allow
from workers.interfaces.http.context import Filter, Offset, Project, Reader
from workers.store import clock

router = page_router()

Id = Annotated[Name, Query(alias="id")]


@router.get("/ui/goals", dependencies=[allow(OPERATOR)])
def goals(
    visit: TheVisit,
    connection: Reader,
    search: TheSearch,
    project: Project = None,
    offset: Offset = 0,
    filed_offset: Offset = 0,
    refused_offset: Offset = 0,
) -> Response:
    namespace = visit.namespace
    reported = find_reported(connection, namespace, search, project=project, offset=offset)
    filed = find_filed(connection, namespace, search, project=project, offset=filed_offset, now=clock.now())
    refused = find_refused(connection, namespace, search, project=project, offset=refused_offset) if search else None
    ids: dict[str, list[str | None]] = {
        "reported": [it.goal_id for it in reported.items],
        "filed": [it.id for it in filed.items],
        "refused": [it.subject for it in refused.items] if refused else [],
    }
    return visit.page(
        "goals",
        reported=reported,
        filed=filed,
        refused=refused,
        exact_first=sorted(ids, key=lambda kind: not any(map(search.is_exactly, ids[kind]))),
        projects=project_names(connection, namespace),
        project=project,
        q=search.text,
    )


@router.get("/ui/goal", dependencies=[allow(OPERATOR)])
def goal(
    visit: TheVisit, connection: Reader, name: Id, agent: Filter = None, offset: Offset = 0, letters_offset: Offset = 0
) -> Response:
    trail = load_trail(
        connection, visit.namespace, name, agent=agent, offset=offset, letters_offset=letters_offset, now=clock.now()
    )
    return visit.page("goal", trail=trail, agent=agent)


@router.get("/ui/aspirations", dependencies=[allow(OPERATOR)])
def aspiration_list(
    visit: TheVisit, connection: Reader, search: TheSearch, project: Project = None, offset: Offset = 0
) -> Response:
    found = aspirations.find_aspirations(connection, visit.namespace, search, project=project, offset=offset)
    projects = project_names(connection, visit.namespace)
    return visit.page("aspirations", found=found, projects=projects, project=project, q=search.text)


@router.get("/ui/aspiration", dependencies=[allow(OPERATOR)])
def aspiration(visit: TheVisit, connection: Reader, name: Id, offset: Offset = 0) -> Response:
    return visit.page(
        "aspiration",
        aspiration=aspirations.aspiration(connection, visit.namespace, name),
        goals=aspirations.goals_of(connection, visit.namespace, name, offset=offset, now=clock.now()),
    )
