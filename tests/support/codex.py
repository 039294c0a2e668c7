"""Rollout entries and events in the shapes that Codex gives."""

import json
import uuid
from itertools import count

from tests.support.claude_code import HookedSession

_MOMENTS = count(1)


def new_id():
    """Like Codex's ids, a later one sorts later."""
    return f"01a2b21d-{next(_MOMENTS):04x}-7{str(uuid.uuid4())[15:]}"


def line(kind, **payload):
    return [{"timestamp": "2026-03-02T10:00:00.000Z", "type": kind, "payload": payload}]


def event(kind, **fields):
    return line("event_msg", type=kind, **fields)


def response(kind, **fields):
    return line("response_item", type=kind, **fields)


def item(kind, **fields):
    return event("item_completed", item={"type": kind, "id": f"exec-{uuid.uuid4()}", **fields})


def meta(name="s-1", **fields):
    return line("session_meta", **{"id": name, "cwd": "/src/shop", "source": "cli"} | fields)


def started(turn_id, **fields):
    return event("task_started", turn_id=turn_id, **fields) + line("turn_context", cwd="/src/shop")


def message(role, text):
    return response("message", role=role, content=[{"type": "input_text", "text": text}])


def user(text):
    return message("user", text) + item("UserMessage", content=[{"type": "text", "text": text}])


def agent(text):
    return item("AgentMessage", content=[{"type": "Text", "text": text}]) + message("assistant", text)


def tool(name, given, output, *between, **more):
    """With None as its output, the call has no result."""
    call_id = more.pop("call_id", None) or f"call_{uuid.uuid4().hex}"
    if isinstance(given, str):
        kind, made = "custom_tool_call", {"input": given}
    else:
        kind, made = "function_call", {"arguments": json.dumps(given)}
    result = [] if output is None else response(f"{kind}_output", call_id=call_id, output=output)
    return response(kind, name=name, call_id=call_id, **made, **more) + [it for part in between for it in part] + result


def ran(command, output="", code=0, **more):
    """The item of a command, which is all that a rollout has of one that a script ran."""
    fields = {"command": ["/bin/bash", "-lc", command], "cwd": "file:///src/shop", "aggregated_output": output}
    return item("CommandExecution", **fields | {"exit_code": code} | more)


def printed(output, status):
    return f"Chunk ID: 1a2b3c\nWall time: 0.1 seconds\nProcess {status}\nOriginal token count: 3\nOutput:\n{output}"


def bash(command, output="", code=0):
    name = f"call_{uuid.uuid4().hex}"
    result = printed(output, f"exited with code {code}")
    return tool("exec_command", {"cmd": command}, result, ran(command, output, code, id=name), call_id=name)


def patch(*paths):
    return "\n".join(["*** Begin Patch", *(f"*** Update File: {it}\n@@\n+new text" for it in paths), "*** End Patch"])


def whole_turn(prompt, *parts, reply="Done.", turn_id=None, **fields):
    entries = [started(turn_id or new_id(), **fields), user(prompt), *parts, agent(reply), event("task_complete")]
    return [it for part in entries for it in part]


class CodexSession(HookedSession):
    """Fires Codex's events at the hook in this process, and writes the rollout as Codex would have by then."""

    def __init__(self, folder, *options, keeps_rollout=True):
        super().__init__(folder, "s-1", "--host=codex", *options)
        self.transcript = folder / "rollout-2026-03-02-s-1.jsonl"
        self.common["transcript_path"] = str(self.transcript) if keeps_rollout else None
        self.writes(meta())

    def begins(self, prompt, **fields):
        self.common["turn_id"] = new_id()
        self.writes(started(self.common["turn_id"], **fields))
        told = self.prompts(prompt)
        self.writes(user(prompt))
        return told

    def stops(self, reply="Done.", **fields):
        self.writes(agent(reply))
        return self.fires("Stop", last_assistant_message=reply, **fields)

    def calls(self, command, name, **fields):
        event_name = "PostToolUse" if "tool_response" in fields else "PreToolUse"
        given = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": name}
        return self.fires(event_name, **given | fields)

    def turn(self, prompt, *parts, reply="Done.", **fields):
        self.begins(prompt, **fields)
        self.writes(*parts)
        if not (output := self.stops(reply)):
            self.writes(event("task_complete"))
        return output
