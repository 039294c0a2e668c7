"""Messages that wait on disk for a service that was down. It needs only the standard library, for the hook's sake."""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from hotwash.discovery import Address
from hotwash.errors import Forbidden, InvalidMessage
from hotwash.private_files import write_private

_SENT_AT_ONCE = 100
REFUSALS = (InvalidMessage, Forbidden)
"""The errors that are about one message, so that sending it again will not help."""


class Outbox:
    """The messages that wait for one service. `warn` is told of each one that is set aside."""

    def __init__(self, address: Address, *, warn: Callable[[str], None]) -> None:
        # A message may name no namespace, so it has to go out with the token that it was meant for.
        self._folder = address.home / "outbox" / _short_digest(address.named_as)
        self._warn = warn

    def keep(self, body: str) -> Path:
        """Write a message to disk, and return its file."""
        self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(exist_ok=True)
        path = self._folder / f"{time.time_ns()}-{_short_digest(body)}.json"
        write_private(path, body)
        return path

    def flush(self, send: Callable[[str], object]) -> None:
        """Send the waiting messages, the oldest first. Two processes may send the same one, which is harmless."""
        for path in sorted(self._folder.glob("*.json"))[:_SENT_AT_ONCE]:
            with suppress(FileNotFoundError):
                self._send_file(path, send)

    def _send_file(self, path: Path, send: Callable[[str], object]) -> None:
        try:
            body = path.read_text(encoding="utf-8")
        except (UnicodeError, PermissionError, IsADirectoryError) as error:
            self.set_aside(path, error)
            return
        try:
            send(body)
        except REFUSALS as error:
            self.set_aside(path, error)
        else:
            path.unlink()

    def set_aside(self, path: Path, why: Exception) -> None:
        """Take a message out of the queue, keep its file, and say so."""
        aside = path.rename(path.with_suffix(".refused"))
        self._warn(f"A message was refused, and is set aside as {aside}. `hotwash publish` can send it again. {why}")


def _short_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
