"""Hold masked messages on disk until all are read, so that years of sessions go out in order from little memory."""

import pickle
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import IO, NamedTuple

from hotwash.envelope import Envelope
from hotwash.link import BATCH_BYTES, BATCH_MESSAGES


class SpooledTurn(NamedTuple):
    """A turn that waits to be sent. Turns sort by their time, and then as they were read."""

    at: datetime
    place: int
    session: str
    project: str | None
    session_ended_at: datetime


class Spool:
    """The new turns of an import, each once, in a temporary file that has no name."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.turns: dict[str, SpooledTurn] = {}
        """By goal id."""

    def wants(self, goal_id: str, at: datetime, session_ended_at: datetime) -> bool:
        """Whether this is the best copy of a turn so far: the one that got furthest, and then the earlier session's."""
        other = self.turns.get(goal_id)
        return other is None or at > other.at or (at == other.at and session_ended_at < other.session_ended_at)

    @property
    def end(self) -> int:
        """The `place` of the next turn."""
        return self._file.tell()

    def add(self, goal_id: str, turn: SpooledTurn, messages: Sequence[Envelope]) -> None:
        """Keep a turn's messages, in place of those of any other copy."""
        pickle.dump(list(messages), self._file)
        self.turns[goal_id] = turn

    def batches(self) -> Iterator[list[Envelope]]:
        """Yield all messages, the oldest first."""
        batch: list[Envelope] = []
        for turn in sorted(self.turns.values()):
            self._file.seek(turn.place)
            batch += pickle.load(self._file)
            if len(batch) >= BATCH_MESSAGES or sum(len(it.body) for it in batch) >= BATCH_BYTES:
                yield batch
                batch = []
        if batch:
            yield batch
