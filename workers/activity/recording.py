"""Keep one short row for each thing that an agent did, so that sessions and costs can be added up."""

import re
from collections.abc import Sequence
from datetime import date, tzinfo
from typing import NamedTuple

from sqlalchemy import func, insert, literal, select

from hotwash.fields import DEFAULT_CATEGORY
from hotwash.goals import FILED_PREFIX
from hotwash.messages import (
    CostRecorded,
    GoalCompleted,
    MeasurementRecorded,
    Message,
    OperatorReplied,
    RoutineFired,
    SessionClosed,
)
from workers.activity.tables import active_agents, activity, measurements, replies
from workers.delivery.inbox import Stored
from workers.store.sql import upsert
from workers.store.transactions import Change

GOAL, CLOSE, COST, FIRE, MEASUREMENT = (
    "goal.completed",
    "session.closed",
    "cost.recorded",
    "routine.fired",
    "measurement.recorded",
)
DAY_PREFIX = "day:"
_MAX_REQUEST_LENGTH = 200
_SCHEDULED = re.compile(r"(?i)routine|cron|schedul|heartbeat|timer")


class _Particulars(NamedTuple):
    """The columns of an activity row that depend on the type of its message."""

    name: str | None = None
    amount: float | None = None
    channel: str | None = None
    failed: bool = False
    is_uncertain: bool = False
    request: str | None = None
    tags: list[str] | None = None


def day_session(day: date) -> str:
    """Return the name of the session that holds a day's messages which named none."""
    return f"{DAY_PREFIX}{day}"


def _is_request(goal: GoalCompleted) -> bool:
    """Whether someone asked for this goal: it is deep work that neither a schedule nor Hotwash started."""
    is_ours = goal.goal_id.startswith(f"{FILED_PREFIX}-")
    return not (is_ours or goal.recurring or goal.outcome_class != "deep" or _SCHEDULED.match(goal.source or ""))


def _particulars(message: Message) -> _Particulars | None:
    match message:
        case GoalCompleted():
            return _Particulars(
                name=message.skill,
                amount=message.cost_usd,
                is_uncertain=message.status == "uncertain",
                failed=message.status == "failed",
                request=message.title[:_MAX_REQUEST_LENGTH] if _is_request(message) else None,
                tags=[*message.tags, *({message.category} - {DEFAULT_CATEGORY})] or None,
            )
        case SessionClosed():
            return _Particulars(amount=message.cost_usd, tags=message.tags or None)
        case CostRecorded():
            return _Particulars(name=message.source, amount=message.cost_usd)
        case RoutineFired():
            return _Particulars(name=message.routine_id, channel=message.channel)
        case MeasurementRecorded():
            return _Particulars(name=message.metric, amount=message.value)
    return None


def record_activity(change: Change, stored: Sequence[Stored[Message]], *, zone: tzinfo) -> None:
    """Add a row for each message that reports activity, and note each agent's latest row."""
    rows = [
        {
            **particulars._asdict(),
            "message_id": it.id,
            "namespace": change.namespace,
            "agent": it.message.agent,
            "session": it.message.session_id or day_session(it.at.astimezone(zone).date()),
            "type": it.type,
            "at": it.at,
        }
        for it in stored
        if (particulars := _particulars(it.message)) is not None
    ]
    if not rows:
        return
    change.connection.execute(insert(activity), rows)
    just_added = activity.c.message_id.in_([row["message_id"] for row in rows])
    latest = select(literal(change.namespace), activity.c.agent, func.max(activity.c.id)).where(just_added)
    statement = upsert(change.connection, active_agents).from_select(
        list(active_agents.c), latest.group_by(activity.c.agent)
    )
    change.connection.execute(
        statement.on_conflict_do_update(
            index_elements=["namespace", "agent"], set_={"latest_id": statement.excluded.latest_id}
        )
    )


def record_measurements_and_replies(change: Change, stored: Sequence[Stored[Message]]) -> None:
    """Store the measurements and the operator's replies among these messages.

    These have tables of their own, as they are read across agents.
    """
    for model, table in ((MeasurementRecorded, measurements), (OperatorReplied, replies)):
        rows = [
            {**it.message.model_dump(include=set(table.c.keys())), "message_id": it.id, "at": it.at}
            for it in stored
            if isinstance(it.message, model)
        ]
        if rows:
            change.connection.execute(insert(table), rows)
