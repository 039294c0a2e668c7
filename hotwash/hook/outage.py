"""What the hook does when the service is down: start it if the user has asked for that, and tell the user once."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from hotwash.config import read_config
from hotwash.discovery import Address, UnreadableServiceFile, locate, set_service_file_aside
from hotwash.errors import HotwashError
from hotwash.hook.connection import Outage, warn
from hotwash.redaction import redact

Output = dict[str, Any] | None

SECONDS_BETWEEN_STARTS = 60
_SHOWN_EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "Stop")
_MEANWHILE = "Until it is up, the agent gets no lessons and no command is checked. Finished turns are kept for later."
_INSTALLED_IN = Path(__file__).parents[2]


def find_service() -> Address:
    """Return the service's address. A service file that a power cut has damaged counts as none."""
    try:
        return locate()
    except UnreadableServiceFile as error:
        set_service_file_aside(error.path)  # A service that runs writes it again.
        return locate()


def end_outages(home: Path) -> None:
    """Forget every outage in a home whose service has come up, as the hook may not run before it is down again."""
    for path in (home / "hooks").glob("outage-*"):
        with suppress(OSError):
            path.unlink()


def minding_outages(
    address: Address, event: str, handle: Callable[[], Output], is_a_script: Callable[[], bool]
) -> Output:
    """Handle an event. If the service is down, start it where that is allowed, and add a message for the user."""
    try:
        output = handle()
    except HotwashError as error:
        if not (message := _react_to_outage(address, event, is_a_script)):
            raise
        warn(str(error))
        return {"systemMessage": message}
    if message := _react_to_outage(address, event, is_a_script):
        return (output or {}) | {"systemMessage": message}
    return output


def _react_to_outage(address: Address, event: str, is_a_script: Callable[[], bool]) -> str:
    """Act on a call that found the service down, and return the message for the user if one is due."""
    outage = Outage(address)
    if not outage.forget("down") or event == "SessionEnd":
        return ""
    if url := read_config().get("url"):
        news = f"Hotwash at {redact(str(url))} is not answering. Check that service, and HOTWASH_URL."
    elif not (_INSTALLED_IN / "workers" / "interfaces" / "local").is_dir():
        news = "Hotwash is not running, and only its client is installed here. Start the service, or set HOTWASH_URL."
    else:
        news = _revive(address.home)
    if event not in _SHOWN_EVENTS or outage.has("told"):
        return ""
    # Nobody may read what a script's session prints, so that does not count as telling the user.
    return f"{news} {_MEANWHILE}" if outage.note("printed" if is_a_script() else "told") else ""


def _revive(home: Path) -> str:
    """Start the local service if it is wanted and not running, and return what to tell the user."""
    from hotwash import launching

    start, tried = f"`{_command()} start`", home / "hooks" / "outage-start.tried"
    not_running = f"Hotwash is not running. Start it with {start}."
    if not (home / launching.WANTED_FILE).exists():
        return not_running
    try:
        with launching.open_lock(home) as lock:
            if not launching.take(lock):
                return f"Hotwash is starting, or is not answering. If that lasts, run `{_command()} doctor`."
            # Again, as a `stop` may have come in between. A start that fails is not repeated at every call.
            if not (home / launching.WANTED_FILE).exists() or _is_recent(tried):
                return not_running
            tried.touch()
            with launching.open_log(home) as log:
                launching.launch(home, launching.read_recipe(home), lock, log)
    except (HotwashError, OSError):
        return not_running
    return f"Hotwash was not running, and is being started. If it does not come up, {start} says why."


def _is_recent(path: Path) -> bool:
    with suppress(FileNotFoundError):
        return 0 <= time.time() - path.stat().st_mtime < SECONDS_BETWEEN_STARTS
    return False


def _command() -> str:
    """Return what the user types for `hotwash`, which in a clone is not on the PATH."""
    import shlex

    script = _INSTALLED_IN / "ops" / "run"
    return shlex.quote(str(script)) if Path(sys.prefix) == _INSTALLED_IN / ".venv" and script.exists() else "hotwash"
