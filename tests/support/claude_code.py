"""Transcript entries and events in the shapes that Claude Code 2.1 gives, and a service that only takes notes."""

import json
import uuid

from hotwash.hook.main import answer

_REFUSED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, the "
    "new_string was NOT written to the file). "
)


def entry(kind, *blocks, **marks):
    content = [{"type": "text", "text": it} if isinstance(it, str) else it for it in blocks]
    return [{"type": kind, "message": {"role": kind, "content": content}, "uuid": str(uuid.uuid4()), **marks}]


def user(*blocks, **marks):
    return entry("user", *blocks, **marks)


def agent(*blocks, **marks):
    return entry("assistant", *blocks, **marks)


def tool(name, given, output="", *, ok=True, call_id=None, **marks):
    """With None as its output, the call has no result."""
    call_id = call_id or f"toolu_{uuid.uuid4().hex}"
    result = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": not ok}
    use = agent({"type": "tool_use", "id": call_id, "name": name, "input": given})
    return use if output is None else use + user(result, **marks)


def bash(command, output="", **more):
    return tool("Bash", {"command": command}, output, **more)


def edit(path="/src/shop/cart.py", **more):
    return tool("Edit", {"file_path": path, "old_string": "old text", "new_string": "new text"}, "new text", **more)


def refused(command, reason=None):
    rest = f"To tell you how to proceed, the user said:\n{reason}" if reason else "STOP what you are doing and wait."
    return bash(command, _REFUSED + rest, ok=False)


def interruption():
    return user("[Request interrupted by user]")


def notification(task, call_id, status="completed"):
    fields = f"<task-id>{task}</task-id>\n<tool-use-id>{call_id}</tool-use-id>\n<status>{status}</status>"
    return f"<task-notification>\n{fields}\n<summary>It ended.</summary>\n</task-notification>"


def append(path, *parts):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(f"{json.dumps(it)}\n" for part in parts for it in part)


class NotingService:
    """Stands in for `Connection.post`."""

    def __init__(self):
        self.requests = []
        self.debrief, self.markdown = False, ""
        self.fixes = []
        self.checked = {"verdict": "allow", "guardrails": []}

    def post(self, path, body):
        self.requests.append((path.removeprefix("/v1/"), json.loads(body)))
        if path == "/v1/remedy":
            return {"lessons": self.fixes}
        name = f"briefing-{len(self.sent('recall'))}"
        return self.checked | {"briefing_id": name, "markdown": self.markdown, "debrief": self.debrief}

    def sent(self, route):
        return [body for path, body in self.requests if path == route]

    def goals(self, *fields):
        found = [it for it in self.sent("events") if it["type"] == "goal.completed"]
        return [tuple(it[name] for name in fields) for it in found] if fields else found

    def notes(self):
        return [it for it in self.sent("events") if it["type"] == "lesson.stated"]


class HookedSession:
    """Fires events at the hook in this process."""

    def __init__(self, folder, name="s-1", *options):
        self.transcript, self.options = folder / f"{name}.jsonl", ["--timeout=60", *options]
        self.common = {"session_id": name, "transcript_path": str(self.transcript), "cwd": "/src/shop"}

    def writes(self, *parts):
        append(self.transcript, *parts)

    def fires(self, event, **fields):
        return answer(self.options, {"hook_event_name": event, **self.common, **fields})

    def prompts(self, text, **fields):
        """Returns the context that the agent gets."""
        output = self.fires("UserPromptSubmit", prompt=text, **fields)
        return output["hookSpecificOutput"]["additionalContext"] if output else ""

    def turn(self, prompt, *parts, reply="Done.", **fields):
        self.prompts(prompt)
        self.writes(user(prompt), *parts, agent(reply))
        return self.fires("Stop", last_assistant_message=reply, **fields)
