"""`hook install` and `hook uninstall`, as both the full command line and the light client's run them."""

import shlex
import sys
from pathlib import Path
from typing import NamedTuple

from hotwash.config import home_of, read_config, read_identity
from hotwash.hook.hosts import CLAUDE_CODE, CODEX, Host
from hotwash.hook.installing import set_hook, settings_file


class SettingsChange(NamedTuple):
    """What was done, as `--json` prints it and as lines for a person."""

    json: dict[str, object]
    lines: list[str]


def install_hook(
    host: Host, file: Path | None, *, for_user: bool, namespace: str | None, agent: str | None, debrief: bool
) -> SettingsChange:
    """Put this program's hook in a host's settings: in `file`, or else in the user's or the project's."""
    path, config = file or settings_file(host, for_user=for_user), read_config()
    options = {} if host is CLAUDE_CODE else {"host": host.name}
    options |= ({"home": str(home_of(config))} if "home" in config else {}) | read_identity(namespace, agent)
    flags = [*(f"--{name}={it}" for name, it in options.items()), *(["--debrief"] if debrief else [])]
    command = shlex.join([str(Path(sys.argv[0]).absolute()), "hook", *flags])
    changed = set_hook(path, command, host)
    lines = [f"The hook is {'now' if changed else 'already'} in {path}. It takes effect in a new {host.title} session."]
    if "namespace" in options:
        lines.append(f"It learns in the namespace {options['namespace']}, until you install it again with another.")
    if host is CODEX:
        lines.append("Codex skips a new or changed hook until you trust it: start `codex`, and review it in /hooks.")
    if host is CODEX and not (for_user or file):
        lines.append("Codex must trust this folder too. The file holds a path of this machine, so keep it out of git.")
    if debrief:
        lines.append(
            "When you correct the agent or decide something, or after it gets past several failures, the hook asks it "
            f"for a short note. It never asks in {'`codex exec`' if host is CODEX else 'print mode'}. To turn the "
            "notes off, install the hook again with --no-debrief."
        )
    return SettingsChange(
        {"settings": str(path.absolute()), "command": command, "changed": changed, "debrief": debrief}, lines
    )


def uninstall_hook(host: Host, file: Path | None, *, for_user: bool) -> SettingsChange:
    """Take the hook out of a host's settings."""
    path = file or settings_file(host, for_user=for_user)
    changed = set_hook(path, None, host)
    said = f"The hook is {'no longer' if changed else 'not'} in {path}."
    return SettingsChange({"settings": str(path.absolute()), "changed": changed}, [said])
