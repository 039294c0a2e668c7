"""Read what is new in a Claude Code transcript, and make a completion of it."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hotwash.redaction import redact

BLOCKED = "An operator has made a Hotwash guardrail block this command"
MAX_READ_BYTES = 4_000_000
_MAX_TITLE, _MAX_TEXT, _MAX_STEP, _MAX_TRACE, _MAX_FILES = 200, 10_000, 1000, 30_000, 100
# A secret that a cut goes through would no longer look like one, so masking sees this much more.
_MASKING_MARGIN = 300
_NOT_A_PROMPT = ("<local-command", "<system-reminder>", "<task-notification>", "[Request interrupted")
_EDITING_TOOLS, _WEB_TOOLS = {"Edit", "MultiEdit", "NotebookEdit", "Write"}, {"WebFetch", "WebSearch"}

Entry = dict[str, Any]


def read_entries(path: Path, offset: int) -> tuple[list[Entry], int]:
    """Returns the offset to go on from. A last line that is still being written is left for then."""
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        start = file.seek(max(offset if offset <= size else 0, size - MAX_READ_BYTES))
        *lines, rest = file.read(size - start).split(b"\n")
    entries = [_parsed(line) for line in (*lines, rest)]
    wanted = [it for it in entries if it and not any(map(it.get, ("isSidechain", "isMeta", "isCompactSummary")))]
    return wanted, size if entries[-1] else size - len(rest)


def _parsed(line: bytes) -> Entry | None:
    try:
        entry = json.loads(line) if b'"message"' in line else None
    except (ValueError, RecursionError):
        return None
    return entry if isinstance(entry, dict) and isinstance(entry.get("message"), dict) else None


def _blocks(content: object) -> Iterator[dict[str, Any]]:
    if isinstance(content, str):
        yield {"type": "text", "text": content}
    elif isinstance(content, list):
        yield from (block for block in content if isinstance(block, dict))


def _text_of(content: object) -> str:
    texts = (str(it.get("text", "")).strip() for it in _blocks(content) if it.get("type") == "text")
    return "\n".join(text for text in texts if not text.startswith(_NOT_A_PROMPT)).strip()


def prompt_in(entry: Entry) -> str:
    return _text_of(entry["message"].get("content")) if entry.get("type") == "user" else ""


def cut(text: str, length: int) -> str:
    return redact(text[: length + _MASKING_MARGIN])[:length]


@dataclass
class Turn:
    prompt: str = ""
    reply: str = ""
    steps: list[str] = field(default_factory=list)
    """Commands, and errors. The output of a tool that worked is left out: it is large, and not the agent's word."""
    changed_files: dict[str, None] = field(default_factory=dict)
    tools: set[str] = field(default_factory=set)
    ended_in_error: bool = False

    def add(self, entry: Entry) -> None:
        content = entry["message"].get("content")
        if prompt := prompt_in(entry):
            self.prompt, self.reply = prompt, ""
        elif entry.get("type") == "assistant":
            self.reply = _text_of(content) or self.reply
        for block in _blocks(content):
            if block.get("type") == "tool_use":
                self._add_call(str(block.get("name")), block["input"] if isinstance(block.get("input"), dict) else {})
            elif block.get("type") == "tool_result":
                error = _text_of(block.get("content")) if block.get("is_error") else None
                # Our own refusal quotes a guardrail, which must not come back as news.
                self.ended_in_error = error is not None and BLOCKED not in error
                self.steps += [f"Error: {error}"] if self.ended_in_error else []

    def _add_call(self, tool: str, given: dict[str, Any]) -> None:
        self.tools.add(tool)
        path = given.get("file_path") or given.get("notebook_path")
        if tool in _EDITING_TOOLS and path:
            self.changed_files[str(path)] = None
        self.steps.append(f"$ {given['command']}" if "command" in given else f"{tool} {path or ''}".strip())

    def as_fields(self, *, folder: str) -> dict[str, Any]:
        """Of `goal.completed`."""
        trace, room = [], _MAX_TRACE
        for step in reversed(self.steps):
            if room > 0:
                trace.append(cut(step, _MAX_STEP))
                room -= len(trace[-1])
        files = [it.removeprefix(f"{folder}/") for it in list(self.changed_files)[:_MAX_FILES]]
        prompt = cut(self.prompt, _MAX_TEXT)
        return {
            "title": " ".join(prompt.split())[:_MAX_TITLE] or "Go on with the work",
            "description": prompt if len(prompt) > _MAX_TITLE else None,
            "summary": cut(self.reply, _MAX_TEXT),
            "trace": "\n".join(reversed(trace)),
            "status": "failed" if self.ended_in_error else "completed",
            "outcome_class": "deep" if self.tools else "routine",
            "origin": "external-content" if self.tools & _WEB_TOOLS else "own-work",
            "changed_files": [cut(it, _MAX_STEP) for it in files],
        }
