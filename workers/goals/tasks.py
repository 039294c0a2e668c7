"""The queue's own task."""

from datetime import datetime, timedelta

from workers.delivery.due_work import Signs, signs_of_work
from workers.delivery.kinds import TEND_GOALS
from workers.delivery.runner import Batch, Effects, handles
from workers.goals import tending
from workers.settings import Settings
from workers.store.transactions import Change


@signs_of_work(TEND_GOALS)
def _has_something_to_tend(settings: Settings, now: datetime) -> Signs:
    return tending.signs_of_untended(expire_before=now - timedelta(days=settings.goal_expiry_days))


@handles(TEND_GOALS)
def tend_goals(batch: Batch) -> Effects:
    """Expire the goals that nobody takes, open deferred ones, and close the aspirations that have none left."""
    settings = batch.backend.settings

    def effects(change: Change) -> None:
        tending.expire_untaken(change, after=timedelta(days=settings.goal_expiry_days))
        tending.advance(change, per_day=settings.goals_per_day)
        tending.drop_abandoned(change)

    return effects
