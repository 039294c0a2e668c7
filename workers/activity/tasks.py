"""Store what agents measure and spend, the routines that fired, and the operator's replies."""

from sqlalchemy import Table, insert

from hotwash.messages import MeasurementRecorded, Message, OperatorReplied, RoutineFired
from workers.activity import recording
from workers.activity.routines import list_routines
from workers.activity.tables import measurements, replies
from workers.delivery.inbox import Stored
from workers.delivery.jobs import NewJob, enqueue
from workers.delivery.kinds import RECORD_ACTIVITY, REFLECT
from workers.delivery.runner import Batch, Effects, handles
from workers.store.transactions import Change

# The routine's own completions may be a moment behind it.
_QUICK_RUN_DELAY_SECONDS = 2
_OWN_TABLES: dict[type[Message], Table] = {MeasurementRecorded: measurements, OperatorReplied: replies}


@handles(RECORD_ACTIVITY)
def record_activity(batch: Batch) -> Effects:
    stored = batch.messages()

    def effects(change: Change) -> None:
        for model, table in _OWN_TABLES.items():
            rows = [
                {**it.message.model_dump(include=set(table.c.keys())), "message_id": it.id, "at": it.at}
                for it in stored
                if isinstance(it.message, model)
            ]
            if rows:
                change.connection.execute(insert(table), rows)
        recording.record_activity(change, stored, zone=batch.backend.settings.zone)
        if batch.backend.settings.reflect_days:
            _reflect_after_routines(change, stored)

    return effects


def _reflect_after_routines(change: Change, stored: list[Stored[Message]]) -> None:
    fired = {(it.message.agent, it.message.routine_id) for it in stored if isinstance(it.message, RoutineFired)}
    for agent in sorted({agent for agent, _ in fired}):
        configured = list_routines(change.connection, change.namespace, agent)
        if any(it.reflect_after and (agent, it.id) in fired for it in configured):
            job = NewJob(change.namespace, None, agent, {"agent": agent})
            enqueue(change.connection, REFLECT, [job], delay=_QUICK_RUN_DELAY_SECONDS)
