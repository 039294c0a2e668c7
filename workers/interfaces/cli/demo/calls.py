"""The demo's shell calls: one session's fix reaches the next, and a user's correction comes to block a command."""

from pathlib import Path

from hotwash.briefing import ActionCheck
from workers.interfaces.cli.demo import story
from workers.interfaces.cli.demo.host import run_hook
from workers.interfaces.cli.demo.stage import drained
from workers.interfaces.cli.demo.telling import show, show_told, tell
from workers.interfaces.cli.options import Service
from workers.interfaces.cli.terminal import heading
from workers.lessons.responses import LessonDetail

_PROJECT = story.PROJECTS[0]
_ERROR = "Error: SHOP_ENV is not set"
_FAILS, _WORKS, _FAILS_LATER = "pnpm test", "SHOP_ENV=test pnpm test", "pnpm test checkout"
_BREAKS, _OBEYS = "cd web && npm install zod", "cd web && pnpm add zod"


def play_calls(home: Path, service: Service) -> dict[str, str]:
    """Play both scenes, after the user's correction, and return what the agent was told at each command."""
    return _play_fix(home, service) | _play_block(home, service)


def _play_fix(home: Path, service: Service) -> dict[str, str]:
    heading("2. A command fails, and your agent finds the fix")
    tell(f"In the project {_PROJECT}:")
    show(("Fails", f"{_FAILS}  ({_ERROR})"), ("Works", _WORKS))
    run_hook(home, "UserPromptSubmit", "stumbles", _PROJECT, prompt="Run the tests")
    _call(home, "stumbles", "PostToolUseFailure", _FAILS, error=_ERROR)
    _call(home, "stumbles", "PostToolUse", _WORKS, tool_response={"stdout": "12 passed"})
    run_hook(home, "Stop", "stumbles", _PROJECT, last_assistant_message="All 12 tests pass.")
    drained(service)

    tell(f"Later, in a new session, `{_FAILS_LATER}` fails with the same error. The agent is told:")
    told = {
        it: _call(home, f"later-{it}", "PostToolUseFailure", _FAILS_LATER, project=it, error=_ERROR)
        for it in story.PROJECTS
    }
    show_told(told)
    return {_FAILS_LATER: told[_PROJECT]}


def _play_block(home: Path, service: Service) -> dict[str, str]:
    heading("3. You turn your correction into a rule that blocks")
    for rule in service.post(ActionCheck, "check", action=_BREAKS, tool="bash").value.guardrails:
        service.post(LessonDetail, f"lessons/{rule.id}/block")
        tell(f"You run `hotwash lessons block {rule.id}`. Then the agent tries two commands:")
    told = {it: _call(home, f"later-{_PROJECT}", "PreToolUse", it) for it in (_BREAKS, _OBEYS)}
    show(*(("Blocked" if reason else "Runs", command) for command, reason in told.items()))
    return told


def _call(home: Path, session: str, event: str, command: str, *, project: str = _PROJECT, **fields: object) -> str:
    return run_hook(home, event, session, project, tool_name="Bash", tool_input={"command": command}, **fields)
