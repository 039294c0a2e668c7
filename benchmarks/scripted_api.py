"""What the scripted models of Claude Code and Codex share: a server on loopback that streams a script's replies."""

import json
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, ClassVar, Self

Json = dict[str, Any]
Reply = str | Json | int
"""A text, a tool call, or an HTTP status to fail with."""
HANG = 0
"""A reply that never comes, for the user to interrupt."""


class ScriptedApi(ThreadingHTTPServer, ABC):
    """A model's API. The latest cue in the conversation picks a list of replies, which are given in order."""

    failure: ClassVar[Json]
    """The body of a reply that fails."""

    def __init__(self, script: dict[str, list[Reply]]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.closing = script, threading.Event()
        self.heard: list[str] = []
        """What the model was sent since its last reply, for each request."""

    @abstractmethod
    def reply_to(self, request: Json) -> Reply:
        """Return the next reply."""

    @abstractmethod
    def stream(self, request: Json, reply: str | Json) -> Iterator[Json]:
        """Yield the events that carry a reply."""

    @contextmanager
    def serving(self) -> Iterator[Self]:
        """Serve the script for the length of the block."""
        with self:
            threading.Thread(target=self.serve_forever, daemon=True).start()
            try:
                yield self
            finally:
                self.closing.set()
                self.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedApi

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.reply_to(request)
        if reply == HANG:
            self.server.closing.wait()
        elif isinstance(reply, int):
            self._send(reply, "application/json", json.dumps(self.server.failure))
        else:
            events = (f"event: {it['type']}\ndata: {json.dumps(it)}\n\n" for it in self.server.stream(request, reply))
            self._send(200, "text/event-stream", "".join(events))

    def _send(self, status: int, kind: str, body: str) -> None:
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_: Any) -> None:
        """Log nothing."""
