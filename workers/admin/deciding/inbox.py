"""What waits for an operator, in sections that can be counted and paged."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Column, ColumnElement, Connection, func, select

from hotwash.goals import FiledGoal
from workers.beliefs.links import list_links
from workers.beliefs.queries import list_beliefs
from workers.beliefs.responses import Belief, BeliefLink
from workers.beliefs.tables import beliefs, links
from workers.delivery.tables import dead_letters
from workers.goals.queue import needs_an_operator, show_goals
from workers.goals.tables import goals
from workers.lessons.citations import is_in_doubt
from workers.lessons.queries import as_lessons
from workers.lessons.responses import Lesson, LessonStatus
from workers.lessons.rows import LessonRow
from workers.lessons.tables import lessons
from workers.reflect.proposals.proposals import as_report
from workers.reflect.responses import Proposal, ProposalStatus
from workers.reflect.rows import ProposalRow
from workers.reflect.tables import proposals
from workers.store import clock
from workers.store.rows import all_of

_rival = lessons.alias("rival")
_MAY_CONFLICT = (
    lessons.c.yields_to.is_not(None)
    & (lessons.c.status == LessonStatus.ACTIVE)
    & select(_rival.c.id)
    .where(_rival.c.id == lessons.c.yields_to, _rival.c.status == LessonStatus.ACTIVE)
    .where(_rival.c.project.is_not_distinct_from(lessons.c.project))
    .exists()
)


class _Source(NamedTuple):
    """Where a section's items come from. `load` turns values of `key` into items, the latest first."""

    key: Column[int]
    condition: ColumnElement[bool]
    load: Callable[[Connection, str, Sequence[int]], Sequence[Any]]
    waits: bool = True


class Section(NamedTuple):
    """One page of a section, with the size of the whole section."""

    name: str
    items: Sequence[Any]
    total: int
    next_before: int | None
    """The `before` that gives the next page, if there is one."""


def _proposals(connection: Connection, _: str, ids: Sequence[int]) -> list[Proposal]:
    rows = connection.execute(select(proposals).where(proposals.c.id.in_(ids)).order_by(proposals.c.id.desc()))
    return list(map(as_report, all_of(ProposalRow, rows)))


def _lessons_where(connection: Connection, *conditions: ColumnElement[bool]) -> list[Lesson]:
    rows = connection.execute(select(lessons).where(*conditions).order_by(lessons.c.id.desc()))
    return as_lessons(connection, all_of(LessonRow, rows))


def _lessons(connection: Connection, _: str, ids: Sequence[int]) -> list[Lesson]:
    return _lessons_where(connection, lessons.c.id.in_(ids))


def _pairs(connection: Connection, namespace: str, ids: Sequence[int]) -> list[tuple[Lesson, Lesson]]:
    """Return each lesson with the one that it lost to, or may conflict with."""
    found = _lessons(connection, namespace, ids)
    named = lessons.c.namespace == namespace, lessons.c.name.in_({it.yields_to for it in found})
    others = {it.id: it for it in _lessons_where(connection, *named)}
    return [(it, others[it.yields_to]) for it in found if it.yields_to in others]


def _goals(connection: Connection, namespace: str, ids: Sequence[int]) -> list[FiledGoal]:
    names = connection.scalars(select(goals.c.name).where(goals.c.id.in_(ids)).order_by(goals.c.id.desc())).all()
    return show_goals(connection, namespace, names, now=clock.now())


def _links(connection: Connection, namespace: str, ids: Sequence[int]) -> list[BeliefLink]:
    return list_links(connection, namespace, ids=ids)[::-1]


def _beliefs(connection: Connection, namespace: str, event_ids: Sequence[int]) -> list[Belief]:
    these = select(beliefs.c.node_id).where(beliefs.c.namespace == namespace, beliefs.c.event_id.in_(event_ids))
    node_ids = connection.scalars(these.order_by(beliefs.c.event_id.desc())).all()
    return [it for node_id in node_ids for it in list_beliefs(connection, namespace, node_id=node_id)]


def _sources(connection: Connection, namespace: str) -> dict[str, _Source]:
    is_undecided = proposals.c.status.in_((ProposalStatus.PENDING, ProposalStatus.PROPOSED))
    return {
        "approvals": _Source(proposals.c.id, is_undecided, _proposals),
        "conflicts": _Source(lessons.c.id, lessons.c.status == LessonStatus.CONTESTED, _pairs),
        "rivals": _Source(lessons.c.id, _MAY_CONFLICT, _pairs),
        "doubts": _Source(lessons.c.id, is_in_doubt(namespace), _lessons),
        "quarantine": _Source(lessons.c.id, lessons.c.status == LessonStatus.QUARANTINED, _lessons),
        "goals": _Source(goals.c.id, needs_an_operator(connection, namespace), _goals),
        "links": _Source(links.c.id, links.c.status == "likely", _links),
        "beliefs": _Source(beliefs.c.event_id, beliefs.c.is_escalated, _beliefs),
        "accepted": _Source(proposals.c.id, proposals.c.status == ProposalStatus.ACCEPTED, _proposals, waits=False),
        "deferred": _Source(proposals.c.id, proposals.c.status == ProposalStatus.DEFERRED, _proposals, waits=False),
    }


def _count(connection: Connection, namespace: str, source: _Source) -> int:
    counting = select(func.count()).where(source.key.table.c.namespace == namespace, source.condition)
    return connection.execute(counting).scalar_one()


def read_inbox(
    connection: Connection, namespace: str, *, only: str | None, before: int | None, limit: int
) -> list[Section]:
    """Return every section with its count. Items come for the section `only`, or else for all that wait.

    Pages follow by key and not by offset, as deciding takes items out of the earlier ones.
    """
    sections = []
    for name, source in _sources(connection, namespace).items():
        total, keys = _count(connection, namespace, source), list[int]()
        if total and (name == only if only else source.waits):
            page = select(source.key).where(source.key.table.c.namespace == namespace, source.condition)
            page = page.where(source.key < before) if before else page
            keys += connection.scalars(page.order_by(source.key.desc()).limit(limit + 1))
        items = source.load(connection, namespace, keys[:limit]) if keys else []
        sections.append(Section(name, items, total, keys[limit - 1] if len(keys) > limit else None))
    return sections


def count_waiting(connection: Connection, namespace: str) -> dict[str, int]:
    """Count what waits for an operator, under the keys `inbox` and `dead`, and each section as `inbox-NAME`."""
    sources = _sources(connection, namespace)
    sections = {f"inbox-{name}": _count(connection, namespace, it) for name, it in sources.items()}
    inbox = sum(sections[f"inbox-{name}"] for name, it in sources.items() if it.waits)
    dead = connection.execute(select(func.count()).where(dead_letters.c.namespace == namespace)).scalar_one()
    return {"inbox": inbox, "dead": dead, **sections}
