"""Read the ids and the times that both hosts write in their transcripts."""

import re
from datetime import datetime

from hotwash.hook.transcript import Entry

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
SAFE_ID = re.compile(r"[\w-]{1,100}")
"""An id that may go into a file's name."""


def time_of(entry: Entry) -> str | None:
    """Return an entry's time in ISO 8601, or None if it has none that can be read."""
    try:
        return datetime.fromisoformat(entry["timestamp"]).isoformat()
    except (KeyError, TypeError, ValueError):
        return None
