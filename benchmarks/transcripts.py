"""What real Claude Code sessions teach, and what later prompts are told, through the real hook.

It writes the lessons and the briefings to `transcripts-sheet.json`. A reader says whether each is worth telling.
"""

import json
from pathlib import Path
from typing import Any

from benchmarks.common import evaluation_file, read_sessions, service, show
from benchmarks.replay import Entry, Replay
from hotwash.host_text import typed_text
from tests.support.up import Up

SHEET = Path("transcripts-sheet.json")
_INTERRUPTED = "[Request interrupted"


def text_in(entry: Entry) -> str:
    """Return the text of a user's entry, with all that the host added to it."""
    content = entry["message"]["content"]
    texts = [content] if isinstance(content, str) else [it["text"] for it in content if it["type"] == "text"]
    is_the_users = entry["type"] == "user" and not any(map(entry.get, ("isMeta", "isSidechain", "isCompactSummary")))
    return "\n".join(texts) if is_the_users else ""


def play(up: Up, path: Path, entries: list[Entry]) -> list[dict[str, Any]]:
    """Play a transcript, and return each prompt with its briefing. No `Stop` follows an interruption."""
    replay, prompts, is_running = Replay(up, path.stem, entries[0]["cwd"]), [], False
    for entry in entries:
        text = text_in(entry)
        if prompt := typed_text(text):
            if is_running:
                replay.fire("Stop")
            up.settled()
            briefing = replay.fire("UserPromptSubmit", prompt=text)
            prompts.append({"project": path.parent.name, "prompt": prompt[:600], "briefing": briefing})
        is_running = (is_running or entry["type"] == "assistant") and not (prompt or text.startswith(_INTERRUPTED))
        replay.write(entry)
    replay.fire("Stop" if is_running else "SessionEnd")
    return prompts


def measure(up: Up, folder: Path) -> None:
    prompts = [prompt for path, entries in read_sessions(folder) for prompt in play(up, path, entries)]
    up.settled()
    fields = ("id", "project", "text", "when_to_use", "judged_by")
    lessons = [{name: it[name] for name in fields} for it in up.get("lessons", status="active")]
    briefed, goals = [it for it in prompts if it["briefing"]], [it["title"] for it in up.get("goals")]
    show("Prompts", len(prompts))
    show("Lessons that can be told", len(lessons))
    show("Prompts that got a briefing", len(briefed))
    show("Goals filed", len(goals))
    SHEET.write_text(
        json.dumps({"lessons": lessons, "briefings": briefed, "goals": goals}, indent=1, ensure_ascii=False)
    )
    show("The sheet for a reader", SHEET.resolve())


if __name__ == "__main__":
    data = evaluation_file("transcripts")
    with service() as running:
        measure(running, data)
