"""Store what agents measure and spend, the routines that fired, and the operator's replies."""

from workers.activity import recording
from workers.activity.routines import reflect_after_routines
from workers.deeds import Deed
from workers.delivery.kinds import RECORD_ACTIVITY
from workers.delivery.runner import Batch, Effects, handles
from workers.store.transactions import Change


@handles(RECORD_ACTIVITY)
def record_activity(batch: Batch) -> Effects:
    """Store a batch of measurements, costs, fires and replies, and queue the reflections that they set off."""
    stored = batch.messages()

    def effects(change: Change) -> None:
        change.count(Deed.ACTIVITY_RECORDED, len(stored))
        recording.record_measurements_and_replies(change, stored)
        recording.record_activity(change, stored, zone=batch.backend.settings.zone)
        if batch.backend.settings.reflect_days:
            reflect_after_routines(change, stored)

    return effects
