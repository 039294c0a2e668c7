"""The coding agents that the hook serves, and which of them sent an event."""

import os
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from hotwash.errors import HotwashError

if TYPE_CHECKING:
    from hotwash.hook.handling import Hook

Payload = dict[str, Any]

_CURSORS_FIELDS = frozenset({"cursor_version", "workspace_roots", "conversation_id"})


class Host(NamedTuple):
    """A host. Its adapter is loaded only when it is needed, so that no host waits for another's."""

    name: str
    """The value of `--host`, and the agent that it reports as unless another is set."""
    title: str
    package: str
    hook_class: str
    project_file: str
    home_variable: str
    usual_home: str
    users_file_name: str
    brief_events: tuple[str, ...] = ()
    """The events that get a short timeout, as the host warns of one above three seconds there."""

    @property
    def home(self) -> Path:
        """The folder of the user's settings and transcripts."""
        return Path(os.environ.get(self.home_variable) or self.usual_home).expanduser()

    @property
    def events(self) -> Mapping[str, str]:
        """The events that are installed."""
        return dict(import_module(self.package).EVENTS)

    @property
    def needs_handling(self) -> Callable[[Payload], bool]:
        """Says whether an event calls for any work."""
        test: Callable[[Payload], bool] = import_module(self.package).needs_handling
        return test

    @property
    def hook(self) -> "type[Hook]":
        """The class that handles its events."""
        found: type[Hook] = getattr(import_module(f"{self.package}.events"), self.hook_class)
        return found


CLAUDE_CODE = Host(
    name="claude-code",
    title="Claude Code",
    package="hotwash.hook.claude_code",
    hook_class="ClaudeCodeHook",
    project_file=".claude/settings.local.json",
    home_variable="CLAUDE_CONFIG_DIR",
    usual_home="~/.claude",
    users_file_name="settings.json",
)
CODEX = Host(
    name="codex",
    title="Codex",
    package="hotwash.hook.codex",
    hook_class="CodexHook",
    project_file=".codex/hooks.json",
    home_variable="CODEX_HOME",
    usual_home="~/.codex",
    users_file_name="hooks.json",
    brief_events=("Interrupt", "SessionEnd"),
)
HOSTS = {it.name: it for it in (CLAUDE_CODE, CODEX)}


def host_named(name: str) -> Host:
    """Return the host for a value of `--host`."""
    if (host := HOSTS.get(name.strip().lower())) is None:
        raise HotwashError(f"There is no hook for {name!r}. --host takes {' or '.join(HOSTS)}.")
    return host


def host_of(payload: Payload, named: str | None) -> Host | None:
    """Return the host that sent an event, or None for Cursor, which loads Claude Code's settings too."""
    if not _CURSORS_FIELDS.isdisjoint(payload):
        return None
    if named:
        return host_named(named)
    # Hooks that were copied from Claude Code's settings name no host.
    is_a_rollout = str(payload.get("transcript_path")).rpartition("/")[2].startswith("rollout-")
    return CODEX if is_a_rollout else CLAUDE_CODE
