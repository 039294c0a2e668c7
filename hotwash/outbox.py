"""Messages that wait on disk for a service that was down. It needs only the standard library, for the hook's sake."""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress

from hotwash.discovery import Address
from hotwash.errors import InvalidMessage
from hotwash.private_files import write_private

_SENT_AT_ONCE = 100


class Outbox:
    def __init__(self, address: Address) -> None:
        # A message may name no namespace, so it has to go out with the token that it was meant for.
        self._folder = address.home / "outbox" / _short_digest(address.named_as)

    def keep(self, body: str) -> None:
        self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(exist_ok=True)
        write_private(self._folder / f"{time.time_ns()}-{_short_digest(body)}.json", body)

    def flush(self, send: Callable[[str], object]) -> None:
        """The oldest first. Two processes may send the same message, which is harmless."""
        for path in sorted(self._folder.glob("*.json"))[:_SENT_AT_ONCE]:
            with suppress(FileNotFoundError):
                try:
                    send(path.read_text(encoding="utf-8"))
                    path.unlink()
                except InvalidMessage:
                    path.rename(path.with_suffix(".refused"))


def _short_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
