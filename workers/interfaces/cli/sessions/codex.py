"""Read Codex's past rollouts, with the code that the hook reads them by."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from hotwash.hook.codex.calls import text_of
from hotwash.hook.codex.rollout import turns_in
from hotwash.hook.codex.subagents import add_subagents
from hotwash.hook.debrief import OPENING
from hotwash.hook.hosts import CODEX
from hotwash.hook.session import Session
from hotwash.hook.transcript import Entry, as_object
from workers.interfaces.cli.sessions.readers import PastSession, Reader
from workers.interfaces.cli.sessions.transcripts import TranscriptFile

_KINDS = ("session_meta", "turn_context", "event_msg", "response_item")


def _recognises(opening: Sequence[Entry]) -> bool:
    return any(it.get("type") in _KINDS and isinstance(it.get("payload"), dict) for it in opening)


class _Scan:
    """Passes on the entries, and notes what they say of the session."""

    def __init__(self, file: TranscriptFile) -> None:
        self._file = file
        self.folder, self.was_asked = "", False

    def __iter__(self) -> Iterator[Entry]:
        for entry in self._file.entries():
            payload = as_object(entry.get("payload"))
            if entry.get("type") in ("session_meta", "turn_context") and isinstance(payload.get("cwd"), str):
                self.folder = self.folder or payload["cwd"]
            self.was_asked |= payload.get("role") == "developer" and OPENING in text_of(payload)
            yield entry


def _read(file: TranscriptFile, home: Path) -> PastSession | None:
    facts = next((as_object(it.get("payload")) for it in file.opening() if it.get("type") == "session_meta"), {})
    # Beside subagents, Codex starts threads of its own, such as to review an approval.
    if not as_object(facts.get("source")).keys().isdisjoint({"subagent", "internal"}):
        return None
    name, scan = str(facts.get("id") or file.path.stem), _Scan(file)
    turns = turns_in(scan, session=name)
    for turn in turns:
        add_subagents(turn, file.path)
    hook = Session(home, name)
    return PastSession(
        name=name,
        folder=hook.state.folder or scan.folder,
        turns=turns,
        may_go_on=bool(turns) and not turns[-1].has_ended,
        was_asked_for_notes=scan.was_asked or bool(hook.state.questions) or any(it.was_asked for it in turns),
        remote=str(as_object(facts.get("git")).get("repository_url") or ""),
    )


READER = Reader(CODEX, "sessions", _recognises, _read)
