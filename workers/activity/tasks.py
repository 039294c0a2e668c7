"""Store what agents measure."""

from sqlalchemy import insert

from workers.activity.tables import measurements
from workers.delivery.kinds import RECORD_ACTIVITY
from workers.delivery.runner import Batch, Effects, handles
from workers.store.transactions import Change


@handles(RECORD_ACTIVITY)
def record_activity(batch: Batch) -> Effects:
    rows = [
        {"message_id": it.id, "at": it.at, **it.message.model_dump(include=set(measurements.c.keys()) - {"at"})}
        for it in batch.messages()
    ]

    def effects(change: Change) -> None:
        change.connection.execute(insert(measurements), rows)

    return effects
