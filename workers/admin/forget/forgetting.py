"""The steps of forgetting, in one transaction."""

from contextlib import suppress

from redis import RedisError
from sqlalchemy import update

from hotwash.errors import NotFound, ServiceUnavailable
from hotwash.stream import STREAM
from workers.admin.forget import ledger, mentions, records, shared_records, streams
from workers.admin.forget.scope import Removal, Scope
from workers.admin.ownership import allow_a_long_transaction
from workers.admin.responses import Forgotten
from workers.beliefs.revising import revise
from workers.delivery import leases
from workers.delivery.backend import Backend
from workers.delivery.inbox import store_messages
from workers.delivery.jobs import NewJob, enqueue
from workers.delivery.kinds import PURGE_NOTICES
from workers.delivery.wake import wake_dispatch
from workers.store.schema import namespaces

# A task that had already read a notice may still send it. By then it has.
_PURGE_AGAIN_AFTER_SECONDS = 5


def forget(backend: Backend, scope: Scope) -> Forgotten:
    """Remove all that is in scope from SQL and Redis, and return what was removed."""
    try:
        unread = streams.unread_entries(backend.redis, scope)
    except RedisError:
        raise ServiceUnavailable("Redis is not answering, and may hold some of it. Nothing was forgotten.") from None
    with backend.store.change(scope.namespace) as change:
        allow_a_long_transaction(change.connection)
        # What running tasks have worked out may rest on it, so they start again.
        leases.revoke_all(change.connection, scope.namespace)
        store_messages(change.connection, list(filter(None, unread.values())))  # For their keys.
        removal = Removal(change, scope)
        _remove(removal)
        if not removal.counts.total() and not unread:
            raise NotFound(f"There is nothing to forget: {scope.description} is unknown, or already forgotten.")
        change.connection.execute(update(namespaces).filter_by(name=scope.namespace).values(purged_at=change.revision))
        again = NewJob(scope.namespace, None, "forget")
        enqueue(change.connection, PURGE_NOTICES, [again], delay=_PURGE_AGAIN_AFTER_SECONDS)
    backend.store.drop_old_pages()
    with suppress(RedisError):  # Intake drops those entries by their keys, and the job purges the notices.
        streams.delete_entries(backend.redis, STREAM, list(unread))
        streams.purge_notices(backend, scope.namespace)
    wake_dispatch(backend.redis)
    return Forgotten(**vars(scope), removed=dict(sorted((+removal.counts).items())))


def _remove(removal: Removal) -> None:
    if removal.scope.is_everything:
        records.remove_everything(removal)
        records.leave_only_keys(removal)
        return
    records.collect_texts(removal)
    shared_records.pass_on_shared_records(removal)
    ledger.withdraw_conclusions(removal)
    records.remove_what_rests_on_them(removal)
    ledger.withdraw_observations(removal)
    if agent := removal.scope.whole_agent:
        removal.texts.add(agent)
        records.remove_the_agents_own(removal, agent)
    mentions.clear_mentions(removal, mentions.private_quotes(removal))
    records.leave_only_keys(removal)
    revise(removal.change, trigger="forget")
