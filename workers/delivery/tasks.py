"""Delivery's own upkeep."""

from workers.delivery.jobs import prune_upkeep_jobs
from workers.delivery.kinds import PRUNE_JOBS
from workers.delivery.runner import Batch, Effects, handles


@handles(PRUNE_JOBS)
def prune_jobs(batch: Batch) -> Effects:
    return lambda change: prune_upkeep_jobs(change.connection, batch.namespace)
