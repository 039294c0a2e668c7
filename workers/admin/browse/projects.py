"""The projects of a namespace. A project is only a name on goals and lessons, so it is found through those."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Column, ColumnElement, Connection, func, select, union

from workers.admin.browse.goals import PROJECT_AS_JSON, is_reported_in, project_named
from workers.admin.browse.pages import Page, page_of
from workers.admin.browse.search import Search
from workers.delivery.tables import messages
from workers.goals.tables import QUEUED, aspirations, goals
from workers.lessons.responses import LessonStatus
from workers.lessons.tables import call_counts, lessons


@dataclass
class Project:
    """What one project has of its own."""

    name: str
    last_active_at: datetime
    active_lessons: int = 0
    reported_goals: int = 0
    queued_goals: int = 0


def find_projects(connection: Connection, namespace: str, search: Search, *, offset: int) -> Page[Project]:
    """Return a page of the projects whose names match, the most recently active first."""
    found: dict[str, Project] = {}

    def project(name: str, active_at: datetime) -> Project:
        known = found.setdefault(name, Project(name, active_at))
        known.last_active_at = max(known.last_active_at, active_at)
        return known

    reported = select(PROJECT_AS_JSON.label("named"), messages.c.at).where(is_reported_in(namespace)).subquery().c
    by_project = select(reported.named, func.max(reported.at), func.count()).group_by(reported.named)
    for named, at, number in connection.execute(by_project):
        if name := project_named(named):
            project(name, at).reported_goals += number
    active = func.count().filter(lessons.c.status == LessonStatus.ACTIVE)
    for name, at, number in _by_project(connection, namespace, lessons.c.last_seen_at, active):
        project(name, at).active_lessons = number
    queued = func.count().filter(goals.c.status.in_(QUEUED))
    for name, at, number in _by_project(connection, namespace, goals.c.filed_at, queued):
        project(name, at).queued_goals = number
    matching = [it for name, it in sorted(found.items()) if search.matches(name)]
    matching.sort(key=lambda it: (search.is_exactly(it.name), it.last_active_at), reverse=True)
    return page_of(len(matching), offset, lambda window: window.among(matching))


def _by_project(
    connection: Connection, namespace: str, time: Column[datetime], count: ColumnElement[int]
) -> Iterable[tuple[str, datetime, int]]:
    """Return each project of a table with its latest time, and a count of its rows."""
    columns = time.table.c
    named = select(columns.project, func.max(time), count).where(columns.namespace == namespace)
    return connection.execute(named.where(columns.project.is_not(None)).group_by(columns.project))


def project_names(connection: Connection, namespace: str) -> list[str]:
    """Return the projects for a menu, in order. It lacks those that only a goal with no steps names.

    Those are only in the messages' JSON, which takes too long to read for each page.
    """
    named = (
        select(table.c.project).where(table.c.namespace == namespace, table.c.project.is_not(None))
        for table in (lessons, goals, aspirations, call_counts)
    )
    return sorted(connection.scalars(union(*named)))
