"""Play a session through the real hook, as Claude Code would: it writes a transcript, and fires the events."""

import json
import subprocess
from pathlib import Path
from typing import Any

from tests.support.up import HOTWASH, Up, environment

Entry = dict[str, Any]


class Replay:
    """One session. Its agent never answers a debrief."""

    def __init__(self, up: Up, session_id: str, cwd: str) -> None:
        self._up, self._session_id, self._cwd = up, session_id, cwd
        self._transcript = Path(up.home.parent, f"{session_id}.jsonl")
        self._transcript.touch()

    def write(self, *entries: Entry) -> None:
        """Add entries to the transcript."""
        with self._transcript.open("a", encoding="utf-8") as file:
            file.writelines(json.dumps(entry) + "\n" for entry in entries)

    def fire(self, event: str, **fields: Any) -> str:
        """Run the hook for an event, and return what it adds to the agent's context."""
        common = {"session_id": self._session_id, "cwd": self._cwd, "transcript_path": str(self._transcript)}
        payload = json.dumps({"hook_event_name": event, **common, **fields})
        command = [HOTWASH, "hook", "--home", str(self._up.home), "--timeout", "30"]
        done = subprocess.run(command, input=payload, env=environment(), capture_output=True, text=True, check=True)
        if done.stderr:
            raise SystemExit(done.stderr)
        return str(json.loads(done.stdout or "{}").get("hookSpecificOutput", {}).get("additionalContext", ""))
