"""What the hook remembers of a session from one event to the next, in the home's `hooks` folder."""

import json
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from hotwash.private_files import write_private
from hotwash.projects import project_of_folder

try:  # As `random` does. `hashlib` loads OpenSSL, which would add 5% to the hook before each command.
    _sha256 = import_module("_sha2" if sys.version_info >= (3, 12) else "_sha256").sha256
except ImportError:
    _sha256 = import_module("hashlib").sha256


class State:
    """A session's state file. The first release wrote `offset` and `briefing_id`."""

    def __init__(self) -> None:  # Not a dataclass, whose import would slow every run of the hook.
        self.folder = ""
        """Where the session started."""
        self.folder_is_a_guess = False
        """`folder` came from an event that may have followed a `cd`."""
        self.transcript = ""
        self.offset = -1
        """Where the transcript's unreported part starts, or -1 before the first report."""
        self.briefing_id = ""
        """The briefing of a turn that began under the first release."""
        self.task = ""
        """The title of the last turn that was reported."""
        self.prompt_id = ""
        """The host's name for the running turn."""
        self.reported: list[str] = []
        """The latest turns, by goal id, or by the host's name where the transcript did not have them yet."""
        self.held = ""
        """The goal id of a turn that waits for its background work."""
        self.background: list[str] = []
        """The background tasks of earlier turns, which no later turn waits for."""
        self.running: list[str] = []
        """The background tasks that ran as the agent last stopped."""
        self.subagent_calls: dict[str, int] = {}
        """How many calls of each subagent have been reported."""
        self.hears_starts = False
        """The host sends `SessionStart`, so a compaction need not be looked for in the transcript."""
        self.compacted_at = -1
        """The offset of the last compaction that was noticed."""
        self.new_context = False
        """The agent has a new context, and the service has not been told so yet."""
        self.questions = 0
        """How often the agent has been asked for a note."""
        self.asked_in_turn = False
        self.awaited_note: dict[str, str] = {}
        """The goal id and the origin of the turn that the agent was asked about as it stopped."""


class Session:
    """One session's state, and a journal of its running turn for when the host keeps no transcript."""

    def __init__(self, home: Path, name: str) -> None:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / "hooks").mkdir(mode=0o700, exist_ok=True)
        self.name, self.file = name, home / "hooks" / f"{digest(name)}.json"
        self.journal = self.file.with_suffix(".jsonl")
        self.state = _read_state(self.file)
        self._saved = json.dumps(vars(self.state))

    @property
    def scope(self) -> dict[str, str]:
        """The `session_id` and the `project` for a request or a message."""
        folder = self.state.folder
        return {"session_id": self.name} | ({"project": project_of_folder(folder)} if folder else {})

    def save(self) -> None:
        """Write the state, if it has changed."""
        if (state := json.dumps(vars(self.state))) != self._saved:
            write_private(self.file, state)
            self._saved = state

    def note_down(self, *entries: dict[str, Any]) -> None:
        """Add masked entries to the journal. It takes one write, as the hooks of parallel calls run at once."""
        with os.fdopen(os.open(self.journal, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "wb", 0) as file:
            file.write("".join(f"{json.dumps(it)}\n" for it in entries).encode())


def digest(text: str) -> str:
    """Return a name for a text that is safe in a path."""
    return str(_sha256(text.encode(errors="replace")).hexdigest()[:32])


def _read_state(path: Path) -> State:
    state = State()
    try:
        stored = dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return state
    vars(state).update({name: stored[name] for name, it in vars(state).items() if type(stored.get(name)) is type(it)})
    return state
