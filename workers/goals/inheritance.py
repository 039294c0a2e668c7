"""What a report leaves out is taken from the filed goal or the aspiration that it is about."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from hotwash.fields import DEFAULT_CATEGORY
from hotwash.goals import FILED_PREFIX
from hotwash.messages import GoalCompleted
from workers.delivery.inbox import Stored
from workers.goals.aspirations import load_aspirations
from workers.goals.records import load_goals
from workers.goals.rows import AspirationRow
from workers.goals.tables import COMPLETED, aspirations, goals

_GOALS_IN_A_SUMMARY = 40
_FROM_A_GOAL = ("aspiration_id", "category", "project")


def with_inherited(
    connection: Connection, namespace: str, reports: Sequence[Stored[GoalCompleted]]
) -> list[Stored[GoalCompleted]]:
    """Give each report the aspiration, category and project of its filed goal, or the words of its aspiration."""
    known: dict[tuple[str, str], dict[str, Any]] = {}
    if filed := [it.message.goal_id for it in reports if it.message.goal_id.startswith(f"{FILED_PREFIX}-")]:
        for goal in load_goals(connection, namespace, goals.c.name.in_(filed)):
            known["goal.completed", goal.name] = {key: getattr(goal, key) for key in _FROM_A_GOAL}
    if finished := [it.message.goal_id for it in reports if it.type == "aspiration.completed"]:
        for row in load_aspirations(connection, namespace, aspirations.c.name.in_(finished)):
            about = {"title": row.title, "description": _story(connection, row)}
            known["aspiration.completed", row.name] = {"category": row.category, "project": row.project, **about}
    return [_filled_in(it, known.get((it.type, it.message.goal_id), {})) for it in reports]


def _story(connection: Connection, row: AspirationRow) -> str | None:
    """Tell what an aspiration was for and how its goals went, for the language model to look back on."""
    done = load_goals(connection, row.namespace, goals.c.aspiration_id == row.name, goals.c.status == COMPLETED)
    lines = [f"Done{f' at attempt {it.attempts + 1}' if it.attempts else ''}: {it.title}" for it in done]
    return "\n".join([row.description, *lines[-_GOALS_IN_A_SUMMARY:]]).strip() or None


def _filled_in(report: Stored[GoalCompleted], known: dict[str, Any]) -> Stored[GoalCompleted]:
    goal = report.message
    left_out = {"category": DEFAULT_CATEGORY, "title": goal.goal_id}
    inherited = {key: value for key, value in known.items() if value and getattr(goal, key) == left_out.get(key)}
    return replace(report, message=goal.model_copy(update=inherited)) if inherited else report
