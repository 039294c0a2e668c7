"""Whether a decision from an earlier session is told before the task that hinges on it, through the real hook.

`python -m benchmarks.decisions FOLDER` runs it on other `sessions.jsonl` and `tasks.jsonl`.
"""

import re
import statistics
import sys
import uuid
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.common import evaluation_file, read_lines, service, show
from benchmarks.replay import Entry, Replay
from tests.support.up import Up

PROJECT = "/srv/repository"
_minutes = count()


def entry(role: str, content: object) -> Entry:
    at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=next(_minutes))
    return {
        "type": role,
        "uuid": str(uuid.uuid4()),
        "timestamp": at.isoformat(),
        "message": {"role": role, "content": content},
    }


def play(up: Up, session: dict[str, Any]) -> None:
    """Play each turn, with one tool call."""
    replay, conversation = Replay(up, session["session_id"], PROJECT), session["conversation"]
    for said, following in zip(conversation, [*conversation[1:], {"role": "user"}], strict=True):
        if said["role"] == "user":
            replay.fire("UserPromptSubmit", prompt=said["text"])
            call = {"type": "tool_use", "id": uuid.uuid4().hex, "name": "Bash", "input": {"command": "git status"}}
            result = {"type": "tool_result", "tool_use_id": call["id"], "content": "nothing to commit"}
            replay.write(entry("user", said["text"]), entry("assistant", [call]), entry("user", [result]))
        else:
            replay.write(entry("assistant", [{"type": "text", "text": said["text"]}]))
        if following["role"] == "user":
            replay.fire("Stop")


def sessions_behind(up: Up, briefing: str) -> list[str]:
    """Return the session that each lesson of a briefing came from, in order."""
    goals = (up.get(f"lessons/{name}")["source_goals"][0] for name in re.findall(r"(?m)^- \*\*([\w-]+)\*\*", briefing))
    return [up.get("explain", goal_id=it)["completions"][0]["message"]["session_id"] for it in goals]


def measure(up: Up, folder: Path) -> None:
    sessions, tasks = read_lines(folder / "sessions.jsonl"), read_lines(folder / "tasks.jsonl")
    for session in sessions:
        play(up, session)
    up.settled(seconds=600)
    briefings = {
        it["task"]: Replay(up, f"task-{it['task']}", PROJECT).fire("UserPromptSubmit", prompt=it["prompt"])
        for it in tasks
    }
    sources = {name: sessions_behind(up, briefing) for name, briefing in briefings.items()}
    hinging = [it["task"] for it in tasks if it["must_hold"]]
    missed = [
        it["task"]
        for it in tasks
        if not all(re.search(pattern, briefings[it["task"]], re.I) for pattern in it["must_hold"])
    ]
    amended = [name for name in hinging if any(it["session_id"] == f"{name}-1" for it in sessions)]
    show("Decisions told", f"{len(hinging) - len(missed)} of {len(hinging)}")
    show("  missed", ", ".join(missed) or "none")
    show("Median length of their briefings", statistics.median(len(briefings[name]) for name in hinging))
    show("Amendments that lead", f"{sum(sources[name][:1] == [f'{name}-1'] for name in amended)} of {len(amended)}")
    for label, is_foreign in (
        ("an unrelated chat", lambda _, it: it.startswith("chat")),
        ("any other session", lambda name, it: not it.startswith(name)),
    ):
        show(
            f"Briefings that hold anything from {label}",
            sum(any(is_foreign(name, it) for it in sources[name]) for name in hinging),
        )
    if unrelated := [name for name in briefings if name not in hinging]:
        show(
            "Tasks that nothing applies to, and that got a briefing",
            f"{sum(bool(briefings[it]) for it in unrelated)} of {len(unrelated)}",
        )
    show("Lessons that can be told", len(up.get("lessons", status="active")))


if __name__ == "__main__":
    data = Path(sys.argv[1]) if sys.argv[1:] else evaluation_file("decisions")
    with service() as running:
        measure(running, data)
