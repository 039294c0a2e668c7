"""The demo's opening: a user corrects a coding agent, and the real hook tells the next session in that project."""

import json
from pathlib import Path

from workers.interfaces.cli.demo import story
from workers.interfaces.cli.demo.host import run_hook
from workers.interfaces.cli.demo.stage import drained
from workers.interfaces.cli.demo.telling import show, show_told, tell
from workers.interfaces.cli.options import Service
from workers.interfaces.cli.terminal import heading

_SPEAKERS = {"user": "You", "assistant": "Agent"}


def play_correction(home: Path, service: Service) -> dict[str, str]:
    """Play one session and two later ones, and return what each project's later session was told."""
    heading("1. You correct your coding agent once")
    tell(f"In the project {story.PROJECTS[0]}:")
    show(*((_SPEAKERS[role], text) for role, text in story.CORRECTION))
    transcript = home / "transcript.jsonl"
    for role, text in story.CORRECTION:
        if role == "user":
            run_hook(home, "UserPromptSubmit", "first", story.PROJECTS[0], prompt=text)
        with transcript.open("a", encoding="utf-8") as file:
            print(json.dumps({"type": role, "message": {"role": role, "content": text}}), file=file)
        if role == "assistant":
            run_hook(home, "Stop", "first", story.PROJECTS[0], transcript_path=str(transcript))
    drained(service)

    tell(f'Later, in a new session, you ask: "{story.NEXT_PROMPT}". The agent is told:')
    told = {it: run_hook(home, "UserPromptSubmit", f"next-{it}", it, prompt=story.NEXT_PROMPT) for it in story.PROJECTS}
    show_told(told)
    return told
