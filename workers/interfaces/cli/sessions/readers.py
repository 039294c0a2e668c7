"""What the import needs of each host. A host's reader is a module beside this one, and is listed in `finding.py`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hotwash.hook.hosts import Host
from hotwash.hook.transcript import Entry
from hotwash.hook.turns import HostTurn
from workers.interfaces.cli.sessions.transcripts import TranscriptFile


@dataclass(frozen=True)
class PastSession:
    """What one transcript holds."""

    name: str
    """The `session_id` that the host gives its hook."""
    folder: str
    """Where it started."""
    turns: Sequence[HostTurn]
    """In order, under the goal ids that the hook gives them, and with their subagents' calls."""
    may_go_on: bool = False
    """Nothing shows that its last turn has ended."""
    was_asked_for_notes: bool = False
    """The hook asked for a debrief, so a note in a reply is one."""
    remote: str = ""
    """The URL of its repository, if the host recorded that. It names the project once the folder is gone."""
    reported: frozenset[str] = frozenset()
    """The goal ids of the turns that the hook has reported under other ids."""
    other_ids: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By goal id, the ids that an earlier release's hook may have given a turn."""


@dataclass(frozen=True)
class Reader:
    """How to find and read the transcripts of one host."""

    host: Host
    folder: str
    """The folder in the host's home that holds its transcripts."""
    recognises: Callable[[Sequence[Entry]], bool]
    """Whether a file with these first entries is one of its transcripts."""
    read: Callable[[TranscriptFile, Path], PastSession | None]
    """Read a transcript, given Hotwash's home. It returns None for a subagent's, which is read with its session."""
