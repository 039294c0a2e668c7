"""Use a program as a person at a terminal does."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support.waiting import until


class Terminal:
    """Runs a host in a project's folder, with an environment of its own."""

    project: Path
    environment: dict[str, str]
    _socket: Path

    def run(self, *command: str) -> subprocess.CompletedProcess[str]:
        """Run a command in the project, with the host's environment."""
        return subprocess.run(
            command, cwd=self.project, env=self.environment, input="", capture_output=True, text=True, timeout=120
        )

    @contextmanager
    def showing(self, *command: str) -> Iterator[None]:
        """Keep a command running for the length of the block, in a tmux server of its own."""
        self._tmux("new-session", "-d", "-x", "160", "-y", "120", *command)
        try:
            yield
        finally:
            self._tmux("kill-server")

    def screen(self) -> str:
        """Return what the user sees."""
        return self._tmux("capture-pane", "-p")

    def wait_for(self, text: str) -> None:
        """Wait until the screen shows a text."""
        try:
            until(lambda: text in self.screen(), what=repr(text), seconds=30)
        except BaseException:
            print(self.screen().strip())
            raise

    def press(self, *keys: str) -> None:
        """Press keys, by tmux's names for them."""
        for key in keys:
            time.sleep(0.5)  # Keys that come at once are taken for pasted text.
            self._tmux("send-keys", key)

    def enter(self, text: str) -> None:
        """Type a line."""
        time.sleep(0.5)
        self._tmux("send-keys", "-l", text)
        self.wait_for(text[-20:])  # On a busy machine, Enter would else be read with the text.
        self.press("Enter")

    def _tmux(self, *arguments: str) -> str:
        return self.run("tmux", "-S", str(self._socket), *arguments).stdout
