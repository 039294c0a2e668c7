"""What an operator can decide about a filed goal."""

from typing import Literal

from sqlalchemy import select

from hotwash.errors import NotFound, Refused
from workers.delivery.inbox import load_messages
from workers.delivery.trail import Decision, record_decisions
from workers.goals import aspirations
from workers.goals.filing import FROM_OUTSIDE, announce
from workers.goals.inheritance import with_inherited
from workers.goals.outcomes import return_after
from workers.goals.records import UNCLAIMED, amend, drop_goals, filed_goal
from workers.goals.rows import GoalRow
from workers.goals.tables import DEFERRED, DROPPED, EXPIRED, FAILED, OPEN, QUARANTINED, UNFINISHED, goals
from workers.goals.tending import advance
from workers.judgement.judge import Judge
from workers.judgement.meaning import Meaning
from workers.settings import Settings
from workers.spark.completions import as_completions
from workers.spark.handlers.base import Spark
from workers.spark.handlers.quarantine import held_finding
from workers.spark.handlers.routing import HANDLERS
from workers.store.transactions import Change

GoalAction = Literal["approve", "reopen", "drop"]
_APPLIES_TO = {"approve": (DEFERRED, QUARANTINED), "reopen": (FAILED, EXPIRED, DROPPED), "drop": UNFINISHED}
_LEAVES_IT = {"approve": OPEN, "reopen": OPEN, "drop": DROPPED}


def decide_on_goal(change: Change, settings: Settings, name: str, action: GoalAction) -> None:
    """Open a goal that waits, bring back one that was closed unfinished, or drop one. Repeating it changes nothing."""
    goal = filed_goal(change, name)
    if goal is None:
        raise NotFound(f"There is no goal '{name}' in namespace '{change.namespace}'. See `hotwash goals list --all`.")
    if goal.status == _LEAVES_IT[action]:
        return
    if goal.status not in _APPLIES_TO[action]:
        raise Refused(f"{name} is {goal.status}, and `{action}` is for one that is {' or '.join(_APPLIES_TO[action])}.")
    this = select(goals).filter_by(namespace=change.namespace, name=name)
    stored = change.connection.execute(this).one()
    if action == "drop":
        drop_goals(change, goals.c.name == name, reason="An operator dropped it.")
        return_after(change, name)
    elif stored.held_finding is None:
        _open(change, goal)
    elif action == "reopen":  # It was dropped unapproved.
        amend(change, name, status=QUARANTINED, status_reason=FROM_OUTSIDE)
    else:
        _release(change, settings, goal, Meaning.from_row(stored))
    advance(change, per_day=settings.goals_per_day)


def _open(change: Change, goal: GoalRow) -> None:
    if goal.aspiration_id and (goal.is_step or goal.status == EXPIRED):
        aspirations.set_status(change, goal.aspiration_id, OPEN)
    restarted = {"not_before": None} if goal.attempts else {}
    amend(change, goal.name, status=OPEN, status_reason=None, attempts=0, **restarted, **UNCLAIMED)
    announce(change, goal.name, title=goal.title, agent=goal.handoff_to or goal.handoff_from)


def _release(change: Change, settings: Settings, goal: GoalRow, meaning: Meaning) -> None:
    """Pass a quarantined goal's finding to its handler, whose gates may still refuse it."""
    question_id, found = held_finding(change, goal.name)
    source = as_completions(load_messages(change.connection, filter(None, [goal.message_id])))
    [completion] = with_inherited(change.connection, change.namespace, source)
    spark = Spark(change, settings, completion, Judge(goal.judged_by), meaning, False, approved_as=goal.name)
    gate = HANDLERS[question_id](spark, found)
    record_decisions(change.connection, [Decision(completion.id, question_id, *gate)])
    still_held = goals.c.name == goal.name, goals.c.status == QUARANTINED
    drop_goals(change, *still_held, reason="It was approved, but failed a later check. `hotwash explain` says why.")
