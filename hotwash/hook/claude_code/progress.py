"""Find the turns of a session that have ended and are not yet reported, and report each once."""

import time
from pathlib import Path

from hotwash.hook.claude_code.entries import ClaudeCodeTurn, is_compaction, text_of, turns_in
from hotwash.hook.claude_code.journal import reply_entry
from hotwash.hook.claude_code.subagents import Subagents
from hotwash.hook.hosts import Payload
from hotwash.hook.reporting import Reporter
from hotwash.hook.session import Session
from hotwash.hook.transcript import Entry, has_content, read_entries
from hotwash.hook.turns import Remark, title_of

_CATCH_UP_SECONDS, _LOOK_EVERY_SECONDS = 0.3, 0.02
_MAX_TURNS_AT_ONCE, _SUBAGENTS_REMEMBERED = 200, 100


class Progress:
    """What has happened in a session since its last report: by the transcript, or else by the hook's journal."""

    def __init__(self, session: Session, reporter: Reporter, payload: Payload, *, reply: str = "") -> None:
        self._session, self._state, self._reporter = session, session.state, reporter
        self._path = Path(payload.get("transcript_path") or "")
        self._journal = read_entries(session.journal)[0] if session.journal.exists() else []
        self._entries: list[Entry] = []
        self._end: int | None = None
        # A host that names its prompts writes the transcript a moment after the fact.
        self._read_transcript(until=reply if payload.get("prompt_id") and self._path.parent.is_dir() else "")
        self._notice_folder_and_compaction()
        self._noted = self._turns_in(self._journal)
        self._turns = self._turns_in(self._entries)
        has_news = any(it.prompt is not None or it.calls for it in self._turns)
        self._by_journal = not has_news and (self._end is None or bool(reply))
        if self._by_journal:
            self._turns = self._noted if self._end is None else self._noted[-1:]
        else:
            self._match_prompts()
        if reply and self._turns:
            self._end_with(reply)

    @property
    def last_reply(self) -> str:
        """The agent's latest text, also one that answers the hook."""
        return self._turns[-1].debrief_answer or self._turns[-1].reply if self._turns else ""

    def report_ended(self) -> None:
        """Report the turns that have ended with no event, as a prompt comes. The last may still be running."""
        if self._turns and not self._by_journal and (self._state.offset >= 0 or self._noted):
            last = self._turns[-1]
            has_ended = last.cut_short or last.goal_id == self._state.held
            self._report(
                self._turns if has_ended else self._turns[:-1], resume_at=self._end if has_ended else last.offset
            )

    def report_all(self, *, hold_last: bool = False, cut_short: bool = False) -> ClaudeCodeTurn | None:
        """Report every turn, and return the last if it is new. With `hold_last`, that one waits for more."""
        last = self._turns[-1] if self._turns else None
        if last and cut_short and last.goal_id != self._state.held:
            last.cut_short = True
        if self._by_journal:
            self._close_noted_turns()
        if last and hold_last and last.is_worth_reporting:
            subagents = self._report(self._turns[:-1], resume_at=self._end if self._by_journal else last.offset)
            subagents.add_to(last)
            self._reporter.hold(last)
            return None
        is_new = last is not None and last.goal_id not in self._state.reported
        self._report(self._turns, resume_at=self._end)
        self._session.journal.unlink(missing_ok=True)
        self._state.briefing_id = ""
        return last if last and is_new and last.is_worth_reporting else None

    def skip_unprompted(self) -> None:
        """Leave out what followed a turn that has been reported."""
        self._turns = [it for it in self._turns if it.prompt is not None]

    def _report(self, turns: list[ClaudeCodeTurn], *, resume_at: int | None) -> Subagents:
        paths = {it["message"]["id"]: it["message"]["path"] for it in self._journal if it.get("type") == "subagent"}
        subagents = Subagents(self._path, self._state.subagent_calls, paths)
        if self._turns:
            known = {name for turn in self._turns for name in turn.subagents} | subagents.taken.keys()
            self._turns[-1].subagents |= dict.fromkeys(paths.keys() - known, len(self._turns[-1].calls))
        for turn in turns[-_MAX_TURNS_AT_ONCE:]:
            subagents.add_to(turn)
            if turn.is_worth_reporting and (self._by_journal or turn.prompt_id not in self._state.reported):
                self._reporter.publish(turn)
                self._state.task = turn.title
                if self._by_journal and turn.prompt_id:
                    self._reporter.remember(turn.prompt_id)
        self._state.subagent_calls = dict(list(subagents.taken.items())[-_SUBAGENTS_REMEMBERED:])
        if resume_at is not None:
            self._state.offset, self._state.transcript = resume_at, str(self._path)
        return subagents

    def _read_transcript(self, *, until: str) -> None:
        if self._state.transcript not in {"", str(self._path)} and has_content(str(self._path)):
            self._state.offset = self._state.compacted_at = -1
        deadline = time.monotonic() + _CATCH_UP_SECONDS
        while True:
            if has_content(str(self._path)):
                more, self._end = read_entries(self._path, self._state.offset if self._end is None else self._end)
                self._entries += more
            said = (it for it in reversed(self._entries) if it.get("type") in {"user", "assistant"} and "message" in it)
            latest = next((text_of(it["message"].get("content")) for it in said), "")
            if not until or (latest and until.endswith(latest)) or time.monotonic() > deadline:
                return
            time.sleep(_LOOK_EVERY_SECONDS)

    def _notice_folder_and_compaction(self) -> None:
        state = self._state
        first = next((it["cwd"] for it in self._entries if isinstance(it.get("cwd"), str)), "")
        if state.folder_is_a_guess and first and state.folder.startswith(f"{first}/"):
            state.folder = first
        state.folder_is_a_guess = False
        latest = max((it["offset"] for it in self._entries if is_compaction(it)), default=-1)
        if latest > state.compacted_at and not state.hears_starts:
            state.compacted_at, state.new_context = latest, True

    def _turns_in(self, entries: list[Entry]) -> list[ClaudeCodeTurn]:
        return turns_in(entries, session=self._session.name, earlier_task=self._state.task)

    def _match_prompts(self) -> None:
        """Give each turn the briefing of its prompt, and drop those from before the hook's first prompt."""
        noted, first = [it for it in self._noted if it.prompt], len(self._turns) - 1
        if self._turns and self._state.briefing_id:
            self._turns[-1].briefing_id = self._state.briefing_id
        is_first_report = self._state.offset < 0 and bool(noted or self._state.briefing_id)
        if noted and [it.prompt for it in self._turns] == [None] and self._turns[0].offset > max(self._state.offset, 0):
            self._restore_prompt(self._turns[0], noted[-1])
        for place, turn in reversed(list(enumerate(self._turns))):
            if same := [it for it in noted if _has_same_prompt(it, turn)]:
                turn.briefing_id, first = same[-1].briefing_id, place
                noted.remove(same[-1])
        if is_first_report:
            self._turns = self._turns[first:]

    @staticmethod
    def _restore_prompt(turn: ClaudeCodeTurn, noted: ClaudeCodeTurn) -> None:
        """Mend a turn that is too long to be read from its start."""
        if turn.calls:
            turn.prompt, turn.said = noted.prompt, [*noted.said[:1], *turn.said]

    def _end_with(self, reply: str) -> None:
        """Add the agent's last text, which the event has and the transcript may not."""
        turn = self._turns[-1]
        if self._by_journal:
            self._session.note_down(reply_entry(reply))
        if turn.was_asked:
            turn.debrief_answer = reply
        elif turn.said and turn.said[-1].role == "assistant" and reply.endswith(turn.said[-1].text):
            turn.said[-1].text = reply
        else:
            turn.said.append(Remark("assistant", reply))

    def _close_noted_turns(self) -> None:
        """Work out what no event says: that a turn was interrupted, or that a call was not permitted."""
        for turn in self._turns:
            if turn is not self._turns[-1] and not turn.reply:
                turn.interrupt()
            elif any(it.output is not None and not it.refused for it in turn.calls):
                for call in (it for it in turn.calls if it.output is None):
                    call.ok, call.refused = False, True


def _has_same_prompt(noted: ClaudeCodeTurn, turn: ClaudeCodeTurn) -> bool:
    if noted.prompt_id and noted.prompt_id == turn.prompt_id:
        return True
    return title_of(noted.prompt or "") == title_of(turn.prompt or "")
