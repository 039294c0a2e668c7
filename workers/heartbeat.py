"""A process shows that it makes progress by touching a file, which a supervisor or a health check watches."""

import time
from contextlib import suppress
from pathlib import Path

_AT_MOST_EVERY_SECONDS = 0.5


class Heartbeat:
    """Touches a file to show progress. With no path, it does nothing."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._last = 0.0

    def beat(self) -> None:
        """Touch the file, at most twice a second."""
        now = time.monotonic()
        if self._path and now - self._last >= _AT_MOST_EVERY_SECONDS:
            self._last = now
            with suppress(OSError):  # A full disk is for the work itself to report.
                self._path.touch()
