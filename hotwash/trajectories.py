"""Read the conversation and the steps out of a trace that is a list of Anthropic or OpenAI messages."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from hotwash.experience import MAX_ENTRIES, command_of, name_in
from hotwash.host_text import refusal_reason, typed_text
from hotwash.json_input import plain_json
from hotwash.redaction import both_ends, redact_json

Json = dict[str, Any]

_MAX_TEXT, _MAX_INPUT, _MAX_OUTPUT = 10_000, 4000, 2000
_ROLES = {"user": "user", "human": "user", "assistant": "assistant"}
# OpenAI's messages have no flag for an error.
_READS_AS_AN_ERROR = re.compile(
    r"""\s*(?:\w*(?:error|exception)\b(?!s)|fatal:|traceback \(most|\{\s*"error"\s*:\s*+(?!null|false|""))"""
    r"""|(?s:.{0,2000}?)\bexit(?:ed with|_| )\s?(?:code|status)"?:? ?-?[1-9]""",
    re.IGNORECASE,
)


class TraceText(str):
    """A model's trace as text, with the list that it was made from, so that it can still be read when it is sent."""

    given: list[Any]


def keep_the_list(given: object, validate: Callable[[object], str | None]) -> str | None:
    """Validate a trace, and keep one that is a list beside its text."""
    text = validate(given)
    if text is None or not isinstance(given, list | tuple):
        return text
    kept = TraceText(text)
    kept.given = plain_json(given)
    return kept


def read_trace(trace: object, wanted: Iterable[str], *, room: int) -> dict[str, list[Json]]:
    """Return the `conversation` or `steps` that a trace holds, masked: the latest entries that fit in `room` bytes."""
    reader = _Reader()
    for message in _messages(trace):
        reader.add(message)
    found = {}
    for name in wanted:
        found[name] = latest_that_fit(getattr(reader, name), room=room)
        room -= sum(map(_size, found[name]))
    return {name: entries for name, entries in found.items() if entries}


def latest_that_fit(entries: list[Json], *, room: int) -> list[Json]:
    """Return as many of the latest entries as fit in `room` bytes, masked and in their order."""
    kept = []
    for entry in map(redact_json, reversed(entries[-MAX_ENTRIES:])):
        if (room := room - _size(entry)) < 0:
            break
        kept.append(entry)
    return kept[::-1]


def _size(entry: Json) -> int:
    return len(json.dumps(entry, ensure_ascii=False).encode())


def short_utterance(role: str, text: str) -> Json:
    """Return an entry for `conversation`, with the middle of a long text cut out."""
    return {"role": role, "text": both_ends(text, _MAX_TEXT)}


def short_step(tool: object, given: object, output: str | None = None) -> Json:
    """Return an entry for `steps`, with the middle of each long text cut out. `given` is JSON data."""
    step = {"tool": name_in(tool) or "tool", "input": _arguments(given or "")}
    return step if output is None else {**step, "output": both_ends(output, _MAX_OUTPUT)}


def _messages(trace: object) -> Iterator[Json]:
    for item in trace if isinstance(trace, list) else ():
        if isinstance(item, dict) and ("role" in item or str(item.get("type")).startswith("function_call")):
            yield item
        else:
            yield from _messages(item)  # A failed `GoalRun` puts its trace in a list, beside the traceback.


def _blocks(content: object) -> list[Json]:
    items = content if isinstance(content, list) else [content]
    return [it if isinstance(it, dict) else {"text": it} for it in items if isinstance(it, dict | str)]


def _text_of(content: object) -> str:
    if isinstance(content, dict) and "text" not in content:
        return json.dumps(redact_json(content), ensure_ascii=False)
    return "\n".join(it["text"] for it in _blocks(content) if isinstance(it.get("text"), str)).strip()


def _arguments(given: object) -> object:
    """Return a call's arguments with their long texts cut. OpenAI gives them as JSON inside a string."""
    if isinstance(given, str):
        with suppress(ValueError, RecursionError):  # What a message could not hold stays text.
            given = plain_json(json.loads(given)) if given.lstrip().startswith("{") else given
    if not isinstance(given, dict):
        return _cut(given)
    return {name: _cut(value) for name, value in given.items()}


def _cut(value: object) -> object:
    """Flatten a value, so that it adds no depth to its message."""
    if value is None or isinstance(value, bool | int | float):
        return value
    if isinstance(value, list) and all(isinstance(it, str) for it in value) and sum(map(len, value)) <= _MAX_INPUT:
        return value
    text = value if isinstance(value, str) else json.dumps(redact_json(value), ensure_ascii=False)
    return both_ends(text, _MAX_INPUT)


class _Reader:
    """Follows a list of messages, and pairs each call with its result."""

    def __init__(self) -> None:
        self.conversation: list[Json] = []
        self.steps: list[Json] = []
        self._unanswered: dict[str, Json] = {}

    def add(self, message: Json) -> None:
        """Read the next message."""
        role, content = str(message.get("role")).lower(), message.get("content")
        if message.get("type") == "function_call":
            self._call(message.get("call_id"), message.get("name"), message.get("arguments"))
        elif message.get("type") == "function_call_output":
            self._result(message.get("call_id"), message.get("output"), is_error=None)
        elif role == "tool":
            self._result(message.get("tool_call_id"), content, is_error=None)
        elif role in _ROLES:
            text = _text_of(_blocks(content))
            if text := typed_text(text) if _ROLES[role] == "user" else text:
                self.conversation.append(short_utterance(_ROLES[role], text))
            for block in _blocks(content):
                if block.get("type") == "tool_use":
                    self._call(block.get("id"), block.get("name"), block.get("input"))
                elif block.get("type") == "tool_result":
                    self._result(block.get("tool_use_id"), block.get("content"), is_error=bool(block.get("is_error")))
            for call in _blocks(message.get("tool_calls")):
                if isinstance(function := call.get("function"), dict):
                    self._call(call.get("id"), function.get("name"), function.get("arguments"))

    def _call(self, call_id: object, tool: object, given: object) -> None:
        step = short_step(tool, given)
        self.steps.append(step)
        self._unanswered[str(call_id)] = step

    def _result(self, call_id: object, content: object, *, is_error: bool | None) -> None:
        if (step := self._unanswered.pop(str(call_id), None)) is None:
            return
        output = _text_of(content)
        has_failed = bool(_READS_AS_AN_ERROR.match(output)) if is_error is None else is_error
        step |= {"output": both_ends(output, _MAX_OUTPUT), "ok": not has_failed}
        if is_error and (reason := refusal_reason(output)) is not None:
            step |= {"output": "", "refused": True}
            call = command_of(step["tool"], step["input"]) or step["tool"]
            self.conversation += [{**short_utterance("user", reason), "refused": call}] if reason else []
