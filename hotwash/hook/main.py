"""`hotwash hook`: one event in, at most one JSON object out, and exit status 0 whatever happens."""

import gc
import json
import os
import sys
from collections.abc import Sequence

from hotwash.errors import HotwashError
from hotwash.hook.hosts import Payload, host_of

DEFAULT_TIMEOUT_SECONDS = 1.0
OPTIONS, FLAGS = ("host", "home", "namespace", "agent", "timeout"), ("--debrief", "--no-debrief", "--json")


def is_an_event(arguments: Sequence[str]) -> bool:
    """Whether a command line is a host's call of the hook. An agent waits for each, so no parser is loaded for it."""
    is_for_a_person = list(arguments[1:2]) in (["install"], ["uninstall"]) or "--help" in arguments
    return list(arguments[:1]) == ["hook"] and not is_for_a_person and not os.isatty(0)


def run(arguments: Sequence[str]) -> None:
    """Handle the event on standard input, and print the answer to it. The process is to end after this."""
    gc.disable()  # The hook leaves next to no cycles, and looking for them takes a tenth of its time.
    try:
        if output := answer(arguments, json.loads(sys.stdin.buffer.read())):
            print(json.dumps(output))
    except Exception as error:
        from hotwash.hook.connection import warn

        warn(str(error) if isinstance(error, HotwashError) else repr(error))
    gc.freeze()  # Python looks once more as it ends.


def answer(arguments: Sequence[str], payload: Payload) -> Payload | None:
    """Handle one event. This changes the working folder, and the environment."""
    options = _options(arguments)
    if (host := host_of(payload, options.get("host"))) is None:
        return None
    for name in ("transcript_path", "agent_transcript_path"):
        if path := payload.get(name):
            payload[name] = os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111
    if not host.needs_handling(payload):
        return None
    # Only now, as most of the events that follow a call end above.
    from hotwash.config import PREFIX, home_of, read_config
    from hotwash.hook.outage import find_service, minding_outages

    if home := options.get("home") or os.environ.get(f"{PREFIX}HOME", "").strip():
        os.environ[f"{PREFIX}HOME"] = str(home_of({"home": home}))
    os.chdir("/")  # A hotwash.toml in a cloned repository must not decide where prompts are sent.
    settings = {"agent": host.name} | read_config() | options
    seconds = float(options.get("timeout", DEFAULT_TIMEOUT_SECONDS))
    who: dict[str, str] = {name: str(settings[name]) for name in ("namespace", "agent") if name in settings}
    debrief = "--debrief" in arguments and "--no-debrief" not in arguments
    hook = host.hook(address := find_service(), who, payload, seconds=seconds, debrief=debrief)
    return minding_outages(address, payload["hook_event_name"], hook.handle, hook.is_a_script)


def _options(arguments: Sequence[str]) -> dict[str, str]:
    """Read the options without argparse, whose exit status for wrong usage means "block" to Claude Code."""
    words = [word for it in arguments if it not in FLAGS for word in (it.split("=", 1) if it[:2] == "--" else [it])]
    given = {name.removeprefix("--"): value for name, value in zip(words[::2], words[1::2], strict=False)}
    if len(words) % 2 or not given.keys() <= set(OPTIONS):
        named = ", ".join(f"--{name}" for name in OPTIONS)
        raise HotwashError(f"The hook's options are {named}, each with a value, and --debrief.")
    return given
