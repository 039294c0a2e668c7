"""Put a session's turns and notes in the outbox, and send what waits there."""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from hotwash.discovery import Address
from hotwash.errors import ServiceUnavailable
from hotwash.hook.completion import Message, completion_of, origin_of
from hotwash.hook.connection import Connection, warn
from hotwash.hook.debrief import DebriefNote, take_notes
from hotwash.hook.session import Session, digest
from hotwash.hook.turns import HostTurn
from hotwash.outbox import Outbox
from hotwash.private_files import write_private

HOLD_SECONDS = 30 * 60
_FORGET_SESSIONS_AFTER_SECONDS = 30 * 86_400
_TURNS_REMEMBERED = 50


class Reporter:
    """Publishes for one session."""

    def __init__(self, address: Address, connection: Connection, who: dict[str, str], session: Session) -> None:
        self._connection, self._who, self._session = connection, who, session
        self._outbox = Outbox(address, warn=warn)
        # As in the outbox, a message may go out only with the token that it was meant for.
        self._held_suffix = f".{digest(address.named_as)[:16]}.held"
        self._held = session.file.with_suffix(self._held_suffix)

    def publish(self, turn: HostTurn) -> None:
        """Put a turn in the outbox with the notes in it, unless it has been reported."""
        state = self._session.state
        if state.held == turn.goal_id and not self._held.exists():
            self.remember(turn.goal_id)  # It waited too long, and another session has sent it.
        if turn.goal_id not in state.reported:
            self._publish_notes_in(turn)
            self._outbox.keep(self._completion(turn))
            self.remember(turn.goal_id)
        if state.held == turn.goal_id:
            state.held = ""
            self._held.unlink(missing_ok=True)

    def hold(self, turn: HostTurn) -> None:
        """Keep back a turn whose background work still runs. If its session never goes on, another sends it."""
        state = self._session.state
        if state.held != turn.goal_id or self._held.exists():
            self._publish_notes_in(turn)
            write_private(self._held, self._completion(turn))
            state.held = turn.goal_id

    def publish_notes(self, notes: Sequence[DebriefNote], *, goal_id: str, origin: str) -> None:
        """Put the agent's notes on a turn in the outbox."""
        for note in notes:
            message = note.as_message(goal_id=goal_id, origin=origin)
            if message["id"] not in self._session.state.reported:
                self._outbox.keep(self._as_json(message))
                self.remember(message["id"])

    def remember(self, name: str) -> None:
        """Record that something has been reported."""
        state = self._session.state
        state.reported = [*state.reported, name][-_TURNS_REMEMBERED:]

    def tidy(self) -> None:
        """Release the turns of any session that were held too long, and delete the files of old sessions."""
        for path in self._session.file.parent.iterdir():
            with suppress(FileNotFoundError):
                age = time.time() - path.stat().st_mtime
                if path.name.endswith(self._held_suffix) and age > HOLD_SECONDS:
                    self._outbox.keep(path.read_text(encoding="utf-8"))
                    path.unlink()
                elif path.suffix in {".json", ".jsonl"} and age > _FORGET_SESSIONS_AFTER_SECONDS:
                    path.unlink()

    def flush(self, *, seconds: float) -> None:
        """Send what waits in the outbox, starting no new call after the given time."""

        def send(body: str) -> None:
            if time.monotonic() > enough:
                raise ServiceUnavailable("The rest of the outbox waits for the next call.")
            self._connection.post("/v1/events", body)

        enough = time.monotonic() + seconds
        self._outbox.flush(send)

    def _publish_notes_in(self, turn: HostTurn) -> None:
        if self._session.state.questions:
            self.publish_notes(take_notes(turn), goal_id=turn.goal_id, origin=origin_of(turn))

    def _completion(self, turn: HostTurn) -> str:
        return self._as_json(completion_of(turn, folder=self._session.state.folder))

    def _as_json(self, message: Message) -> str:
        at = message.get("at") or datetime.now(UTC).isoformat()
        return json.dumps(self._who | self._session.scope | message | {"at": at})
