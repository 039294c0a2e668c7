"""Add the hook to a host's settings file, or take it out, and leave all else in the file as it is."""

import json
import re
import stat
from pathlib import Path
from typing import Any

from hotwash.errors import HotwashError, InvalidMessage
from hotwash.hook.hosts import CLAUDE_CODE, Host
from hotwash.json_input import parse_json
from hotwash.private_files import write_private

_IS_OURS = re.compile(r"""(?:^|/)hotwash['"]? hook(?: --[^;&|]{0,1000}+)?$""")
_MATCHERS = {"PreToolUse": {"matcher": "Bash"}}
_TIMEOUT_SECONDS, _BRIEF_TIMEOUT_SECONDS = 10, 3


def settings_file(host: Host, *, for_user: bool) -> Path:
    """Return the file that a host reads its hooks from, for all projects or for the working folder's."""
    return host.home / host.users_file_name if for_user else Path(host.project_file)


def set_hook(path: Path, command: str | None, host: Host = CLAUDE_CODE) -> bool:
    """Put a command in a settings file, or with None take ours out. Returns whether the file changed."""
    path = path.resolve()  # A link to a dotfiles folder stays a link.
    settings = _read(path, host)
    hooks = dict(settings.get("hooks", {}))
    for event in host.events:
        seconds = _BRIEF_TIMEOUT_SECONDS if event in host.brief_events else _TIMEOUT_SECONDS
        handler = {"type": "command", "command": command, "timeout": seconds}
        ours = {**_MATCHERS.get(event, {}), "hooks": [handler]}
        groups = hooks.get(event, [])
        if command is None or ours not in groups:
            others = [rest for group in groups if (rest := _without_ours(group)) is not None]
            # In the old one's place, as Codex remembers by their places which hooks are trusted.
            place = next((at for at, it in enumerate(groups) if _without_ours(it) is None), len(others))
            hooks[event] = [*others[:place], *([ours] if command else []), *others[place:]]
            if not hooks[event] and (groups or event not in settings.get("hooks", {})):
                del hooks[event]
    if hooks == settings.get("hooks", {}):
        return False
    changed = settings | {"hooks": hooks} if hooks else {name: it for name, it in settings.items() if name != "hooks"}
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o644
    path.parent.mkdir(parents=True, exist_ok=True)
    write_private(path, json.dumps(changed, indent=2, ensure_ascii=False) + "\n")
    path.chmod(mode)
    return True


def _read(path: Path, host: Host) -> dict[str, Any]:
    try:
        raw = path.read_bytes() if path.exists() else b""
        settings = parse_json(raw) if raw.strip() else {}
    except InvalidMessage as error:
        raise HotwashError(f"{path} was left as it is, as it cannot be read: {error}.") from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(hooks.get(event, []), list) for event in host.events):
        raise HotwashError(f"{path} was left as it is: it must be an object, with a list for each event in 'hooks'.")
    return dict(settings)


def _without_ours(group: Any) -> Any:
    """Return a group of handlers without ours, or None where nothing else is left of it."""
    if not isinstance(group, dict) or not isinstance(handlers := group.get("hooks"), list):
        return group
    others = [it for it in handlers if not (isinstance(it, dict) and _IS_OURS.search(str(it.get("command"))))]
    return group if others == handlers else group | {"hooks": others} if others else None
