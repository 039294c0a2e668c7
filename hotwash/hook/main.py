"""`hotwash hook`: one event in, at most one JSON object out, and exit status 0 whatever happens."""

import json
import os
import sys
from collections.abc import Sequence

from hotwash.config import PREFIX, home_of, read_config
from hotwash.discovery import locate
from hotwash.errors import HotwashError
from hotwash.hook.events import HANDLERS, Hook, warn

DEFAULT_AGENT, DEFAULT_TIMEOUT_SECONDS = "claude-code", 1.0
OPTIONS = ("home", "namespace", "agent", "timeout")


def run(arguments: Sequence[str]) -> None:
    try:
        _handle(_options(arguments))
    except Exception as error:
        warn(str(error) if isinstance(error, HotwashError) else repr(error))


def _options(arguments: Sequence[str]) -> dict[str, str]:
    """Not argparse, whose exit status for wrong usage means "block" to Claude Code."""
    words = [word for it in arguments if it != "--json" for word in (it.split("=", 1) if it[:2] == "--" else [it])]
    given = {name.removeprefix("--"): value for name, value in zip(words[::2], words[1::2], strict=False)}
    if len(words) % 2 or not given.keys() <= set(OPTIONS):
        raise HotwashError(f"Its options are {', '.join(f'--{name}' for name in OPTIONS)}, each with a value.")
    return given


def _handle(options: dict[str, str]) -> None:
    payload = json.loads(sys.stdin.buffer.read())
    event = payload.get("hook_event_name")
    if event not in HANDLERS:
        return
    if home := options.get("home") or os.environ.get(f"{PREFIX}HOME", "").strip():
        os.environ[f"{PREFIX}HOME"] = str(home_of({"home": home}))
    if transcript := payload.get("transcript_path"):
        payload["transcript_path"] = os.path.abspath(os.path.expanduser(transcript))  # noqa: PTH100, PTH111
    os.chdir("/")  # A hotwash.toml in a cloned repository must not decide where prompts are sent.
    settings = {"agent": DEFAULT_AGENT} | read_config() | options
    seconds = float(options.get("timeout", DEFAULT_TIMEOUT_SECONDS))
    who: dict[str, str] = {name: str(settings[name]) for name in ("namespace", "agent") if name in settings}
    if output := HANDLERS[event](Hook(locate(), who, payload, seconds=seconds)):
        print(json.dumps({"hookSpecificOutput": {"hookEventName": event, **output}}))
