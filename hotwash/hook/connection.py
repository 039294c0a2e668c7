"""Call the API within one deadline. After a call runs out of time, the hook makes no others for a while."""

import json
import sys
import threading
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from hotwash.discovery import Address
from hotwash.errors import ServiceUnavailable, error_for
from hotwash.hook import posting
from hotwash.redaction import redact

REST_SECONDS = 10
_UNAVAILABLE = (502, 503, 504)


def warn(problem: str) -> None:
    """Say what went wrong. With exit status 0, a host puts it only in its debug log."""
    print(f"hotwash hook: {redact(problem)}", file=sys.stderr)


class Outage:
    """What all runs of the hook know of one service's outage. Each fact is an empty file.

    `down` is a failed call that is yet to be acted on, and `slow` one that ran out of time. `told` and `printed` say
    that the user, or a script's session, has had the message.
    """

    def __init__(self, address: Address) -> None:
        self._stem = address.home / "hooks" / f"outage-{zlib.crc32(ascii(address.named_as).encode()):08x}"

    def has(self, fact: str) -> bool:
        """Return whether a fact has been noted."""
        return self._file(fact).exists()

    def note(self, fact: str) -> bool:
        """Note a fact, and return whether it is new. If several runs note it at once, only one gets True."""
        try:
            self._file(fact).touch(exist_ok=False)
        except OSError:
            return False
        return True

    def forget(self, fact: str) -> bool:
        """Forget a fact, and return whether it had been noted."""
        try:
            self._file(fact).unlink()
        except OSError:
            return False
        return True

    def end(self) -> None:
        """Forget the outage, as the service has answered."""
        for fact in ("down", "slow", "told", "printed"):
            self.forget(fact)

    def _file(self, fact: str) -> Path:
        return self._stem.with_suffix(f".{fact}")


class Connection:
    """The calls that one run of the hook makes. They share one deadline, which counts from the first call."""

    def __init__(self, address: Address, *, seconds: float) -> None:
        self._address, self._seconds = address, seconds
        self._deadline: float | None = None
        self._stalled = address.home / "hooks" / "stalled"
        self._outage = Outage(address)

    def post(self, path: str, body: str) -> Any:
        """Post JSON to the API and return its answer, or raise a `HotwashError`."""
        if not self._address.url:
            self._outage.note("down")
            raise ServiceUnavailable("Hotwash is not running.")
        with suppress(FileNotFoundError):
            if 0 <= time.time() - self._stalled.stat().st_mtime < REST_SECONDS:
                raise ServiceUnavailable(
                    f"The service stalled a moment ago, so the hook leaves it alone for {REST_SECONDS} s."
                )
        self._deadline = self._deadline or time.monotonic() + self._seconds
        answers: list[tuple[int, bytes] | Exception] = []
        # On a thread, as no socket timeout bounds the lookup of a name, or an answer that trickles in.
        call = threading.Thread(target=lambda: answers.append(self._exchange(path, body)), daemon=True)
        call.start()
        call.join(max(0, self._deadline - time.monotonic()))
        if not answers:
            self._stalled.touch()
            if not self._outage.note("slow"):  # One slow answer is no outage.
                self._outage.note("down")
            raise ServiceUnavailable("The service did not answer in time.")
        if isinstance(answers[0], Exception):
            self._outage.note("down")
            raise ServiceUnavailable(f"The service is not answering ({answers[0]}).")
        status, content = answers[0]
        # After a crash, another program or another user's service may have the port that the service file names.
        is_a_stranger = status == 401 or (status >= 300 and b'"detail"' not in content)
        if status in _UNAVAILABLE or (is_a_stranger and self._address.is_from_file and status != 500):
            self._outage.note("down")
        else:
            self._outage.end()
        if status >= 300:
            raise error_for(status)(f"The service answered {status}: {content[:300].decode(errors='replace')}")
        return json.loads(content)

    def _exchange(self, path: str, body: str) -> tuple[int, bytes] | Exception:
        try:
            return posting.post(str(self._address.url), path, str(self._address.token), body.encode())
        except OSError as error:
            return error
        except ValueError:  # Its text would show the token.
            return ValueError("HOTWASH_URL or HOTWASH_TOKEN is not valid")
