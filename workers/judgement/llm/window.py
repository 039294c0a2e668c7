"""How many calls may be in flight. It starts low, grows with replies, and shrinks when the server is overrun."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

FIRST_LIMIT = 4
_GROWTH_PER_REPLY = 7
_CAREFUL_SECONDS = 60
# A call that took no longer than this many times the fastest one did not wait in a queue.
_NOT_QUEUED = 1.5


class Flight(NamedTuple):
    """A call that has been sent."""

    number: int
    began: float
    place: int
    """How many calls were in flight once it was, itself included."""


class Window:
    """The places for calls in flight, at which namespaces take turns. It is used from one event loop."""

    def __init__(self, *, most: int, timeout: float, clock: Callable[[], float] = time.monotonic) -> None:
        self.limit: float = min(FIRST_LIMIT, most)
        self._most, self._timeout, self._clock = most, timeout, clock
        self._taken = self._sent = self._latest_answered = self._sent_before_shrinking = 0
        self._fastest, self._careful_until = math.inf, -math.inf
        self._queues: dict[str, deque[asyncio.Future[bool]]] = {}

    async def enter(self, namespace: str, *, patience: float) -> bool:
        """Wait for a place, and return whether one came free in time. If so, `leave` must follow."""
        loop = asyncio.get_running_loop()
        turn: asyncio.Future[bool] = loop.create_future()
        self._queues.setdefault(namespace, deque()).append(turn)
        self._admit()
        if turn.done():
            return True
        timer = loop.call_later(patience, lambda: None if turn.done() else turn.set_result(False))
        try:
            return await turn
        finally:
            timer.cancel()

    def leave(self) -> None:
        """Give a place back."""
        self._taken -= 1
        self._admit()

    def _admit(self) -> None:
        while self._queues and self._taken < int(self.limit):
            namespace = next(iter(self._queues))
            queue = self._queues.pop(namespace)
            if not (turn := queue.popleft()).done():
                turn.set_result(True)
                self._taken += 1
            if queue:
                self._queues[namespace] = queue

    def send(self, *, in_flight: int) -> Flight:
        """Note that a call is sent, which makes `in_flight` of them."""
        self._sent += 1
        return Flight(self._sent, self._clock(), in_flight)

    def answered(self, flight: Flight) -> None:
        """Move toward as many calls as a server that queues them would get through in half the time-out."""
        seconds = max(self._clock() - flight.began, 1e-6)
        self._latest_answered = max(self._latest_answered, flight.number)
        safe = flight.place * self._timeout / 2 / seconds
        if flight.place > 1 and seconds > self._timeout / 2:
            if seconds <= _NOT_QUEUED * self._fastest < math.inf:
                safe = self.limit + 1  # It is slow, but answers side by side.
            elif not self.was_overtaken(flight):  # It stood in the server's queue, which must not get longer.
                self.limit = max(1, min(self.limit, safe))
        self._fastest = min(self._fastest, seconds)
        step = 1 / self.limit if self._clock() < self._careful_until else _GROWTH_PER_REPLY
        self.limit = max(self.limit, min(self.limit + step, safe, self._most))

    def overrun(self, flight: Flight) -> None:
        """Halve after a time-out or a 429, and grow slowly for a while. Calls that were sent together count once."""
        if flight.number > self._sent_before_shrinking:
            # A limit far above what was in use has not been put to the test, unless later calls got through.
            used = self.limit if self.was_overtaken(flight) else min(self.limit, max(self._taken, flight.place))
            self.limit = max(1, used / 2)
            self._sent_before_shrinking, self._careful_until = self._sent, self._clock() + _CAREFUL_SECONDS

    def was_overtaken(self, flight: Flight) -> bool:
        """Whether a call that was sent later has been answered."""
        return self._latest_answered > flight.number

    def was_alone(self, flight: Flight) -> bool:
        """Whether no other call was in flight at any time since this one was sent."""
        return flight.place == 1 and flight.number == self._sent
