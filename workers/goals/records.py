"""Find filed goals, and change or drop them."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, Connection, select, update

from workers.deeds import Deed
from workers.delivery.jobs import enqueue_once
from workers.delivery.kinds import TEND_GOALS
from workers.goals.rows import GoalRow
from workers.goals.tables import COMPLETED, DROPPED, QUEUED, UNFINISHED, goals
from workers.judgement.sentences import shorten
from workers.store.rows import all_of, select_for
from workers.store.transactions import Change

MAX_TITLE_LENGTH = 200
UNCLAIMED = {"claimed_by": None, "claim_expires_at": None}


def as_title(text: str) -> str:
    """Put a text on one line, and cut it to the length of a title."""
    return shorten(" ".join(text.split()), MAX_TITLE_LENGTH)


def is_offered_in(project: str | None) -> ColumnElement[bool]:
    """Return the condition that a goal is this project's, or has no project."""
    return goals.c.project.is_(None) | (goals.c.project == project)


def load_goals(connection: Connection, namespace: str, *conditions: ColumnElement[bool]) -> list[GoalRow]:
    """Return a namespace's goals that meet the conditions, in the order of their filing."""
    statement = select_for(GoalRow, goals).where(goals.c.namespace == namespace, *conditions)
    # For the plain order, SQLite would walk all of a namespace's goals.
    return all_of(GoalRow, connection.execute(statement.order_by(goals.c.id + 0)))


def filed_goal(change: Change, name: str) -> GoalRow | None:
    """Return the filed goal with this name, whatever its status, or None."""
    return next(iter(load_goals(change.connection, change.namespace, goals.c.name == name)), None)


def amend(change: Change, name: str, **values: object) -> None:
    """Change a goal. Its time to expiry starts anew."""
    this = update(goals).filter_by(namespace=change.namespace, name=name)
    change.connection.execute(this.values(**values, touched_at=change.now))


def drop_goals(change: Change, *conditions: ColumnElement[bool], reason: str | None = None) -> list[GoalRow]:
    """Drop the unfinished goals that meet the conditions, and return them as they were."""
    needless = (goals.c.status.in_(UNFINISHED), *conditions)
    if dropped := load_goals(change.connection, change.namespace, *needless):
        closed = {"status": DROPPED, "status_reason": reason, "touched_at": change.now, **UNCLAIMED}
        change.connection.execute(update(goals).where(goals.c.namespace == change.namespace, *needless).values(closed))
        enqueue_once(change.connection, TEND_GOALS, namespace=change.namespace)  # An aspiration may now be complete.
    change.count(Deed.GOAL_DROPPED, len(dropped))
    return dropped


def drop_goal(change: Change, name: str) -> None:
    """Mark a goal as dropped, unless it is finished."""
    drop_goals(change, goals.c.name == name)


def drop_checking_goals(change: Change, hypothesis_ids: Iterable[str]) -> set[str]:
    """Drop the goals that were to check these hypotheses, which are now closed.

    Returns the ids of the hypotheses that had one.
    """
    needless = goals.c.status.in_(QUEUED), goals.c.hypothesis_id.in_(list(hypothesis_ids))
    return {str(it.hypothesis_id) for it in drop_goals(change, *needless, reason="Its prediction is closed.")}


def is_open(change: Change, name: str) -> bool:
    """Whether the filed goal with this name is still in the queue."""
    status = change.connection.scalar(select(goals.c.status).filter_by(namespace=change.namespace, name=name))
    return status in QUEUED


def covering_goal(change: Change, title: str) -> str | None:
    """Return the name of a queued or completed goal with this title, if there is one."""
    same = select(goals.c.name).filter_by(namespace=change.namespace, title=as_title(title))
    name: str | None = change.connection.scalar(same.where(goals.c.status.in_((*QUEUED, COMPLETED))).limit(1))
    return name


def has_completed(change: Change, origin_signal: str) -> bool:
    """Whether a goal that was filed for this signal has been completed."""
    done = select(goals.c.id).filter_by(namespace=change.namespace, status=COMPLETED, origin_signal=origin_signal)
    return change.connection.scalar(done.limit(1)) is not None
