"""Read Claude Code's past transcripts, with the code that the hook reads them by."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from hotwash.hook.claude_code.entries import ClaudeCodeTurn, turns_in
from hotwash.hook.claude_code.subagents import Subagents
from hotwash.hook.debrief import OPENING
from hotwash.hook.hosts import CLAUDE_CODE
from hotwash.hook.session import Session
from hotwash.hook.transcript import Entry
from workers.interfaces.cli.sessions.first_release import FirstReleaseIds
from workers.interfaces.cli.sessions.readers import PastSession, Reader
from workers.interfaces.cli.sessions.transcripts import TranscriptFile

_WITHOUT_A_MESSAGE = {"summary": "leafUuid", "file-history-snapshot": "snapshot", "queue-operation": "sessionId"}


def _is_message(entry: Entry) -> bool:
    return entry.get("type") in ("user", "assistant") and isinstance(entry.get("message"), dict)


def _recognises(opening: Sequence[Entry]) -> bool:
    return any(
        _is_message(it) or _WITHOUT_A_MESSAGE.get(str(it.get("type"))) in it or {"type", "sessionId"} <= it.keys()
        for it in opening
    )


class _Scan:
    """Passes on the entries that turns are made of, and notes what they say of the session."""

    def __init__(self, file: TranscriptFile) -> None:
        self._file, self.first_release = file, FirstReleaseIds()
        self.name, self.folder = file.path.stem, ""
        self.has_own_messages = self.has_ended = self.was_asked = False

    def __iter__(self) -> Iterator[Entry]:
        for entry in self._file.entries():
            self.first_release.see(entry)
            if entry.get("type") == "attachment":
                self.was_asked |= OPENING in str(entry.get("attachment"))
                yield entry
            elif _is_message(entry):
                self._note(entry)
                yield entry

    def _note(self, entry: Entry) -> None:
        if isinstance(folder := entry.get("cwd"), str):
            self.folder = self.folder or folder
        # A resumed session starts with copies, which may keep the name of the one before.
        if isinstance(name := entry.get("sessionId"), str) and name.strip():
            self.name = name
        if not entry.get("isSidechain"):
            self.has_own_messages = True
            self.has_ended = entry["type"] == "assistant" and entry["message"].get("stop_reason") != "tool_use"


def _read(file: TranscriptFile, home: Path) -> PastSession | None:
    if file.path.parent.name == "subagents" and file.path.name.startswith("agent-"):
        return None
    scan = _Scan(file)
    turns = turns_in(scan, session=file.path.stem)
    if turns and not scan.has_own_messages:
        return None
    subagents = Subagents(file.path, {}, {})
    for turn in turns:
        subagents.add_to(turn)
    hook, old_ids = Session(home, scan.name), scan.first_release.by_offset(scan.name, file.path.stat().st_size)
    return PastSession(
        name=scan.name,
        folder=hook.state.folder or _starting_folder(scan.folder, file.path.parent.name),
        turns=turns,
        may_go_on=bool(turns) and (not scan.has_ended or _is_waiting(turns[-1]) or hook.journal.exists()),
        was_asked_for_notes=scan.was_asked or bool(hook.state.questions) or any(it.was_asked for it in turns),
        reported=frozenset(it.goal_id for it in turns if it.prompt_id in hook.state.reported),
        other_ids={it.goal_id: old_ids.get(it.offset, []) for it in turns},
    )


def _is_waiting(turn: ClaudeCodeTurn) -> bool:
    return not turn.reply or any(it.in_background or (it.output is None and not it.refused) for it in turn.calls)


def _starting_folder(first: str, kept_under: str) -> str:
    """Undo a `cd` from before the transcript's first entry. Claude Code names its folder after the starting one."""
    above = map(str, PurePosixPath(first).parents)
    return next((it for it in above if re.sub(r"[^a-zA-Z0-9]", "-", it) == kept_under), first)


READER = Reader(CLAUDE_CODE, "projects", _recognises, _read)
