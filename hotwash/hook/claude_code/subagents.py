"""Add to a turn what its subagents did, which Claude Code keeps in transcripts of their own."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from hotwash.hook.claude_code.entries import ClaudeCodeTurn, turns_in
from hotwash.hook.stamps import SAFE_ID
from hotwash.hook.transcript import has_content, read_entries

_MAX_DEPTH = 5


class Subagents:
    """The subagents of one transcript.

    `taken` counts the calls of each that earlier turns have, as one may work on through several turns.
    `paths` has the transcripts that the host has named.
    """

    def __init__(self, transcript: Path, taken: Mapping[str, int], paths: Mapping[str, str]) -> None:
        self._folders = (transcript.parent / transcript.stem / "subagents", transcript.parent)
        self.taken, self._paths = dict(taken), paths

    def add_to(self, turn: ClaudeCodeTurn, depth: int = 0) -> None:
        """Put the subagents' calls among the turn's own, with any reason that the user gave for refusing one."""
        places = dict.fromkeys(self._interrupted_in(turn), len(turn.calls)) | turn.subagents
        for name, place in reversed(sorted(places.items(), key=lambda it: it[1])):  # noqa: C413
            if depth < _MAX_DEPTH and (work := self._work_of(name)):
                self.add_to(work, depth + 1)
                # Events tell of a subagent's calls too.
                known = {id(it) for key, it in work.calls_by_id.items() if key in turn.calls_by_id}
                new = [it for it in work.calls[self.taken.get(name, 0) :] if id(it) not in known]
                self.taken[name] = len(work.calls)
                turn.calls[place:place] = new
                turn.subagent_read_outside |= work.read_outside
                before_reply = len(turn.said) - bool(turn.reply)
                turn.said[before_reply:before_reply] = [it for it in work.said if it.refused in new]

    def _work_of(self, name: str) -> ClaudeCodeTurn | None:
        usual = [str(it / f"agent-{name}.jsonl") for it in self._folders] if SAFE_ID.fullmatch(name) else []
        for path in filter(has_content, [self._paths.get(name, ""), *usual]):
            # Its prompts are another agent's words, so they start no turn.
            entries = (it | {"isSidechain": True} for it in read_entries(Path(path))[0])
            return next(iter(turns_in(entries, session=name)), None)
        return None

    def _interrupted_in(self, turn: ClaudeCodeTurn) -> list[str]:
        """Find the subagents that gave no result, and so no id, by the calls that started them."""
        calls = {name for name, it in turn.calls_by_id.items() if it.tool in {"Agent", "Task"} and not it.ok}
        found = []
        for path in self._folders[0].glob("agent-*.meta.json") if calls else ():
            with suppress(OSError, ValueError, TypeError, KeyError):
                if json.loads(path.read_bytes())["toolUseId"] in calls:
                    found.append(path.name.removeprefix("agent-").removesuffix(".meta.json"))
        return found
