"""Let a goal wait for the receipt that it names, which is stored a moment after its briefing."""

import re
import time
from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import select

from hotwash.messages import GoalCompleted
from workers.delivery.inbox import Stored
from workers.delivery.runner import Deferred
from workers.delivery.tables import messages
from workers.lessons.tables import briefings
from workers.store import clock
from workers.store.transactions import Store

# Long enough for a killed API to start again, and read back its receipts.
WAIT_AT_MOST = timedelta(seconds=15)
_RECENT_SECONDS = 3600
_LOOKS, _SECONDS_BETWEEN_LOOKS = 10, 0.02
_OURS = re.compile(r"([0-9a-f]{8})[0-9a-f]{24}")


def wait_for_receipts(store: Store, completions: Sequence[Stored[GoalCompleted]]) -> None:
    """Return once the recent briefings that these goals name are stored, or have been waited for long enough."""
    named = {it.id: briefing for it in completions if (briefing := it.message.briefing_id) and _is_recent(briefing)}
    for _ in range(_LOOKS):
        if not (named and (named := _still_awaited(store, named))):
            return
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    raise Deferred("the receipt of its briefing", seconds=0.5)


def _is_recent(briefing_id: str) -> bool:
    ours = _OURS.fullmatch(briefing_id)
    return ours is not None and abs(time.time() - int(ours[1], 16)) < _RECENT_SECONDS


def _still_awaited(store: Store, named: dict[int, str]) -> dict[int, str]:
    """Return those of these messages, with their briefings' ids, that are new and whose receipt is missing."""
    with store.read() as connection:
        stored = set(connection.scalars(select(briefings.c.id).where(briefings.c.id.in_(named.values()))))
        if not (lacking := [it for it in named if named[it] not in stored]):
            return {}
        new = select(messages.c.id).where(
            messages.c.id.in_(lacking), messages.c.received_at > clock.now() - WAIT_AT_MOST
        )
        return {it: named[it] for it in connection.scalars(new)}
