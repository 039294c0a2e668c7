"""A client's connections to one service. They open on first use, which keeps `import hotwash` quick."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from hotwash.discovery import Address
from hotwash.envelope import Envelope
from hotwash.errors import ServiceUnavailable
from hotwash.json_input import MAX_MESSAGE_BYTES

if TYPE_CHECKING:
    from hotwash.api import Api
    from hotwash.stream import Stream

DEFAULT_TIMEOUT_SECONDS = 30.0
BATCH_MESSAGES, BATCH_BYTES = 200, 4 * MAX_MESSAGE_BYTES
"""A command that publishes many messages sends a batch once it has reached either size."""
_POLL_SECONDS = 0.02


class Link:
    """The connections to one service: its API, and its Redis stream where the address has one."""

    def __init__(self, address: Address, *, timeout: float = DEFAULT_TIMEOUT_SECONDS) -> None:
        self.address = address
        self._timeout = timeout
        self._last_entry_id: bytes | None = None

    @cached_property
    def api(self) -> "Api":
        """The connection to the API."""
        from hotwash.api import Api

        return Api(self.address, timeout=self._timeout)

    @cached_property
    def _stream(self) -> "Stream":
        from hotwash.stream import Stream

        return Stream(str(self.address.redis_url))

    def publish(self, envelopes: Sequence[Envelope]) -> None:
        """Publish messages over Redis, or else over HTTP."""
        if self.address.redis_url:
            self._last_entry_id = self._stream.append(envelopes)
        else:
            self.api.publish(envelopes)

    def all_published_is_stored(self) -> bool:
        """Whether intake has stored all that this link put on the stream."""
        return self._last_entry_id is None or self._stream.is_read_up_to(self._last_entry_id)

    def wait_until_stored(self, give_up_at: float) -> None:
        """Wait until all that was published is stored, at the most until this time on the monotonic clock."""
        with suppress(ServiceUnavailable):  # The API works without Redis.
            while time.monotonic() < give_up_at and not self.all_published_is_stored():
                time.sleep(_POLL_SECONDS)

    def close(self) -> None:
        """Close the connections that are open."""
        for name in ("api", "_stream"):
            if opened := vars(self).pop(name, None):
                opened.close()
