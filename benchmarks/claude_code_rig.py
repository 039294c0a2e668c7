"""Run the real Claude Code in a home of its own, against a scripted model on loopback."""

import json
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import ClassVar

from benchmarks.scripted_api import Json, Reply, ScriptedApi
from benchmarks.terminal import Terminal

_KEY = "scripted-model-needs-no-key"


def call(tool: str, **given: object) -> Json:
    """Return a reply that calls a tool."""
    return {"type": "tool_use", "name": tool, "input": given}


class ScriptedAnthropic(ScriptedApi):
    """Speaks Anthropic's messages API."""

    failure: ClassVar = {"type": "error", "error": {"type": "invalid_request_error", "message": "Scripted failure."}}

    def reply_to(self, request: Json) -> Reply:
        """Return the next reply. A request with no tools is one of Claude Code's own, such as for a title."""
        latest_first = request["messages"][::-1] if request.get("tools") else []
        self.heard.append(json.dumps(list(takewhile(lambda it: it["role"] != "assistant", latest_first))))
        replies_since = 0
        for message in latest_first:
            # A briefing quotes earlier prompts as its lessons' triggers, and those are no cues.
            text = re.sub(r"- When: .*?\\n", "", json.dumps(message["content"]))
            if message["role"] == "assistant":
                replies_since += 1
            elif cues := [it for it in self.script if it in text]:
                replies = self.script[max(cues, key=text.rindex)]
                return replies[replies_since] if replies_since < len(replies) else "Nothing more."
        return "Nothing more."

    def stream(self, request: Json, reply: str | Json) -> Iterator[Json]:
        """Yield the events that carry a reply."""
        name, usage = uuid.uuid4().hex, {"input_tokens": 10, "output_tokens": 10}
        if isinstance(reply, str):
            block, delta, why = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}, "end_turn"
        else:
            block = reply | {"id": f"toolu_{name}", "input": {}}
            delta, why = {"type": "input_json_delta", "partial_json": json.dumps(reply["input"])}, "tool_use"
        message = {
            "id": f"msg_{name}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": [],
        }
        yield {"type": "message_start", "message": message | {"usage": usage}}
        yield {"type": "content_block_start", "index": 0, "content_block": block}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        yield {"type": "message_delta", "delta": {"stop_reason": why}, "usage": usage}
        yield {"type": "message_stop"}


class ClaudeCode(Terminal):
    """Claude Code with nothing of the user's: its home, its settings and its project are all in `folder`."""

    def __init__(self, folder: Path, model: ScriptedAnthropic) -> None:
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
