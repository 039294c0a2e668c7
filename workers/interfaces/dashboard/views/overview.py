"""The overview, and the lists of notices and of projects."""

from fastapi import Response

from workers.admin import flow
from workers.admin.browse.lessons import latest_active_lessons
from workers.admin.browse.projects import find_projects
from workers.admin.browse.recent import goals_by_day, latest_notices
from workers.admin.status import status
from workers.interfaces.dashboard.views.common import TheSearch, page_router
from workers.interfaces.dashboard.visit import TheVisit
from workers.interfaces.http.access import OPERATOR, allow
from workers.interfaces.http.context import Offset, Reader
from workers.lessons.bank.payoff import payoff_by_week
from workers.lessons.bank.usefulness import usefulness_report
from workers.store import clock

router = page_router()

REFRESH_SECONDS = 15
_DAYS_SHOWN, _LATEST_SHOWN = 30, 5


@router.get("/", dependencies=[allow(OPERATOR)])
def overview(visit: TheVisit) -> Response:
    namespace, zone, now = visit.namespace, visit.backend.settings.zone, clock.now()
    state = status(visit.backend, namespace)
    with visit.backend.store.read() as connection:
        latencies = flow.latencies(connection, namespace)
        shown = {
            "backlog": flow.backlogs(connection, namespace)[namespace],
            "latency": flow.quantile(latencies, 0.5) if latencies else None,
            "schedules": flow.schedule_states(connection, namespace)[namespace],
            "payoff": payoff_by_week(connection, namespace, now=now),
            "usefulness": usefulness_report(connection, namespace),
            "days": goals_by_day(connection, namespace, today=now.astimezone(zone).date(), days=_DAYS_SHOWN, zone=zone),
            "lessons": latest_active_lessons(connection, namespace, limit=_LATEST_SHOWN),
            "notices": latest_notices(connection, namespace, size=_LATEST_SHOWN),
        }
    return visit.page("overview", status=state, refresh_seconds=REFRESH_SECONDS, **shown)


@router.get("/ui/notices", dependencies=[allow(OPERATOR)])
def notices(visit: TheVisit, connection: Reader, offset: Offset = 0) -> Response:
    return visit.page("notices", notices=latest_notices(connection, visit.namespace, offset=offset))


@router.get("/ui/projects", dependencies=[allow(OPERATOR)])
def projects(visit: TheVisit, connection: Reader, search: TheSearch, offset: Offset = 0) -> Response:
    return visit.page(
        "projects", found=find_projects(connection, visit.namespace, search, offset=offset), q=search.text
    )
