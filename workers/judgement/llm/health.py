"""What one process knows of the language model's health: whether to pause, and which events keep failing."""

import logging
import time
from collections.abc import Hashable
from dataclasses import dataclass

from workers.judgement.llm import causes
from workers.judgement.llm.causes import ModelDown, RequestRejected, WaitCause

FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 1.0, 15.0
LASTING_SECONDS = 120
STRIKES, STRIKES_IF_FLAKY = 5, 12
# Where so many events fail with no reply between them, they are unlikely to be at fault.
TOO_MANY_TO_BLAME = 3
_LONGEST_RETRY_AFTER_SECONDS = 3600
_MAX_SUSPECTS = 10_000

_log = logging.getLogger(__name__)


@dataclass
class _Suspect:
    recoveries: int
    """How many other events had failed and then got through, when this one first failed."""
    replies: int = 0
    """How many replies the model had given, when this event last failed."""
    tries: int = 0
    strikes: int = 0


class Health:
    """The pause after an outage, and the strikes against single events. Only one thread changes it."""

    def __init__(self) -> None:
        self.replies = self._recoveries = 0
        self._pause = self._paused_until = 0.0
        self._trouble: tuple[WaitCause, str] = causes.DOWN, ""
        self._troubled_since: float | None = None
        self._suspects: dict[Hashable, _Suspect] = {}
        self._failed_since_a_reply: set[Hashable] = set()

    def check(self) -> None:
        """Raise `ModelDown` during a pause."""
        if (seconds := self._paused_until - time.monotonic()) > 0:
            raise self._waiting(seconds)

    def answered(self, event: Hashable) -> None:
        """Note that a call about an event got a reply."""
        self.replies += 1
        self._recoveries += self._suspects.pop(event, None) is not None
        self._failed_since_a_reply.clear()
        if self._troubled_since is not None and time.monotonic() >= self._paused_until:
            _log.warning("The language model answers again.")
            self._pause, self._troubled_since = 0, None

    def go_down(self, cause: WaitCause, detail: str, *, retry_after: float = 0) -> ModelDown:
        """Begin or lengthen the pause for all calls, and return the error to raise."""
        now = time.monotonic()
        if now >= self._paused_until:  # Calls that were in flight together are one step of the back-off.
            self._pause = min(2 * self._pause or FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS)
        seconds = max(self._pause, min(retry_after, _LONGEST_RETRY_AFTER_SECONDS))
        self._paused_until = max(self._paused_until, now + seconds)
        if cause is causes.DOWN:  # The failures so far may have been this outage's beginning.
            self._suspects.clear()
        return self.put_off(cause, detail, seconds=seconds)

    def put_off(self, cause: WaitCause, detail: str, *, seconds: float) -> ModelDown:
        """Log trouble where it is new, and return the error that makes one call wait. Other calls go on."""
        if self._troubled_since is None or cause is not self._trouble[0]:
            _log.warning("Work waits for %s (%s). %s", cause.reason, detail, cause.cure)
        self._trouble, self._troubled_since = (cause, detail), self._troubled_since or time.monotonic()
        return self._waiting(seconds)

    def _waiting(self, seconds: float) -> ModelDown:
        now = time.monotonic()
        is_lasting = now - (self._troubled_since or now) + seconds > LASTING_SECONDS
        return ModelDown(*self._trouble, seconds=seconds, is_lasting=is_lasting)

    def has_answered_others(self, event: Hashable, *, replies_before: int) -> bool:
        """Whether the model has replied since this event last failed, or else since it had given so many replies."""
        return self.replies > (self._suspects[event].replies if event in self._suspects else replies_before)

    @property
    def fails_on_every_event(self) -> bool:
        """Whether several events have failed in a row, though the model answered calls that held none."""
        return len(self._failed_since_a_reply) >= TOO_MANY_TO_BLAME

    def fails_unwitnessed(self, event: Hashable) -> None:
        """Note that an event failed while the model answered only a call that held none."""
        self._failed_since_a_reply.add(event)

    def strike(self, event: Hashable, detail: str, *, weight: int) -> ModelDown | RequestRejected:
        """Count a failure against an event, and return the error that has it tried again, or gives it up."""
        if len(self._suspects) >= _MAX_SUSPECTS:
            del self._suspects[next(iter(self._suspects))]
        it = self._suspects.setdefault(event, _Suspect(self._recoveries))
        it.tries, it.strikes, it.replies = it.tries + 1, it.strikes + weight, self.replies
        # Where other events failed and then got through, the server fails at random.
        if it.strikes < (STRIKES_IF_FLAKY if self._recoveries > it.recoveries else STRIKES):
            return ModelDown(causes.EVENT, detail, seconds=min(2**it.tries, LONGEST_PAUSE_SECONDS))
        del self._suspects[event]
        return RequestRejected(f"it failed {it.tries} times on this event, while it answered other calls ({detail})")
