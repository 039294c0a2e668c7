"""The demo's opening: a user corrects a coding agent, and the real hook tells the next session in that project."""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from workers.interfaces.cli.demo import story
from workers.interfaces.cli.terminal import heading, out, pairs, plain


def play_correction(home: Path, wait: Callable[[], object]) -> dict[str, str]:
    """Play one session and two later ones, and return what each project's later session was told."""
    heading(f"A user corrects a coding agent in the project {story.PROJECTS[0]}")
    out.print(pairs([(f"{role}  ", plain(text)) for role, text in story.CORRECTION]))
    transcript = home / "transcript.jsonl"
    for role, text in story.CORRECTION:
        if role == "user":
            _hook(home, "UserPromptSubmit", "first", story.PROJECTS[0], prompt=text)
        with transcript.open("a", encoding="utf-8") as file:
            print(json.dumps({"type": role, "message": {"role": role, "content": text}}), file=file)
        if role == "assistant":
            _hook(home, "Stop", "first", story.PROJECTS[0], transcript_path=str(transcript))
    wait()

    heading(f'In new sessions, the user asks: "{story.NEXT_PROMPT}"')
    told = {it: _hook(home, "UserPromptSubmit", f"next-{it}", it, prompt=story.NEXT_PROMPT) for it in story.PROJECTS}
    out.print(pairs([(f"{project} is told  ", plain(text.strip() or "nothing")) for project, text in told.items()]))
    return told


def _hook(home: Path, event: str, session: str, project: str, **fields: str) -> str:
    """Run the hook as Claude Code does, and return what it adds to the agent's context."""
    payload = {"hook_event_name": event, "session_id": session, "cwd": f"/projects/{project}", **fields}
    command = [sys.executable, "-P", "-m", "hotwash_launcher", "hook", "--home", str(home), "--timeout", "30"]
    answer = subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True, check=False).stdout
    return str(json.loads(answer or "{}").get("hookSpecificOutput", {}).get("additionalContext", ""))
