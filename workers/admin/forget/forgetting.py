"""Forget on request: commit the intent, see it through, and clear the copies in Redis."""

import time
from contextlib import suppress

from redis import RedisError
from sqlalchemy.exc import SQLAlchemyError

from hotwash.errors import NotFound, ServiceUnavailable
from hotwash.stream import STREAM
from workers.admin.fence import Fence, read_fence
from workers.admin.forget import streams
from workers.admin.forget.scope import Scope
from workers.admin.forget.steps import begin_forgetting, finish_forgetting
from workers.admin.responses import Forgotten
from workers.admin.takeover import finish_abandoned
from workers.delivery.backend import Backend
from workers.delivery.inbox import store_messages
from workers.delivery.wake import wake_dispatch
from workers.errors import describe_error
from workers.store.engine import is_outage
from workers.store.fences import FORGET, Fenced
from workers.store.sql import in_pages

_LOOK_EVERY_SECONDS = 0.2
_MESSAGES_PER_WRITE = 200


def forget(backend: Backend, scope: Scope) -> Forgotten:
    """Remove all that is in scope from SQL and Redis, and return what was removed.

    It waits for another forget in the namespace, and finishes one that was interrupted.
    """
    while True:
        with Fence(backend.store, scope.namespace) as fence:
            earlier = finish_abandoned(fence)
            try:
                forgotten = _forget(backend, fence, scope)
            except NotFound:
                if not earlier or (earlier.goal_id, earlier.agent) != (scope.goal_id, scope.agent):
                    raise
                forgotten = earlier
            except Fenced:
                _wait_for_the_other_forget(backend, scope.namespace)
                continue
        with suppress(RedisError):  # A job purges them too.
            streams.purge_notices(backend, scope.namespace)
        wake_dispatch(backend.redis)
        return forgotten


def _wait_for_the_other_forget(backend: Backend, namespace: str) -> None:
    while True:
        with backend.store.read() as connection:
            other = read_fence(connection, namespace)
        if other is None or other.is_abandoned:
            return
        if other.work != FORGET:
            raise Fenced(namespace, other.work)
        time.sleep(_LOOK_EVERY_SECONDS)


def _forget(backend: Backend, fence: Fence, scope: Scope) -> Forgotten:
    try:
        unread = streams.unread_entries(backend.redis, scope)
    except RedisError:
        raise ServiceUnavailable(
            "Redis is not answering, and may hold some of the data. Nothing was forgotten. Try again once it is back."
        ) from None
    for page in in_pages(filter(None, unread.values()), size=_MESSAGES_PER_WRITE):
        with backend.store.write() as connection:
            store_messages(connection, page)  # As intake would, so that they leave their keys.
    nothing = NotFound(f"There is nothing to forget: {scope.description} is unknown, or already forgotten.")
    if not (removal := begin_forgetting(fence, scope, is_known=bool(unread))):
        raise nothing
    with suppress(RedisError):  # Intake drops those entries by their keys.
        streams.delete_entries(backend.redis, STREAM, list(unread))
    try:
        forgotten = finish_forgetting(fence, removal)
    except SQLAlchemyError as error:
        if not is_outage(error):
            raise
        raise ServiceUnavailable(
            f"The database stopped answering ({describe_error(error)}) after forgetting had begun. "
            "The service finishes it once the database is back; `hotwash status` shows when."
        ) from None
    if not forgotten.removed and not unread:
        raise nothing
    return forgotten
