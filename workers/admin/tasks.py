"""Retention, and what forgetting leaves for later."""

from contextlib import suppress

from redis import RedisError, ResponseError

from workers.admin import retention
from workers.admin.forget import streams
from workers.delivery.job_args import PruneArgs
from workers.delivery.jobs import NewJob, enqueue
from workers.delivery.kinds import PRUNE_JOBS, PURGE_NOTICES
from workers.delivery.runner import Batch, Deferred, Effects, handles
from workers.store.transactions import Change


@handles(PRUNE_JOBS)
def prune(batch: Batch) -> Effects:
    settings, [job] = batch.backend.settings, batch.jobs

    def effects(change: Change) -> None:
        has_more_rows = retention.delete_old_rows(change, settings)
        last = retention.drop_old_traces(change, settings, after=batch.args(PRUNE_JOBS).message)
        if has_more_rows or last:
            enqueue(
                change.connection, PRUNE_JOBS, [NewJob(change.namespace, None, job.label, PruneArgs(message=last or 0))]
            )

    return effects


@handles(PURGE_NOTICES)
def purge_notices(batch: Batch) -> Effects:
    try:
        streams.purge_notices(batch.backend, batch.namespace)
        with suppress(ResponseError):  # A hosted Redis may not allow it, or one may be under way.
            batch.backend.redis.bgrewriteaof()  # Until then, the append-only file holds every deleted entry.
    except RedisError:
        raise Deferred("Redis, to purge notices", seconds=5) from None
    batch.backend.store.drop_old_pages()
    return lambda _: None
