"""The queue's own task."""

from datetime import timedelta

from workers.delivery.kinds import TEND_GOALS
from workers.delivery.runner import Batch, Effects, handles
from workers.goals import tending
from workers.store.transactions import Change


@handles(TEND_GOALS)
def tend_goals(batch: Batch) -> Effects:
    """Expire the goals that nobody takes, open deferred ones, and close the aspirations that have none left."""
    settings = batch.backend.settings

    def effects(change: Change) -> None:
        tending.expire_untaken(change, after=timedelta(days=settings.goal_expiry_days))
        tending.advance(change, per_day=settings.goals_per_day)
        tending.drop_abandoned(change)

    return effects
