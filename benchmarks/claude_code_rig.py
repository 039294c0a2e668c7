"""Run the real Claude Code in a home of its own, against a scripted model on loopback."""

import json
import os
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import takewhile
from pathlib import Path
from typing import Any

from benchmarks.terminal import Terminal

Reply = str | dict[str, Any] | int
"""A text, a tool call, or an HTTP status to fail with."""
HANG = 0
"""A reply that never comes, for the user to interrupt."""
_KEY = "scripted-model-needs-no-key"


def call(tool: str, **given: object) -> dict[str, Any]:
    """Return a reply that calls a tool."""
    return {"type": "tool_use", "name": tool, "input": given}


class ScriptedModel(ThreadingHTTPServer):
    """Speaks Anthropic's messages API. The latest cue in the conversation picks a list of replies, given in order."""

    def __init__(self, script: dict[str, list[Reply]]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.closing = script, threading.Event()
        self.heard: list[str] = []
        """What the model was sent since its last reply, for each request."""

    def reply_to(self, request: dict[str, Any]) -> Reply:
        """Return the next reply. A request with no tools is one of Claude Code's own, such as for a title."""
        latest_first = request["messages"][::-1] if request.get("tools") else []
        self.heard.append(json.dumps(list(takewhile(lambda it: it["role"] != "assistant", latest_first))))
        replies_since = 0
        for message in latest_first:
            text = json.dumps(message["content"])
            if message["role"] == "assistant":
                replies_since += 1
            elif cues := [it for it in self.script if it in text]:
                replies = self.script[max(cues, key=text.rindex)]
                return replies[replies_since] if replies_since < len(replies) else "Nothing more."
        return "Nothing more."


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.reply_to(request)
        if reply == HANG:
            self.server.closing.wait()
        elif isinstance(reply, int):
            error = {"type": "error", "error": {"type": "invalid_request_error", "message": "Scripted failure."}}
            self._send(reply, "application/json", json.dumps(error))
        else:
            events = (f"event: {it['type']}\ndata: {json.dumps(it)}\n\n" for it in _stream(request["model"], reply))
            self._send(200, "text/event-stream", "".join(events))

    def _send(self, status: int, kind: str, body: str) -> None:
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_: Any) -> None:
        """Log nothing."""


def _stream(model: str, reply: str | dict[str, Any]) -> Iterator[dict[str, Any]]:
    name, usage = uuid.uuid4().hex, {"input_tokens": 10, "output_tokens": 10}
    if isinstance(reply, str):
        block, delta, why = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}, "end_turn"
    else:
        block = reply | {"id": f"toolu_{name}", "input": {}}
        delta, why = {"type": "input_json_delta", "partial_json": json.dumps(reply["input"])}, "tool_use"
    message = {"id": f"msg_{name}", "type": "message", "role": "assistant", "model": model, "content": []}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": why}, "usage": usage}
    yield {"type": "message_stop"}


@contextmanager
def scripted_model(script: dict[str, list[Reply]]) -> Iterator[ScriptedModel]:
    """Serve a script for the length of the block."""
    with ScriptedModel(script) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        try:
            yield model
        finally:
            model.closing.set()
            model.shutdown()


class ClaudeCode(Terminal):
    """Claude Code with nothing of the user's: its home, its settings and its project are all in `folder`."""

    def __init__(self, folder: Path, model: ScriptedModel) -> None:
        self.project, self.config, self._socket = folder / "shop", folder / "config", folder / "tmux"
        for made in (self.project / "src", self.config):
            made.mkdir(parents=True)
        self.environment = {
            "PATH": os.environ["PATH"],
            "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "CLAUDE_CONFIG_DIR": str(self.config),
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{model.server_port}",
            "ANTHROPIC_AUTH_TOKEN": _KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
        }
        trusted = {str(self.project): {"hasTrustDialogAccepted": True}}
        (self.config / ".claude.json").write_text(json.dumps({"hasCompletedOnboarding": True, "projects": trusted}))

    @contextmanager
    def terminal(self, *options: str) -> Iterator[None]:
        """Keep an interactive session open for the length of the block, in a tmux server of its own."""
        with self.showing("claude", "--permission-mode", "default", *options):
            self.wait_for("for shortcuts")
            yield
