"""Retention, and what forgetting leaves for later."""

from contextlib import suppress

from redis import RedisError, ResponseError

from workers.admin.fence import HOLD_SECONDS, Fence, read_fence
from workers.admin.forget import streams
from workers.admin.retention import Pruning
from workers.admin.takeover import finish_abandoned
from workers.deeds import Deed
from workers.delivery.job_args import PruneArgs
from workers.delivery.jobs import NewJob, enqueue
from workers.delivery.kinds import FINISH_LONG_WRITE, PRUNE_JOBS, PURGE_NOTICES
from workers.delivery.runner import Batch, Deferred, Effects, handles
from workers.store.transactions import Change


@handles(PRUNE_JOBS)
def prune(batch: Batch) -> Effects:
    """Apply the namespace's retention. What a job has deleted stays deleted if it runs again."""
    pruning, [job] = Pruning(batch.backend.store, batch.backend.settings, batch.namespace), batch.jobs
    has_more_rows = pruning.delete_old_rows()
    last = pruning.drop_old_traces(after=batch.args(PRUNE_JOBS).message)

    def effects(change: Change) -> None:
        change.deeds.update(pruning.deeds)
        if has_more_rows or last:
            enqueue(
                change.connection, PRUNE_JOBS, [NewJob(change.namespace, None, job.label, PruneArgs(message=last or 0))]
            )

    return effects


@handles(FINISH_LONG_WRITE)
def finish_long_write(batch: Batch) -> Effects:
    """Finish a forget, or clear away an import, once the process that began it is gone."""
    with Fence(batch.backend.store, batch.namespace) as fence:
        finish_abandoned(fence)
    with batch.backend.store.read() as connection:
        if held := read_fence(connection, batch.namespace):
            raise Deferred(f"the {held.work} to end", seconds=HOLD_SECONDS / 2)
    return lambda change: change.count(Deed.LONG_WRITE_ENDED)


@handles(PURGE_NOTICES)
def purge_notices(batch: Batch) -> Effects:
    """Take what was forgotten out of the notices' stream, Redis's append-only file and SQLite's log."""
    try:
        streams.purge_notices(batch.backend, batch.namespace)
        with suppress(ResponseError):  # A hosted Redis may not allow it, or one may be under way.
            batch.backend.redis.bgrewriteaof()  # Until then, the append-only file holds every deleted entry.
    except RedisError:
        raise Deferred("Redis, to purge notices", seconds=5) from None
    batch.backend.store.drop_old_pages()
    return lambda change: change.count(Deed.FORGET_TIDIED)
