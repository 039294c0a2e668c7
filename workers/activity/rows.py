"""The rows of the activity tables, as typed records."""

from datetime import datetime
from typing import NamedTuple

from workers.activity.tables import activity
from workers.store.rows import row_of


@row_of(activity)
class ActivityRow(NamedTuple):
    """One thing that an agent did. Its `type` is that of the message which reported it."""

    id: int
    message_id: int
    session: str
    type: str
    at: datetime
    name: str | None
    """A goal's skill, a cost's source, a routine's id or a metric."""
    amount: float | None
    """Dollars, or what was measured."""
    channel: str | None
    failed: bool
    is_uncertain: bool
    """It is a goal that neither completed nor failed, as far as anyone knows."""
    request: str | None
    """The title of a goal that no schedule started."""
    tags: list[str] | None
