"""Which goals wait for which. A goal is blocked until each that it waits for is completed or dropped."""

from collections.abc import Collection, Iterable

from sqlalchemy import Connection, Text, func, select

from workers.goals.records import amend, as_title, is_offered_in, load_goals
from workers.goals.rows import GoalRow
from workers.goals.rules import may_return
from workers.goals.tables import FAILED, QUEUED, UNFINISHED, goals
from workers.store.sql import in_pages
from workers.store.transactions import Change


def unfinished_blockers(connection: Connection, namespace: str, waiting: Iterable[GoalRow]) -> set[str]:
    """Return the names of the unfinished goals that any of these waits for."""
    unfinished = select(goals.c.name).where(goals.c.namespace == namespace, goals.c.status.in_(UNFINISHED))
    pages = in_pages({name for it in waiting for name in it.blocked_by})
    return {name for page in pages for name in connection.scalars(unfinished.where(goals.c.name.in_(page)))}


def returning_steps(connection: Connection, namespace: str) -> list[GoalRow]:
    """Return the failed steps that will come back by themselves, as all that they wait for is in the queue."""
    failed = load_goals(connection, namespace, goals.c.status == FAILED, goals.c.is_step)
    blockers = unfinished_blockers(connection, namespace, failed)
    pages = (load_goals(connection, namespace, goals.c.name.in_(it)) for it in in_pages(blockers))
    queued = {it.name for page in pages for it in page if it.status in QUEUED}
    return [it for it in failed if may_return(it) and set() < blockers & set(it.blocked_by) <= queued]


def waiting_for(change: Change, name: str, *, statuses: Collection[str] = UNFINISHED) -> list[GoalRow]:
    """Return the goals with these statuses that wait for the goal `name`."""
    names_it = goals.c.blocked_by.cast(Text).contains(f'"{name}"', autoescape=True)
    return load_goals(change.connection, change.namespace, goals.c.status.in_(statuses), names_it)


def wait_for(change: Change, name: str, blocker: str) -> bool:
    """Make an unfinished goal wait for another. Returns False, and changes nothing, where that would close a circle."""
    reached, frontier = set[str](), {blocker}
    while frontier:
        reached |= frontier
        ahead = load_goals(change.connection, change.namespace, goals.c.name.in_(frontier))
        frontier = {it for goal in ahead if goal.status in UNFINISHED for it in goal.blocked_by} - reached
    if name in reached:
        return False
    for goal in load_goals(change.connection, change.namespace, goals.c.name == name, goals.c.status.in_(UNFINISHED)):
        amend(change, name, blocked_by=list(dict.fromkeys([*goal.blocked_by, blocker])))
    return True


def goal_meant(change: Change, reference: str, *, project: str | None) -> str | None:
    """Return the name of the goal that has this id, or else of the latest in the project that has this title."""
    named = select(goals.c.name).where(goals.c.namespace == change.namespace)
    titled = named.where(
        func.lower(goals.c.title) == func.lower(as_title(reference)),
        is_offered_in(project),
    )
    by_id = change.connection.scalar(named.where(goals.c.name == reference.lower()))
    found: str | None = by_id or change.connection.scalar(titled.order_by(goals.c.id.desc()).limit(1))
    return found
