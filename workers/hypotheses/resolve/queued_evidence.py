"""Evidence that is published but not yet recorded. Its hypothesis must not expire meanwhile."""

import json
import time

from redis import Redis, RedisError
from sqlalchemy import Connection, select

from hotwash.stream import STREAM
from workers.delivery.jobs import unfinished_labels
from workers.delivery.kinds import RECORD_ACTIVITY, RECORD_HYPOTHESES
from workers.delivery.tables import MessageState, messages
from workers.goals.tables import goals
from workers.hypotheses.tables import evidence

_POLL_SECONDS = 0.05
PATIENCE_SECONDS = 2.0


def stream_is_read(redis: Redis) -> bool:
    """Wait a moment for all that is on the stream now to reach SQL, and tell whether it did."""
    give_up_at = time.monotonic() + PATIENCE_SECONDS
    try:
        for last_id, _ in redis.xrevrange(STREAM, count=1) or ():
            while redis.xrange(STREAM, "-", last_id or "+", count=1):
                if time.monotonic() > give_up_at:
                    return False
                time.sleep(_POLL_SECONDS)
    except RedisError:
        return False
    return True


def awaited_subjects(connection: Connection, namespace: str) -> set[str]:
    """Return the hypotheses and metrics that a message still waiting in SQL speaks of."""
    awaited = unfinished_labels(connection, namespace, RECORD_HYPOTHESES, RECORD_ACTIVITY)
    with_a_verdict = select(messages.c.subject, messages.c.body).where(
        messages.c.namespace == namespace,
        messages.c.state == MessageState.PENDING,
        messages.c.type == "goal.completed",
        messages.c.body.contains('"verdict":'),
        ~select(evidence.c.id).where(evidence.c.message_id == messages.c.id).exists(),
    )
    if completions := connection.execute(with_a_verdict).all():
        filed = select(goals.c.hypothesis_id).where(
            goals.c.namespace == namespace, goals.c.name.in_([it.subject for it in completions[:10_000]])
        )
        awaited.update(connection.scalars(filed), (json.loads(it.body).get("hypothesis_id") for it in completions))
    return awaited - {None}
