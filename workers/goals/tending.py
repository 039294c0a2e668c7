"""Keep the queue moving: open deferred goals, complete aspirations, and expire what nobody takes."""

from collections import Counter, defaultdict
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, and_, func, select

from hotwash.envelope import seal
from hotwash.messages import DEFAULT_NAME
from workers.deeds import Deed
from workers.delivery.due_work import Signs, has_rows
from workers.delivery.inbox import store_messages
from workers.delivery.notices import notify
from workers.goals import aspirations
from workers.goals.aspirations import IS_AWAITED, IS_ITS_GOAL, IS_PLAN
from workers.goals.dependencies import unfinished_blockers
from workers.goals.filing import admitted_today, announce
from workers.goals.records import UNCLAIMED, amend, load_goals
from workers.goals.rows import GoalRow
from workers.goals.rules import MAX_DEPTH, MAX_PER_COMPLETION, PRIORITY_SCORES, is_claimed
from workers.goals.tables import COMPLETED, DEFERRED, DROPPED, EXPIRED, OPEN, goals
from workers.goals.tables import aspirations as aspiration_table
from workers.store.transactions import Change
from workers.wording import counted

_NAMED_IN_A_NOTICE = 20
# One with no title was only named by an agent's own goals. One with no agent is from before those were counted.
_HAS_ALL_ITS_GOALS_HERE = (
    (aspiration_table.c.gist != "") & aspiration_table.c.agent.is_not(None) & (aspiration_table.c.own_goals_done == 0)
)


def _has_a_goal(*conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    return select(goals.c.id).where(IS_ITS_GOAL, *conditions).exists()


_IS_ADMISSIBLE = goals.c.status == DEFERRED, goals.c.depth <= MAX_DEPTH
_IS_FINISHED = (
    aspiration_table.c.status == OPEN,
    _has_a_goal(goals.c.status == COMPLETED, ~IS_PLAN),
    ~_has_a_goal(IS_AWAITED),
    _HAS_ALL_ITS_GOALS_HERE | _has_a_goal(goals.c.is_step, ~IS_PLAN),
)
_IS_ABANDONED = (
    aspiration_table.c.status == OPEN,
    _HAS_ALL_ITS_GOALS_HERE,
    _has_a_goal(),
    ~_has_a_goal(goals.c.status.not_in((EXPIRED, DROPPED)) | (goals.c.is_step & (goals.c.status == EXPIRED))),
)


def _is_open_since(cutoff: datetime) -> ColumnElement[bool]:
    times = goals.c["filed_at", "touched_at", "not_before", "claim_expires_at"]
    return and_(goals.c.status == OPEN, *(func.coalesce(it < cutoff, True) for it in times))


def signs_of_untended(*, expire_before: datetime) -> Signs:
    """Yield the signs that a namespace has a goal to open or to expire, or an aspiration to close."""
    yield has_rows(goals, *_IS_ADMISSIBLE)
    yield has_rows(goals, _is_open_since(expire_before))
    yield has_rows(aspiration_table, *_IS_FINISHED)
    yield has_rows(aspiration_table, *_IS_ABANDONED)


def advance(change: Change, *, per_day: int) -> None:
    """Open the deferred goals that the caps now allow, and complete the aspirations whose last goal is done."""
    _admit_deferred(change, room=per_day - admitted_today(change))
    _complete_finished(change)


def _admit_deferred(change: Change, *, room: int) -> None:
    connection, namespace = change.connection, change.namespace
    if room <= 0 or not (deferred := load_goals(connection, namespace, *_IS_ADMISSIBLE)):
        return
    opened = load_goals(connection, namespace, goals.c.status == OPEN, ~goals.c.is_step)
    blockers = unfinished_blockers(connection, namespace, [*opened, *deferred])

    def takes_a_place(goal: GoalRow) -> bool:
        """One that cannot be worked on yet must not keep out the goal that it waits for."""
        return not blockers & set(goal.blocked_by) and (goal.not_before or change.now) <= change.now

    taken = Counter(it.message_id for it in opened if takes_a_place(it))
    for goal in sorted(deferred, key=lambda it: -PRIORITY_SCORES[it.priority]):
        if room and (goal.message_id is None or taken[goal.message_id] < MAX_PER_COMPLETION):
            amend(change, goal.name, status=OPEN, status_reason=None, admitted_at=change.now)
            announce(change, goal.name, title=goal.title, agent=goal.handoff_to or goal.handoff_from)
            taken[goal.message_id] += takes_a_place(goal)
            change.count(Deed.GOAL_OPENED)
            room -= 1


def _complete_finished(change: Change) -> None:
    """Publish `aspiration.completed` for each finished aspiration, which gives it its spark.

    An agent that works through goals of its own under an aspiration has a plan that we cannot see the end of.
    """
    for row in aspirations.load_aspirations(change.connection, change.namespace, *_IS_FINISHED):
        change.count(Deed.ASPIRATION_CLOSED)
        aspirations.complete(change, row.name)
        agent = row.agent or DEFAULT_NAME
        # It holds none of the aspiration's words, which `forget` would miss here. Its spark reads them from the row.
        about = {"aspiration_id": row.name, "agent": agent, "id": f"last-goal-done-{change.revision}"}
        store_messages(
            change.connection, [seal({"type": "aspiration.completed", "namespace": change.namespace, **about})]
        )
        text = (
            f"{row.name} is complete: {row.title.rstrip('.')}. To look back on it, publish `aspiration.completed` with "
            "findings: what it taught (`lessons`), a new direction (`aspirations`), what you now know of your own "
            "abilities (`competence`), and how to choose the next initiative (`improvements`). "
            "Through MCP, that is `aspirations` with the action `review`."
        )
        notify(change, "aspiration.completed", agent=agent, subject_id=row.name, text=text)


def expire_untaken(change: Change, *, after: timedelta) -> None:
    """Expire the goals that have been ready for so long with nobody taking them, and those that wait for them."""
    expiring = _untaken_since(change, change.now - after)
    if not expiring:
        return
    followers = defaultdict(list)
    for goal in load_goals(change.connection, change.namespace, goals.c.status == OPEN):
        for blocker in goal.blocked_by if not is_claimed(goal, now=change.now) else ():
            followers[blocker].append(goal)
    by_agent, seen, span = defaultdict(list), set(), counted(after.days, "day")
    for goal in expiring:  # The list grows as it is read.
        if goal.name not in seen:
            seen.add(goal.name)
            amend(change, goal.name, status=EXPIRED, status_reason=f"Nobody took it in {span}.", **UNCLAIMED)
            change.count(Deed.GOAL_EXPIRED)
            by_agent[goal.handoff_from].append(goal.name)
            expiring += followers[goal.name]
    for agent, names in by_agent.items():
        more = f" and {len(names) - _NAMED_IN_A_NOTICE:,} more" if len(names) > _NAMED_IN_A_NOTICE else ""
        text = (
            f"{counted(len(names), 'goal')} expired, as nobody took {'them' if names[1:] else 'it'} in {span}: "
            f"{', '.join(names[:_NAMED_IN_A_NOTICE])}{more}. `hotwash goals reopen ID` brings one back."
        )
        notify(change, "goal.expired", agent=agent, subject_id=names[0], text=text)


def _untaken_since(change: Change, cutoff: datetime) -> list[GoalRow]:
    """Return the goals that have been ready since `cutoff`. A plan's steps last while any of them is worked on."""
    connection, namespace = change.connection, change.namespace
    if not (old := load_goals(connection, namespace, _is_open_since(cutoff))):
        return []
    lately = select(*goals.c["name", "aspiration_id"]).where(
        goals.c.namespace == namespace, goals.c.touched_at >= cutoff
    )
    touched = connection.execute(lately).all()
    worked_on = {it.aspiration_id for it in touched} - {None}
    held_back = unfinished_blockers(connection, namespace, old) | {it.name for it in touched}
    return [
        it for it in old if not (it.is_step and it.aspiration_id in worked_on) and not held_back & set(it.blocked_by)
    ]


def drop_abandoned(change: Change) -> None:
    """Drop each aspiration whose goals have all expired or been dropped with nothing done, unless it has a plan."""
    for row in aspirations.load_aspirations(change.connection, change.namespace, *_IS_ABANDONED):
        change.count(Deed.ASPIRATION_CLOSED)
        aspirations.set_status(change, row.name, DROPPED)
