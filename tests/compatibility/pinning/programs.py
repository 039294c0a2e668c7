"""Freeze what users keep around a release: a client script, settings, the hook's settings and a home's outbox."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from hotwash import AsyncClient, Client
from tests.compatibility.release import HOME_STAND_IN, PROGRAM_STAND_IN, RELEASE_STAND_IN, replace_in_hook_state
from tests.support.up import HOTWASH, environment, run_cli
from workers.settings import Settings

_TEMPLATES = Path(__file__).with_name("templates")
_OFFLINE_GOAL = """
from hotwash import Client
with Client(agent="offline-bot").goal("Rotate the logs", goal_id="offline") as goal:
    goal.summary = "I ran it with token=self.token"
    goal.learn("Compress the logs before rotating them.")
"""
_SESSION = {
    "session_id": "s-1",
    "transcript_path": "transcript.jsonl",
    "cwd": "/src/shop",
    "permission_mode": "default",
}
_PAYLOADS = [
    {"hook_event_name": "UserPromptSubmit", "prompt": "Build the indexes"},
    {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "git force-push shared branch"}},
    {"hook_event_name": "Stop", "stop_hook_active": False, "last_assistant_message": "The indexes are built."},
]


def _line(role, block):
    return {"type": role, "message": {"role": role, "content": [block]}}


def _turn(prompt, command, reply):
    return [
        _line("user", {"type": "text", "text": prompt}),
        _line("assistant", {"type": "tool_use", "id": command, "name": "Bash", "input": {"command": command}}),
        _line("user", {"type": "tool_result", "tool_use_id": command, "content": "ok", "is_error": False}),
        _line("assistant", {"type": "text", "text": reply}),
    ]


def left_out_of_the_templates():
    """Return the settings that `hotwash.toml` does not give, and the calls that `client_script.py` does not make."""
    given = tomllib.loads((_TEMPLATES / "hotwash.toml").read_text())
    script = (_TEMPLATES / "client_script.py").read_text()
    left_out = [f"the setting {name}" for name in Settings.model_fields if name not in given]
    for client, call in ((Client, r"(?<!await )(?<!async with )client"), (AsyncClient, r"(?:await|async with) client")):
        called = re.findall(rf"{call}\.(\w+)\(", script)
        left_out += [f"{client.__name__}.{name}" for name in dir(client) if name[0] != "_" and name not in called]
    return left_out


def pin_programs(release, scratch):
    """Copy the templates, and keep the files that the hook and the client write while no service runs."""
    for name in ("client_script.py", "hotwash.toml"):
        release.write(name, (_TEMPLATES / name).read_bytes())

    home, settings = scratch / "offline-home", scratch / "settings.json"
    run_cli("hook", "install", "--settings", settings, "--namespace", "shop", "--agent", "coder", home=home)
    installed = settings.read_text().replace(HOTWASH, PROGRAM_STAND_IN).replace(str(home), HOME_STAND_IN)
    release.write("hook/settings.json", installed.encode())
    release.write_lines("hook/payloads.jsonl", (_SESSION | it for it in _PAYLOADS))

    # The release reports a session's first turn. A later one has to send it, and go on from the second.
    first = _turn("List the tables", "make tables", "There are three tables.")
    release.write_lines("hook/transcript.jsonl", first)
    stop = json.dumps(_SESSION | {"hook_event_name": "Stop"})
    run_cli("hook", "--namespace=shop", "--agent=coder", stdin=stop, cwd=release.folder / "hook", home=home)
    release.write_lines("hook/transcript.jsonl", first + _turn("Build the indexes", "make indexes", "They are built."))
    subprocess.run([sys.executable, "-c", _OFFLINE_GOAL], env=environment(home=home), check=True, capture_output=True)
    assert len(list(home.glob("outbox/*/*.json"))) == 2
    replace_in_hook_state(home, release.folder, RELEASE_STAND_IN)
    shutil.copytree(home, release.folder / "home")
