"""What a report does to the filed goal that it names: close it, or put it back in the queue."""

from datetime import timedelta

from hotwash.messages import GoalCompleted
from workers.delivery.notices import notify
from workers.goals.dependencies import unfinished_blockers, waiting_for
from workers.goals.records import UNCLAIMED, amend, load_goals
from workers.goals.rows import GoalRow
from workers.goals.rules import RETRY_DELAYS, is_claimed, may_return, needs_verdict, retry_delay
from workers.goals.tables import COMPLETED, DROPPED, FAILED, OPEN, QUARANTINED, goals
from workers.store.transactions import Change
from workers.wording import counted

CLOSED, RETURNED, UNCHANGED = "closed", "returned", "left"
_UNCLEAR_DELAY = timedelta(days=1)


def take_report(change: Change, goal: GoalRow, report: GoalCompleted, *, is_outage: bool) -> tuple[str, str]:
    """Apply a report to its goal, and return what became of the goal, and why.

    A goal that failed or was dropped can still be completed later.
    """
    if goal.status in (COMPLETED, QUARANTINED):
        return UNCHANGED, f"It is {goal.status}."
    if _finishes(goal, report):
        amend(change, goal.name, status=COMPLETED, status_reason=None, claim_expires_at=None)
        return_after(change, goal.name)
        return CLOSED, "It completed."
    if goal.status in (FAILED, DROPPED):
        return UNCHANGED, f"It is already {goal.status}."
    if is_claimed(goal, now=change.now) and goal.claimed_by != report.agent:
        return UNCHANGED, f"{goal.claimed_by} has claimed it, and may yet finish it."
    if needs_verdict(goal):
        return _ask_again(change, goal, report)
    if report.status != FAILED:
        return UNCHANGED, "An uncertain outcome leaves it open."
    if is_outage and (delay := retry_delay(attempts=goal.attempts + 1)) is not None:
        return _put_back(change, goal, "It failed through an outage", delay)
    reason = f"It failed {goal.attempts + 1} times." if goal.attempts else "It failed."
    amend(change, goal.name, status=FAILED, status_reason=reason, attempts=goal.attempts + 1, claim_expires_at=None)
    return CLOSED, reason


def _finishes(goal: GoalRow, report: GoalCompleted) -> bool:
    if not needs_verdict(goal):
        return report.status == COMPLETED
    # Outside content may settle a prediction, as that is where the answer often is, but not a lesson.
    return report.verdict in ("YES", "NO") and (goal.hypothesis_id is not None or report.origin == "own-work")


def _ask_again(change: Change, goal: GoalRow, report: GoalCompleted) -> tuple[str, str]:
    if report.verdict == "UNCLEAR":
        return _put_back(change, goal, "Its verdict was UNCLEAR", _UNCLEAR_DELAY)
    if not goal.attempts:
        text = f"{goal.name} is still open. Report it again with `verdict` set to YES or NO."
        notify(change, "goal.needs_verdict", agent=report.agent, subject_id=goal.name, text=text)
    why = "A verdict from external content does not count" if report.verdict else "Its report had no verdict"
    return _put_back(change, goal, why, RETRY_DELAYS[min(goal.attempts, len(RETRY_DELAYS) - 1)])


def _put_back(change: Change, goal: GoalRow, why: str, delay: timedelta) -> tuple[str, str]:
    due = max(change.now + delay, goal.not_before or change.now)
    when = f"from {due:%Y-%m-%d %H:%M} UTC" if due > change.now else "now"
    reason = f"{why}, so it can be claimed again {when}."
    retry = {"attempts": goal.attempts + 1, "not_before": due if due > change.now else None}
    amend(change, goal.name, status=OPEN, status_reason=reason, **retry, **UNCLAIMED)
    return RETURNED, reason


def return_after(change: Change, done: str) -> None:
    """Open again each failed goal that waited for this one, such as its stepping stone, and for no other."""
    failed = waiting_for(change, done, statuses=[FAILED])
    unfinished = unfinished_blockers(change.connection, change.namespace, failed)
    for goal in (it for it in failed if may_return(it) and not unfinished & set(it.blocked_by)):
        reason = f"It failed before, and is tried again now that {done} is finished."
        amend(change, goal.name, status=OPEN, status_reason=reason, **UNCLAIMED)


def announce_failure(change: Change, goal: GoalRow) -> None:
    """Say what a failed goal holds up, and how it can come back. Nothing is said of one that holds up nothing."""
    held_up = [it.name for it in waiting_for(change, goal.name)]
    if not (held_up or goal.is_step):
        return
    stones = sorted(unfinished_blockers(change.connection, change.namespace, [goal])) if may_return(goal) else []
    blocked = f" It keeps {counted(len(held_up), 'goal')} blocked: {', '.join(held_up[:20])}." if held_up else ""
    cure = (
        f"It returns once {' and '.join(stones)} is done."
        if stones
        else f"`hotwash goals reopen {goal.name}` tries it again, and `hotwash goals drop {goal.name}` gives it up."
    )
    text = f"{goal.name} failed: {goal.title.rstrip('.')}.{blocked} {cure}"
    notify(change, "goal.failed", agent=goal.claimed_by or goal.handoff_from, subject_id=goal.name, text=text)


def announce_empty_plan(change: Change, plan: GoalRow) -> None:
    """Say so where a goal to plan an aspiration is done and left it no other goal, as it would then never complete."""
    its = goals.c.aspiration_id == plan.aspiration_id, goals.c.name != plan.name, goals.c.hypothesis_id.is_(None)
    if not load_goals(change.connection, change.namespace, *its):
        text = (
            f"{plan.name} is done, but {plan.aspiration_id} has no steps. Report {plan.name} again with them under "
            "`findings.discoveries`, add them as goals of that aspiration, or drop it."
        )
        agent = plan.claimed_by or plan.handoff_from
        notify(change, "aspiration.unplanned", agent=agent, subject_id=str(plan.aspiration_id), text=text)
