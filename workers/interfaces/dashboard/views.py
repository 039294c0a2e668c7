"""The dashboard's pages, which only read."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import AfterValidator

from hotwash.errors import NotFound
from hotwash.fields import Name
from hotwash.json_input import storable
from workers.admin import browsing, flow
from workers.admin.deciding.states import States
from workers.admin.explain import explain
from workers.admin.status import status
from workers.beliefs import queries as belief_queries
from workers.goals.queue import list_goals
from workers.hypotheses.accuracy.report import accuracy_report
from workers.hypotheses.queries import list_hypotheses
from workers.hypotheses.rules.stages import Stage
from workers.interfaces.dashboard.visit import PageRoute, TheVisit
from workers.interfaces.http.access import OPERATOR, allow
from workers.interfaces.http.context import Offset, Project, Reader
from workers.interfaces.pages.accuracy import accuracy_context
from workers.lessons import queries as lesson_queries
from workers.lessons.bank.payoff import payoff_by_week
from workers.lessons.bank.usefulness import usefulness_report
from workers.lessons.responses import LessonStatus
from workers.store import clock

router = APIRouter(route_class=PageRoute, include_in_schema=False)

PER_PAGE = 30
_ONE_MORE = PER_PAGE + 1  # To know whether there is a next page.
_DAYS_SHOWN, _LATEST_SHOWN = 30, 5
Search = Annotated[str, Query(max_length=300), AfterValidator(storable)]


@router.get("/", dependencies=[allow(OPERATOR)])
def overview(visit: TheVisit) -> Response:
    namespace, zone = visit.namespace, visit.backend.settings.zone
    state, today = status(visit.backend, namespace), clock.now().astimezone(zone).date()
    with visit.backend.store.read() as connection:
        latencies = flow.latencies(connection, namespace)
        shown = {
            "backlog": flow.backlogs(connection, namespace)[namespace],
            "latency": flow.quantile(latencies, 0.5) if latencies else None,
            "schedules": flow.schedule_states(connection, namespace)[namespace],
            "payoff": payoff_by_week(connection, namespace, now=clock.now()),
            "days": browsing.goals_by_day(connection, namespace, today=today, days=_DAYS_SHOWN, zone=zone),
            "lessons": browsing.find_lessons(connection, namespace, status=LessonStatus.ACTIVE, limit=_LATEST_SHOWN),
            "notices": browsing.latest_notices(connection, namespace, limit=_LATEST_SHOWN),
        }
    return visit.page("overview", status=state, **shown)


@router.get("/ui/goals", dependencies=[allow(OPERATOR)])
def goals(visit: TheVisit, connection: Reader, q: Search = "", project: Project = None, offset: Offset = 0) -> Response:
    namespace = visit.namespace
    found = browsing.find_completions(connection, namespace, q, project=project, offset=offset, limit=_ONE_MORE)
    filed = [] if q or offset else list_goals(connection, namespace, now=clock.now(), project=project)
    named = [project, *(it.project for it in found), *(it.project for it in filed)]
    return visit.page(
        "goals",
        projects=sorted(set(filter(None, [*lesson_queries.projects_in(connection, namespace), *named]))),
        **{"found": found, "filed": filed, "q": q, "project": project, "offset": offset, "per_page": PER_PAGE},
    )


@router.get("/ui/goal", dependencies=[allow(OPERATOR)])
def goal(visit: TheVisit, connection: Reader, name: Annotated[Name, Query(alias="id")]) -> Response:
    return visit.page("goal", trail=explain(connection, visit.namespace, name))


@router.get("/ui/lessons", dependencies=[allow(OPERATOR)])
def lessons(
    visit: TheVisit,
    connection: Reader,
    q: Search = "",
    status: LessonStatus | Literal[""] = "",
    project: Project = None,
    offset: Offset = 0,
) -> Response:
    return visit.page(
        "lessons",
        found=browsing.find_lessons(
            connection, visit.namespace, q, status=status, project=project, offset=offset, limit=_ONE_MORE
        ),
        projects=lesson_queries.projects_in(connection, visit.namespace),
        counts=lesson_queries.count_by_status(connection, visit.namespace),
        states=States(connection, visit.namespace),
        usefulness=usefulness_report(connection, visit.namespace),
        **{"q": q, "status": status, "project": project, "offset": offset, "per_page": PER_PAGE},
    )


@router.get("/ui/calibration", dependencies=[allow(OPERATOR)])
def calibration(visit: TheVisit, connection: Reader, agent: Search = "") -> Response:
    namespace, whose = visit.namespace, agent or None
    report = accuracy_report(connection, namespace, whose, now=clock.now())
    return visit.page(
        "calibration",
        **accuracy_context(report),
        agent=agent,
        agents=browsing.forecasters(connection, namespace),
        open=list_hypotheses(connection, namespace, after=None, limit=PER_PAGE, agent=whose, stage=Stage.ACTIVE),
    )


@router.get("/ui/beliefs", dependencies=[allow(OPERATOR)])
def belief_list(visit: TheVisit, connection: Reader, q: Search = "", offset: Offset = 0) -> Response:
    found = browsing.find_beliefs(connection, visit.namespace, q, offset=offset, limit=_ONE_MORE)
    start = min((history[0].at for history in found), default=None)
    return visit.page("beliefs", found=found, start=start, now=clock.now(), q=q, offset=offset, per_page=PER_PAGE)


@router.get("/ui/beliefs/{node_id}", dependencies=[allow(OPERATOR)])
def belief(visit: TheVisit, connection: Reader, node_id: Name) -> Response:
    found = belief_queries.list_beliefs(connection, visit.namespace, node_id=node_id)
    if not found:
        raise NotFound(f"Namespace '{visit.namespace}' has no belief '{node_id}'.")
    [history] = browsing.histories(connection, visit.namespace, [node_id])
    return visit.page("belief", belief=found[0], history=history, now=clock.now())
