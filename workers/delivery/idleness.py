"""Tell when a worker has been idle for so long that its supervisor may stop it until there is work.

Unloading the models would not do. Their libraries stay, and so does each page that a fork has made its own.
"""

from collections.abc import Collection, Mapping
from pathlib import Path


def idle_file(heartbeat_file: Path) -> Path:
    """Return the file that a worker touches while it may be stopped."""
    return heartbeat_file.with_suffix(".idle")


class Idleness:
    """Follows a worker's tasks. Scheduled ones come on the quietest service, so they count only while they run."""

    def __init__(self, *, seconds: float, scheduled: Collection[str], now: float) -> None:
        self._seconds, self._scheduled = seconds, scheduled
        self._tasks, self._since = 0, now

    def has_lasted(self, tasks_taken: Mapping[str, int], *, is_working: bool, now: float) -> bool:
        """Take the worker's count of each task, and say whether it has been idle for long enough."""
        tasks = sum(count for name, count in tasks_taken.items() if name not in self._scheduled)
        if tasks != self._tasks:
            self._tasks, self._since = tasks, now
        return not is_working and 0 < self._seconds <= now - self._since
