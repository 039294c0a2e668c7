"""Find aspirations, and the goals of one."""

from datetime import datetime

from sqlalchemy import Connection, func, or_, select

from hotwash.goals import AspirationReport, FiledGoal
from workers.admin.browse.pages import Page, page_of_names
from workers.admin.browse.search import Search
from workers.goals.aspirations import find_aspiration, list_aspirations
from workers.goals.queue import show_goals
from workers.goals.tables import OPEN, aspirations, goals


def find_aspirations(
    connection: Connection, namespace: str, search: Search, *, project: str | None, offset: int
) -> Page[AspirationReport]:
    """Return a page of the aspirations that match: the one whose id is the search, the active ones, then the rest.

    A project has its own aspirations, and those with none.
    """
    name, words = aspirations.c.name, aspirations.c["name", "gist", "description", "category", "project"]
    matching = select(name).where(aspirations.c.namespace == namespace, *search.is_in(*words))
    if project:
        matching = matching.where(or_(aspirations.c.project.is_(None), aspirations.c.project == project))
    highest_number_first = func.length(name).desc(), name.desc()
    in_order = matching.order_by(*search.exact_first(name), aspirations.c.status != OPEN, *highest_number_first)
    return page_of_names(
        connection,
        in_order,
        offset,
        lambda names: [aspiration(connection, namespace, it) for it in names],
    )


def aspiration(connection: Connection, namespace: str, name: str) -> AspirationReport:
    """Return an aspiration with its progress, or raise `NotFound`."""
    find_aspiration(connection, namespace, name)
    [report] = list_aspirations(connection, namespace, closed_too=True, name=name)
    return report


def goals_of(connection: Connection, namespace: str, name: str, *, offset: int, now: datetime) -> Page[FiledGoal]:
    """Return a page of the goals that were filed for an aspiration, in the order of their filing."""
    its_own = select(goals.c.name).filter_by(namespace=namespace, aspiration_id=name).order_by(goals.c.id)
    return page_of_names(connection, its_own, offset, lambda names: show_goals(connection, namespace, names, now=now))
