"""Write events as a transcript's entries, masked and cut, so that turns are read from both in the same way."""

import json
import uuid
from datetime import UTC, datetime

from hotwash.hook.claude_code.entries import call_of, text_of
from hotwash.hook.completion import step_of
from hotwash.hook.hosts import Payload
from hotwash.hook.transcript import Entry
from hotwash.hook.turns import MAX_TEXT
from hotwash.redaction import both_ends

_MAX_OUTPUT = 4000


def prompt_entry(payload: Payload, typed: str, briefing_id: str | None, *, is_mid_turn: bool) -> Entry:
    """Return the entry for what the user typed."""
    text = both_ends(typed, MAX_TEXT)
    if is_mid_turn:
        return {"type": "attachment", "attachment": {"type": "queued_command", "prompt": text}}
    return _entry("user", text, uuid=str(uuid.uuid4()), promptId=payload.get("prompt_id"), briefingId=briefing_id)


def reply_entry(reply: str) -> Entry:
    """Return the entry for the agent's last text."""
    return _entry("assistant", both_ends(reply, MAX_TEXT))


def call_entries(payload: Payload, *, error: str | None = None) -> list[Entry]:
    """Return the entries for a call, and for its result if the event has one."""
    call = call_of(payload.get("tool_name"), payload.get("tool_input"))
    given = step_of(call)["input"]
    if call.command:
        given = {"command": given, "run_in_background": call.in_background}
    name = payload.get("tool_use_id") or json.dumps(given, sort_keys=True)
    entries = [_entry("assistant", [{"type": "tool_use", "id": name, "name": call.tool, "input": given}])]
    if error is not None or "tool_response" in payload:
        output = error if error is not None else "" if call.path else _output(payload["tool_response"])
        result = {"tool_use_id": name, "content": both_ends(output, _MAX_OUTPUT), "is_error": error is not None}
        denial = "user-rejected" if payload.get("is_interrupt") else None
        entries.append(_entry("user", [{"type": "tool_result", **result}], toolDenialKind=denial))
    return entries


def subagent_entry(name: str, path: str) -> Entry:
    """Return an entry that says where a subagent's transcript is."""
    return {"type": "subagent", "message": {"id": name, "path": path}}


def _output(response: object) -> str:
    if isinstance(response, dict) and "stdout" in response:
        return f"{response['stdout']}\n{response.get('stderr') or ''}".strip()
    return text_of(response.get("content") if isinstance(response, dict) else response)


def _entry(kind: str, content: object, **more: object) -> Entry:
    now = datetime.now(UTC).isoformat()
    return {"type": kind, "message": {"content": content}, "timestamp": now, "isFromEvent": True, **more}
