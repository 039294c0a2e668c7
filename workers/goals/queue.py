"""List, claim and release filed goals. A goal has one claimant, until the claim is released or runs out."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, update

from hotwash.errors import NotFound, Refused
from hotwash.goals import FiledGoal
from workers.goals.filing import EVERY_AGENT, filed_goal
from workers.goals.rows import GoalRow
from workers.goals.tables import OPEN, goals
from workers.store.rows import all_of, select_for
from workers.store.transactions import Change

PRIORITY_SCORES = {"HIGH": 0.75, "MEDIUM": 0.50, "LOW": 0.25}
HANDOFF_BONUS = 0.30


def _is_visible(row: GoalRow, agent: str | None) -> bool:
    return agent is None or bool({EVERY_AGENT, agent} & set(row.participants))


def _is_offered_in(goal: FiledGoal, project: str | None) -> bool:
    return project is None or goal.project in (None, project)


def _as_goal(row: GoalRow, *, agent: str | None, now: datetime) -> FiledGoal:
    is_claimed = row.status == OPEN and row.claim_expires_at is not None and row.claim_expires_at > now
    bonus = HANDOFF_BONUS if agent is not None and row.handoff_to == agent else 0
    fields = {**row._asdict(), "id": row.name, "score": round(PRIORITY_SCORES[row.priority] + bonus, 2)}
    if is_claimed:
        fields["status"] = "claimed"
    elif row.status == OPEN:
        fields |= {"claimed_by": None, "claim_expires_at": None}
    return FiledGoal.model_validate(fields)


def list_goals(
    connection: Connection,
    namespace: str,
    *,
    now: datetime,
    agent: str | None = None,
    project: str | None = None,
    closed_too: bool = False,
) -> list[FiledGoal]:
    """Return the goals that an agent may see, the most pressing first.

    With no agent, all of them, as the operator sees them. With a project, its own goals and those with none.
    """
    statement = select_for(GoalRow, goals).where(goals.c.namespace == namespace).order_by(goals.c.id)
    rows = all_of(GoalRow, connection.execute(statement if closed_too else statement.where(goals.c.status == OPEN)))
    still_open = {row.name for row in rows if row.status == OPEN}
    listed = [_as_goal(row, agent=agent, now=now) for row in rows if _is_visible(row, agent)]
    for goal in listed:
        goal.blocked_by = [name for name in goal.blocked_by if name in still_open]
    return sorted((it for it in listed if _is_offered_in(it, project)), key=lambda goal: -goal.score)


def _find(change: Change, name: str, agent: str) -> FiledGoal:
    """Return an open goal that this agent may see and no other has claimed, or raise."""
    row = filed_goal(change, name)
    if row is None or not _is_visible(row, agent):
        raise NotFound(
            f"Agent '{agent}' has no goal '{name}' in namespace '{change.namespace}'. See `hotwash goals list`."
        )
    goal = _as_goal(row, agent=agent, now=change.now)
    if row.status != OPEN:
        raise Refused(f"{name} is already {row.status}.")
    if goal.claimed_by not in (None, agent):
        raise Refused(f"{name} is claimed by {goal.claimed_by} until {goal.claim_expires_at:%Y-%m-%d %H:%M} UTC.")
    return goal


def _set_claim(change: Change, name: str, agent: str, *, until: datetime | None) -> FiledGoal:
    this = (goals.c.namespace == change.namespace) & (goals.c.name == name)
    change.connection.execute(update(goals).where(this).values(claimed_by=until and agent, claim_expires_at=until))
    return _find(change, name, agent)


def claim(
    change: Change, name: str | None, *, agent: str, lasts: timedelta, project: str | None = None
) -> FiledGoal | None:
    """Claim a goal for an agent and return it, or None where none is ready.

    With no name, it takes the most pressing goal that is free, due and not blocked. Claiming one's own goal renews the
    claim. With a project, another project's goal is never taken.
    """
    if name is None:
        listed = list_goals(change.connection, change.namespace, now=change.now, agent=agent, project=project)
        ready = (
            it
            for it in listed
            if it.status == OPEN and not it.blocked_by and (it.not_before or change.now) <= change.now
        )
        goal = next(ready, None)
    else:
        goal = _find(change, name, agent)
        if not _is_offered_in(goal, project):
            raise Refused(f"{name} belongs to the project '{goal.project}', not to '{project}'. Claim it from there.")
    return goal and _set_claim(change, goal.id, agent, until=change.now + lasts)


def release(change: Change, name: str, *, agent: str) -> FiledGoal:
    """Give up an agent's claim on a goal, so that another can take it."""
    return _set_claim(change, _find(change, name, agent).id, agent, until=None)
