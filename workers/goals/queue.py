"""List, claim and release filed goals. A goal has one claimant, until the claim is released or runs out."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, case, func, select

from hotwash.errors import NotFound, Refused
from hotwash.goals import FiledGoal
from workers.delivery.kinds import IMMEDIATE_LEARNING, SPARK_CHECK
from workers.delivery.tables import IN_FLIGHT, JobState, jobs, messages
from workers.goals import rules
from workers.goals.dependencies import returning_steps, unfinished_blockers
from workers.goals.filing import EVERY_AGENT, announce
from workers.goals.records import UNCLAIMED, amend, is_offered_in, load_goals
from workers.goals.rows import GoalRow
from workers.goals.tables import DEFERRED, FAILED, OPEN, QUARANTINED, QUEUED, goals
from workers.store.paging import WHOLE, Window
from workers.store.sql import in_pages
from workers.store.transactions import Change

_FIRST_PAGE, _LARGEST_PAGE = 10, 2000


def needs_an_operator(connection: Connection, namespace: str) -> ColumnElement[bool]:
    """Return the condition that a goal waits for approval, or is a step that will not return by itself."""
    returning = [it.name for it in returning_steps(connection, namespace)]
    return (
        (goals.c.status == QUARANTINED)
        | ((goals.c.status == DEFERRED) & (goals.c.depth > rules.MAX_DEPTH))
        | ((goals.c.status == FAILED) & goals.c.is_step & goals.c.name.not_in(returning))
    )


def _is_visible(row: GoalRow | Row[str, str, Any], agent: str | None) -> bool:
    return agent is None or (row.status != QUARANTINED and bool({EVERY_AGENT, agent} & set(row.participants)))


def _as_goals(
    connection: Connection, namespace: str, rows: Sequence[GoalRow], *, agent: str | None, now: datetime
) -> list[FiledGoal]:
    """Report goals as an agent sees them. `blocked_by` has only those that they still wait for."""
    blockers = unfinished_blockers(connection, namespace, rows)

    def as_goal(row: GoalRow) -> FiledGoal:
        fields = row._asdict() | {
            "id": row.name,
            "score": rules.score(row, for_agent=agent),
            "needs_verdict": rules.needs_verdict(row),
            "handoff_from": row.handed_off_by or row.handoff_from,
            "blocked_by": [name for name in row.blocked_by if name in blockers],
        }
        if row.status == OPEN:
            fields |= {"status": "claimed"} if rules.is_claimed(row, now=now) else UNCLAIMED
        return FiledGoal.model_validate(fields)

    return [as_goal(it) for it in rows]


def _ready(
    connection: Connection, namespace: str, rows: Sequence[GoalRow], *, agent: str | None, now: datetime
) -> list[GoalRow]:
    """Return those of these goals that a plain claim may take: open, free, due and not blocked."""
    blockers = unfinished_blockers(connection, namespace, rows)
    return [
        it
        for it in rows
        if it.status == OPEN
        and not rules.is_claimed(it, now=now)
        and (it.not_before or now) <= now
        and not blockers & set(it.blocked_by)
        and not rules.was_just_handed_off(it, by=agent, now=now)
    ]


def _in_project(project: str | None) -> list[ColumnElement[bool]]:
    return [is_offered_in(project)] if project else []


def _most_pressing_first(agent: str | None) -> list[ColumnElement[Any]]:
    """Return the order of `rules.score` in SQL, with the oldest first among equals."""
    bonus = case((goals.c.handoff_to == agent, rules.HANDOFF_BONUS), else_=0) if agent else 0
    return [(case(rules.PRIORITY_SCORES, value=goals.c.priority) + bonus).desc(), goals.c.id]


def _load_in_order(connection: Connection, namespace: str, names: Sequence[str]) -> list[GoalRow]:
    rows = {it.name: it for page in in_pages(names) for it in load_goals(connection, namespace, goals.c.name.in_(page))}
    return [rows[name] for name in names if name in rows]


def ready_goals(
    connection: Connection,
    namespace: str,
    *conditions: ColumnElement[bool],
    agent: str | None,
    project: str | None,
    now: datetime,
) -> Iterator[GoalRow]:
    """Yield the goals that a plain claim may take, the most pressing first. They are loaded as they are asked for."""
    is_free_and_due = (func.coalesce(it <= now, True) for it in goals.c["claim_expires_at", "not_before"])
    likely = select(goals.c.name).filter_by(namespace=namespace, status=OPEN)
    in_order = likely.where(*conditions, *is_free_and_due, *_in_project(project)).order_by(*_most_pressing_first(agent))
    offset, size = 0, _FIRST_PAGE
    while names := connection.scalars(in_order.offset(offset).limit(size)).all():
        visible = [it for it in _load_in_order(connection, namespace, names) if _is_visible(it, agent)]
        yield from _ready(connection, namespace, visible, agent=agent, now=now)
        offset, size = offset + size, min(4 * size, _LARGEST_PAGE)


def _offered(
    connection: Connection, namespace: str, *conditions: ColumnElement[bool], agent: str | None, page: Window
) -> list[GoalRow]:
    """Return a page of the goals that an agent may see, the most pressing first and the deferred last."""
    matching = select(goals.c.name).where(goals.c.namespace == namespace, *conditions)
    in_order = matching.order_by(goals.c.status == DEFERRED, *_most_pressing_first(agent))
    if agent is None:
        return _load_in_order(connection, namespace, connection.scalars(page.of(in_order)).all())
    # The participants are JSON, which the databases search in different ways.
    with connection.execute(in_order.add_columns(goals.c.status, goals.c.participants)) as rows:
        names = page.among(it.name for it in rows if _is_visible(it, agent))
    return _load_in_order(connection, namespace, names)


def list_goals(
    connection: Connection,
    namespace: str,
    *,
    now: datetime,
    agent: str | None = None,
    project: str | None = None,
    aspiration_id: str | None = None,
    statuses: Sequence[str] | None = QUEUED,
    ready: bool = False,
    quarantined_too: bool = True,
    page: Window = WHOLE,
) -> list[FiledGoal]:
    """Return the goals that an agent may see, the most pressing first. With no `statuses`, the closed ones too.

    With no agent, all of them, as the operator sees them. With a project, its own goals and those with none.
    """
    wanted: list[ColumnElement[bool]] = [goals.c.status.in_(statuses)] if statuses else []
    wanted += [goals.c.aspiration_id == aspiration_id] if aspiration_id else []
    wanted += [] if quarantined_too else [goals.c.status != QUARANTINED]
    if ready:
        rows = page.among(ready_goals(connection, namespace, *wanted, agent=agent, project=project, now=now))
    else:
        rows = _offered(connection, namespace, *wanted, *_in_project(project), agent=agent, page=page)
    return _as_goals(connection, namespace, rows, agent=agent, now=now)


def show_goals(
    connection: Connection, namespace: str, names: Sequence[str], *, now: datetime, agent: str | None = None
) -> list[FiledGoal]:
    """Return the goals with these names, in that order, or raise `NotFound` for one that the agent may not see."""
    rows = {it.name: it for it in _load_in_order(connection, namespace, names)}
    for name in names:
        if name not in rows or not _is_visible(rows[name], agent):
            whose = f"Agent '{agent}' has no goal '{name}' in" if agent else f"There is no goal '{name}' in"
            raise NotFound(f"{whose} namespace '{namespace}'. See `hotwash goals list`.")
    return _as_goals(connection, namespace, [rows[it] for it in names], agent=agent, now=now)


def _find(change: Change, name: str, agent: str) -> FiledGoal:
    """Return an open goal that this agent may see and no other has claimed, or raise."""
    [goal] = show_goals(change.connection, change.namespace, [name], now=change.now, agent=agent)
    if goal.status == DEFERRED:
        raise Refused(f"{name} is deferred. {goal.status_reason} `hotwash goals approve {name}` opens it now.")
    if goal.status not in (OPEN, "claimed"):
        raise Refused(f"{name} is already {goal.status}.")
    if goal.claimed_by not in (None, agent):
        raise Refused(f"{name} is claimed by {goal.claimed_by} until {goal.claim_expires_at:%Y-%m-%d %H:%M} UTC.")
    return goal


def has_unread_report(connection: Connection, namespace: str, *conditions: ColumnElement[bool]) -> bool:
    """Whether a stored report that meets the conditions has yet to reach the queue."""
    unread = select(jobs.c.id).join(messages).where(messages.c.namespace == namespace, *conditions)
    is_before_the_queue = jobs.c.task.in_((IMMEDIATE_LEARNING.task, SPARK_CHECK.task))
    unread = unread.where(is_before_the_queue, jobs.c.state.in_((JobState.WAITING, *IN_FLIGHT)))
    return connection.scalar(unread.limit(1)) is not None


def claim(
    change: Change, name: str | None, *, agent: str, lasts: timedelta, project: str | None = None
) -> FiledGoal | None:
    """Claim a goal for an agent and return it, or None where none is ready.

    With no name, it takes the most pressing goal that is ready. Claiming one's own goal renews the claim. With a
    project, another project's goal is never taken.
    """
    connection, namespace = change.connection, change.namespace
    if name is None:
        ready = (it.name for it in ready_goals(connection, namespace, agent=agent, project=project, now=change.now))
        # A claim can run out while the workers are down, and its goal's report is waiting for them.
        name = next(
            (it for it in ready if not has_unread_report(connection, namespace, messages.c.subject == it)), None
        )
        if name is None:
            return None
    elif project and (its := _find(change, name, agent).project) not in (None, project):
        raise Refused(f"{name} belongs to the project '{its}', not to '{project}'. Claim it from there.")
    amend(change, _find(change, name, agent).id, claimed_by=agent, claim_expires_at=change.now + lasts)
    return _find(change, name, agent)


def release(change: Change, name: str, *, agent: str, handoff_to: str | None = None) -> FiledGoal:
    """Give up an agent's claim on a goal, so that another can take it: any other, or by preference `handoff_to`."""
    goal = _find(change, name, agent)
    amend(change, name, **UNCLAIMED)
    if handoff_to:
        newcomer = [] if {EVERY_AGENT, handoff_to} & set(goal.participants) else [handoff_to]
        sent = {"handoff_to": handoff_to, "handed_off_by": agent, "handed_off_at": change.now}
        amend(change, name, **sent, participants=[*goal.participants, *newcomer])
        announce(change, name, title=goal.title, agent=handoff_to)
    return _find(change, name, agent)
