"""Have the user's own service manager start the service at login: systemd on Linux, and launchd on macOS."""

import hashlib
import os
import plistlib
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar

from hotwash.config import home_of
from hotwash.errors import HotwashError
from hotwash.launching import LOG_FILE, Recipe
from hotwash.private_files import write_private

# Longer than a supervisor takes to stop its children.
_STOP_SECONDS = 25
_RESTART_SECONDS = 30


class Manager(ABC):
    """One home's entry with a service manager. The entry holds no secret: the service reads those from its recipe."""

    name: ClassVar[str]
    program: ClassVar[str]

    def __init__(self, home: Path) -> None:
        self._home = home
        is_usual = home.resolve() == home_of({}).resolve()
        self._suffix = "" if is_usual else f"-{hashlib.sha256(bytes(home.resolve())).hexdigest()[:8]}"

    @property
    @abstractmethod
    def file(self) -> Path:
        """Where the entry is written."""

    def install(self, recipe: Recipe) -> bool:
        """Write the entry, so that it takes effect at the next login. Returns whether it changed."""
        variables = {name: it for name in ("HOTWASH_HOME", "PYTHONPATH") if (it := recipe.environment.get(name))}
        command = [*recipe.command, "--at-login"]
        if odd := next((it for it in (*command, *variables.values()) if not it.isprintable()), None):
            raise HotwashError(f"{self.name} cannot be given the path {odd!r}. Use one with printable characters.")
        text = self._entry(command, variables)
        if self.file.exists() and self.file.read_bytes() == text.encode():
            return False
        self.file.parent.mkdir(parents=True, exist_ok=True)
        write_private(self.file, text)
        self.file.chmod(0o644)
        return True

    def uninstall(self) -> bool:
        """Stop the service if the manager runs it, and remove the entry. Returns whether there was one."""
        if not self.file.exists():
            return False
        self.stop()
        self.file.unlink()
        return True

    @abstractmethod
    def start(self) -> str:
        """Have the manager start the service now. Returns its error, or ""."""

    @abstractmethod
    def stop(self) -> str:
        """Have the manager stop the service until the next login. Returns its error, or ""."""

    @abstractmethod
    def _entry(self, command: list[str], variables: dict[str, str]) -> str: ...

    def _ask(self, *arguments: str) -> str:
        try:
            done = subprocess.run(
                [self.program, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                timeout=2 * _STOP_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return str(error)
        return (" ".join(done.stderr.split()) or f"exit status {done.returncode}") if done.returncode else ""


class Systemd(Manager):
    """A systemd user unit."""

    name, program = "systemd", "systemctl"

    @property
    def file(self) -> Path:
        """The unit, in the user's own folder of units."""
        folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config").absolute()
        return folder / "systemd" / "user" / f"hotwash{self._suffix}.service"

    @property
    def _link(self) -> Path:
        return self.file.parent / "default.target.wants" / self.file.name

    def install(self, recipe: Recipe) -> bool:
        """Write the unit and enable it. The link is made here, as `systemctl enable` needs a manager that runs."""
        changed = super().install(recipe)
        if self._link.resolve() == self.file.resolve():
            return changed
        self._link.parent.mkdir(exist_ok=True)
        self._link.unlink(missing_ok=True)
        self._link.symlink_to(self.file)
        return True

    def uninstall(self) -> bool:
        """Stop, disable and remove the unit. Returns whether there was one."""
        self._link.unlink(missing_ok=True)
        if changed := super().uninstall():
            self._ask("--user", "daemon-reload")
        return changed

    def start(self) -> str:
        """Load the unit and start it."""
        return self._ask("--user", "daemon-reload") or self._ask("--user", "start", self.file.name)

    def stop(self) -> str:
        """Stop the unit, which also cancels a restart that is due."""
        return self._ask("--user", "stop", self.file.name)

    def _entry(self, command: list[str], variables: dict[str, str]) -> str:
        lines = [
            "# Written by `hotwash autostart install`. `hotwash autostart uninstall` removes it.",
            "[Unit]",
            "Description=Hotwash",
            "StartLimitIntervalSec=600",
            "StartLimitBurst=10",
            "",
            "[Service]",
            *(f"Environment={_quoted(f'{name}={value}')}" for name, value in variables.items()),
            # Through a shell, as systemd refuses a program whose own path holds a quote or a backslash.
            f"ExecStart=/bin/sh -c 'exec \"$$@\"' hotwash {' '.join(_quoted(it).replace('$', '$$') for it in command)}",
            "Restart=on-failure",
            f"RestartSec={_RESTART_SECONDS}",
            "KillMode=mixed",  # The supervisor stops its children in order, with Redis last.
            f"TimeoutStopSec={_STOP_SECONDS}",
            "",
            "[Install]",
            "WantedBy=default.target",
        ]
        return "\n".join(lines) + "\n"


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


class Launchd(Manager):
    """A launchd agent."""

    name, program = "launchd", "launchctl"

    @property
    def file(self) -> Path:
        """The property list, in the user's own folder of agents."""
        return Path.home() / "Library" / "LaunchAgents" / f"local.hotwash{self._suffix}.plist"

    def start(self) -> str:
        """Load the agent, which starts it. One that is loaded is unloaded first, so that its file is read again."""
        self.stop()
        return self._ask("bootstrap", f"gui/{os.getuid()}", str(self.file))

    def stop(self) -> str:
        """Unload the agent. Its file stays, so the next login loads it again."""
        return self._ask("bootout", f"gui/{os.getuid()}/{self.file.stem}")

    def _entry(self, command: list[str], variables: dict[str, str]) -> str:
        entry = {
            "Label": self.file.stem,
            "ProgramArguments": command,
            "EnvironmentVariables": variables,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": _RESTART_SECONDS,
            "ExitTimeOut": _STOP_SECONDS,
            "ProcessType": "Interactive",  # An agent waits for each recall, so the service must not be throttled.
            "StandardErrorPath": str(self._home / LOG_FILE),
        }
        return plistlib.dumps(entry).decode()


def manager_for(home: Path) -> Manager:
    """Return this platform's service manager, whether or not it is installed."""
    return Launchd(home) if sys.platform == "darwin" else Systemd(home)


def require_program(manager: Manager) -> None:
    """Raise where a service manager is not installed."""
    if not shutil.which(manager.program):
        raise HotwashError(
            f"Starting at login needs {manager.name}, and `{manager.program}` is not on the PATH. "
            "Run `hotwash start` from your login script or from cron's @reboot."
        )
