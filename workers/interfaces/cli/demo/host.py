"""Plays Claude Code's part: it runs the real hook with an event's payload."""

import json
import subprocess
import sys
from pathlib import Path


def run_hook(home: Path, event: str, session: str, project: str, **fields: object) -> str:
    """Run the hook as Claude Code does, and return what it tells the agent, as context or as the reason to deny."""
    payload = {"hook_event_name": event, "session_id": session, "cwd": f"/projects/{project}", **fields}
    command = [sys.executable, "-P", "-m", "hotwash_launcher", "hook", "--home", str(home), "--timeout", "30"]
    answer = subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True, check=False).stdout
    output = json.loads(answer or "{}").get("hookSpecificOutput", {})
    return str(output.get("additionalContext") or output.get("permissionDecisionReason", ""))
