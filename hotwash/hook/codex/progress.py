"""Find the turns of a Codex session that have ended and are not yet reported, and report each once."""

from datetime import UTC, datetime
from pathlib import Path

from hotwash.hook.codex.journal import noted_turns
from hotwash.hook.codex.rollout import CodexTurn, entry_in, turns_in
from hotwash.hook.codex.subagents import add_subagents
from hotwash.hook.codex.tail import turn_start
from hotwash.hook.reporting import Reporter
from hotwash.hook.session import Session
from hotwash.hook.transcript import has_content, read_entries
from hotwash.hook.turns import Remark

_MAX_TURNS_AT_ONCE = 200


class Progress:
    """What has happened in a session since its last report: by the rollout, or else by the hook's journal."""

    def __init__(self, session: Session, reporter: Reporter, rollout: str, turn_id: str) -> None:
        """`turn_id` names the turn of the event."""
        self._session, self._state, self._reporter = session, session.state, reporter
        self._path, self._turn_id = Path(rollout), turn_id
        self._noted = noted_turns(read_entries(session.journal, parse=entry_in)[0] if session.journal.exists() else [])
        self._end: int | None = None
        self._recorded = self._read_rollout() if has_content(rollout) else []
        known = {it.turn_id for it in self._recorded}
        self._turns = [*(it for name, it in self._noted.items() if name not in known), *self._recorded]

    def report_earlier(self) -> None:
        """Report the turns before the event's, which ended with no event."""
        self._report([it for it in self._turns if it.turn_id != self._turn_id])

    def report_all(self, *, reply: str | None = None) -> CodexTurn | None:
        """Report every turn, and return the event's if it is new. With no `reply`, that one was cut short."""
        own = next((it for it in reversed(self._turns) if it.turn_id == self._turn_id), None)
        if own and reply is not None:
            own.has_ended, own.at = True, own.at if self._recorded else datetime.now(UTC).isoformat()
            if reply and not own.was_asked and own.reply != reply:
                own.said.append(Remark("assistant", reply))
        is_new = own is not None and own.goal_id not in self._state.reported
        self._report(self._turns)
        return own if own and is_new and own.is_worth_reporting else None

    def _read_rollout(self) -> list[CodexTurn]:
        state = self._state
        is_first = state.offset < 0 or state.transcript != str(self._path)
        start = turn_start(str(self._path)).get("offset", 0) if is_first else state.offset
        entries, self._end = read_entries(self._path, start, parse=entry_in)
        turns = turns_in(entries, session=self._session.name, earlier_task=state.task)
        # What came before the hook's first event is for `sessions import`.
        return [it for it in turns if not is_first or it.turn_id in {self._turn_id, *self._noted}]

    def _report(self, turns: list[CodexTurn]) -> None:
        for turn in turns[-_MAX_TURNS_AT_ONCE:]:
            if turn.is_worth_reporting and turn.goal_id not in self._state.reported:
                self._complete(turn)
                self._reporter.publish(turn)
                self._state.task = turn.title
        if self._end is not None:
            # Another hook may make the event's turn go on, so it is read again until a later one has begun.
            own = [it.offset for it in self._recorded if it.turn_id == self._turn_id]
            self._state.offset, self._state.transcript = min(own, default=self._end), str(self._path)
        if len(turns) == len(self._turns) or self._turn_id not in self._noted:
            self._session.journal.unlink(missing_ok=True)

    def _complete(self, turn: CodexTurn) -> None:
        """Add what the rollout lacks: the briefing, the subagents' work, and a script's calls that were denied."""
        turn.earlier_task = turn.earlier_task or self._state.task
        add_subagents(turn, self._path)
        if (noted := self._noted.get(turn.turn_id)) and noted is not turn and noted.goal_id == turn.goal_id:
            turn.briefing_id = noted.briefing_id
            for name, calls in noted.calls_by_id.items():
                if name not in turn.calls_by_id:
                    turn.add(name, calls)
        if not turn.has_ended:
            turn.interrupt()
