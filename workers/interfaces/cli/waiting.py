"""Wait for the service to catch up."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

from hotwash.errors import HotwashError, ServiceUnavailable
from hotwash.json_input import MAX_MESSAGES_IN_A_REQUEST
from workers.interfaces.cli.options import Service

_POLL_SECONDS = 0.1
# Long enough for a supervisor to restart what fell over.
_OUTAGE_PATIENCE_SECONDS = 20

T = TypeVar("T")


class Patience:
    def __init__(self, timeout: float | None, *, pause_seconds: float = _POLL_SECONDS) -> None:
        self._timeout, self._pause_seconds = timeout, pause_seconds
        self._started = time.monotonic()

    @property
    def has_run_out(self) -> bool:
        return self._timeout is not None and time.monotonic() - self._started >= self._timeout

    def pause(self) -> None:
        if self.has_run_out:
            raise HotwashError(f"Timed out after {self._timeout:g} s. The work goes on; `hotwash status` shows it.")
        time.sleep(self._pause_seconds)

    def ask(self, question: Callable[[], T]) -> T:
        """Call `question` and return its answer, retrying through a short outage."""
        give_up_at = time.monotonic() + _OUTAGE_PATIENCE_SECONDS
        while True:
            try:
                return question()
            except ServiceUnavailable:
                if self.has_run_out or time.monotonic() > give_up_at:
                    raise
                time.sleep(5 * _POLL_SECONDS)


def wait_until_learned(
    service: Service, content_hashes: Mapping[str, str], patience: Patience, on_progress: Callable[[int], None]
) -> Counter[str]:
    """Wait until no message with these keys is pending, and count their fates.

    One that stays `unknown` was lost by Redis.
    """
    waiting, finished = list(content_hashes), Counter[str]()
    while True:
        # Asked first: once the stream is read, a key that SQL doesn't know will never arrive.
        is_stored = patience.ask(service.link.all_published_is_stored)
        oldest = {key: content_hashes[key] for key in waiting[:MAX_MESSAGES_IN_A_REQUEST]}
        ask_fates = partial(service.post, dict[str, str], "events/fates", keys=list(oldest), content_hashes=oldest)
        fates: dict[str, str] = patience.ask(ask_fates).value
        open_fates = ("pending",) if is_stored else ("pending", "unknown")
        still_waiting = [key for key in oldest if fates[key] in open_fates]
        finished.update(fate for fate in fates.values() if fate not in open_fates)
        waiting[: len(oldest)] = still_waiting
        on_progress(finished.total())
        if is_stored and not waiting:
            return finished
        if still_waiting or not waiting:
            patience.pause()
