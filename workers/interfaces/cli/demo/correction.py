"""The demo's opening: a user corrects a coding agent, and the real hook tells the next session in that project."""

import json
from collections.abc import Callable
from pathlib import Path

from workers.interfaces.cli.demo import story
from workers.interfaces.cli.demo.host import run_hook
from workers.interfaces.cli.terminal import heading, out, pairs, plain


def play_correction(home: Path, wait: Callable[[], object]) -> dict[str, str]:
    """Play one session and two later ones, and return what each project's later session was told."""
    heading(f"A user corrects a coding agent in the project {story.PROJECTS[0]}")
    out.print(pairs([(f"{role}  ", plain(text)) for role, text in story.CORRECTION]))
    transcript = home / "transcript.jsonl"
    for role, text in story.CORRECTION:
        if role == "user":
            run_hook(home, "UserPromptSubmit", "first", story.PROJECTS[0], prompt=text)
        with transcript.open("a", encoding="utf-8") as file:
            print(json.dumps({"type": role, "message": {"role": role, "content": text}}), file=file)
        if role == "assistant":
            run_hook(home, "Stop", "first", story.PROJECTS[0], transcript_path=str(transcript))
    wait()

    heading(f'In new sessions, the user asks: "{story.NEXT_PROMPT}"')
    told = {it: run_hook(home, "UserPromptSubmit", f"next-{it}", it, prompt=story.NEXT_PROMPT) for it in story.PROJECTS}
    out.print(pairs([(f"{project} is told  ", plain(text.strip() or "nothing")) for project, text in told.items()]))
    return told
