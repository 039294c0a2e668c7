"""Run the real Codex in a home of its own, against a scripted model on loopback."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import ClassVar

from benchmarks.scripted_api import Json, Reply, ScriptedApi
from benchmarks.terminal import Terminal

# All that would reach another machine, or leave a process behind, is off.
_CONFIG = """\
model_provider = "scripted"
check_for_update_on_startup = false
web_search = "disabled"
sandbox_mode = "workspace-write"
approval_policy = "on-request"

[analytics]
enabled = false

[feedback]
enabled = false

[tui]
show_tooltips = false
animations = false

[features]
apps = false
plugins = false
remote_plugin = false
daemon_auto_start = false
daemon_updates = false
in_app_updates = false
api_key_model_discovery = false

[model_providers.scripted]
name = "Scripted"
base_url = "http://127.0.0.1:{port}/v1"
request_max_retries = 0
stream_max_retries = 0

[projects.{project}]
trust_level = "trusted"
"""


def call(tool: str, namespace: str | None = None, **given: object) -> Json:
    """Return a reply that calls a tool with JSON."""
    return {"type": "function_call", "name": tool, "namespace": namespace, "arguments": json.dumps(given)}


def freeform(tool: str, text: str) -> Json:
    """Return a reply that calls a tool with plain text, such as a patch."""
    return {"type": "custom_tool_call", "name": tool, "input": text}


class ScriptedOpenAI(ScriptedApi):
    """Speaks OpenAI's responses API."""

    failure: ClassVar = {"error": {"message": "Scripted failure."}}

    def reply_to(self, request: Json) -> Reply:
        """Return the next reply. A request for a set format is one of Codex's own, such as for a title."""
        latest_first = [] if (request.get("text") or {}).get("format") else request["input"][::-1]
        self.heard.append(json.dumps(list(takewhile(lambda it: not _is_a_reply(it), latest_first))))
        replies_since = 0
        for item in latest_first:
            text, is_a_prompt = json.dumps(item), item.get("role") == "user" or item.get("type") == "agent_message"
            if _is_a_reply(item):
                replies_since += 1
            elif is_a_prompt and (cues := [it for it in self.script if it in text]):
                replies = self.script[max(cues, key=text.rindex)]
                return replies[replies_since] if replies_since < len(replies) else "Nothing more."
        return "Nothing more."

    def stream(self, request: Json, reply: str | Json) -> Iterator[Json]:
        """Yield the events that carry a reply."""
        name, usage = uuid.uuid4().hex, {"input_tokens": 10, "output_tokens": 10, "total_tokens": 20}
        if isinstance(reply, str):
            content = [{"type": "output_text", "text": reply}]
            item = {"type": "message", "id": f"msg_{name}", "role": "assistant", "content": content}
        else:
            item = reply | {"call_id": f"call_{name}"}
        yield {"type": "response.created", "response": {"id": f"resp_{name}"}}
        yield {"type": "response.output_item.done", "item": item}
        yield {"type": "response.completed", "response": {"id": f"resp_{name}", "usage": usage}}


def _is_a_reply(item: Json) -> bool:
    return item.get("role") == "assistant" or item.get("type") in {"function_call", "custom_tool_call"}


class Codex(Terminal):
    """Codex with nothing of the user's: its home, its settings and its project are all in `folder`."""

    def __init__(self, folder: Path, model: ScriptedOpenAI) -> None:
        self.project, self.config, self._socket = folder / "shop", folder / "config", folder / "tmux"
        for made in (self.project / "src", self.config, folder / "tmp"):
            made.mkdir(parents=True)
        self.environment = {
            "PATH": os.environ["PATH"],
            "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
            "HOME": str(folder),
            "TMPDIR": str(folder / "tmp"),
            "LANG": "C.UTF-8",
            "CODEX_HOME": str(self.config),
        }
        config = _CONFIG.format(port=model.server_port, project=json.dumps(str(self.project)))
        (self.config / "config.toml").write_text(config)

    @contextmanager
    def terminal(self, *options: str) -> Iterator[None]:
        """Keep an interactive session open for the length of the block."""
        with self.showing("codex", "--no-daemon", *options):
            yield
