"""The demo's shell calls: one session's fix reaches the next, and a user's correction comes to block a command."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from hotwash.briefing import ActionCheck
from workers.interfaces.cli.demo import story
from workers.interfaces.cli.demo.host import run_hook
from workers.interfaces.cli.options import Service
from workers.interfaces.cli.terminal import heading, out, pairs, plain
from workers.lessons.responses import LessonDetail

_PROJECT = story.PROJECTS[0]
_ERROR = "Error: SHOP_ENV is not set"
_FAILS, _WORKS, _FAILS_LATER = "pnpm test", "SHOP_ENV=test pnpm test", "pnpm test checkout"
_BREAKS, _OBEYS = "cd web && npm install zod", "cd web && pnpm add zod"


def play_calls(home: Path, service: Service, wait: Callable[[], object]) -> dict[str, str]:
    """Play both scenes, after the user's correction, and return what the agent was told at each command."""
    return _play_fix(home, wait) | _play_block(home, service)


def _play_fix(home: Path, wait: Callable[[], object]) -> dict[str, str]:
    heading("A call fails and the agent finds the way round, so the next session is told at the same error")
    first = partial(_call, home, "stumbles")
    run_hook(home, "UserPromptSubmit", "stumbles", _PROJECT, prompt="Run the tests")
    first("PostToolUseFailure", _FAILS, error=_ERROR)
    first("PostToolUse", _WORKS, tool_response={"stdout": "12 passed"})
    run_hook(home, "Stop", "stumbles", _PROJECT, last_assistant_message="All 12 tests pass.")
    wait()
    told = _call(home, "later", "PostToolUseFailure", _FAILS_LATER, error=_ERROR)
    _print(
        ("first session", f"✗ {_FAILS}: {_ERROR}\n✓ {_WORKS}"),
        ("next session", f"✗ {_FAILS_LATER}: {_ERROR}"),
        ("is told", told),
    )
    return {_FAILS_LATER: told}


def _play_block(home: Path, service: Service) -> dict[str, str]:
    heading("An operator makes the user's correction block")
    broken = service.post(ActionCheck, "check", action=_BREAKS, tool="bash").value.guardrails
    for rule in broken:
        service.post(LessonDetail, f"lessons/{rule.id}/block")
        _print(("operator", f"hotwash lessons block {rule.id}"))
    told = {it: _call(home, "later", "PreToolUse", it) for it in (_BREAKS, _OBEYS)}
    _print(*((command, text or "runs, and nothing is said") for command, text in told.items()))
    return told


def _call(home: Path, session: str, event: str, command: str, **fields: object) -> str:
    return run_hook(home, event, session, _PROJECT, tool_name="Bash", tool_input={"command": command}, **fields)


def _print(*rows: tuple[str, str]) -> None:
    out.print(pairs([(f"{label}  ", plain(text)) for label, text in rows]))
