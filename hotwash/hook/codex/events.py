"""What the hook does on each of Codex's events. Codex fails a hook whose answer has a field that it does not know.

Each method imports what it alone needs, as the user waits for `before_call` on every command.
"""

from typing import TYPE_CHECKING

from hotwash.hook.codex import EVENTS
from hotwash.hook.codex.tail import session_facts, turn_start
from hotwash.hook.connection import warn
from hotwash.hook.handling import Hook
from hotwash.hook.hosts import CODEX, Payload
from hotwash.hook.transcript import as_object, has_content

if TYPE_CHECKING:
    from hotwash.hook.codex.progress import Progress
    from hotwash.hook.turns import Call


class CodexHook(Hook):
    """Handles one of Codex's events."""

    events, host = EVENTS, CODEX.name

    def on_prompt(self) -> Payload | None:
        """Report a turn that the model's API ended, and brief the agent on what the user typed."""
        from hotwash.hook.codex.journal import prompt_entry
        from hotwash.hook.codex.rollout import typed_in

        state, turn_id = self._state, self._turn_id
        if turn_id != state.prompt_id:  # Otherwise it was typed while the agent worked.
            state.prompt_id, state.asked_in_turn, state.awaited_note = turn_id, False, {}
            try:
                self._progress().report_earlier()
            except OSError as error:  # The agent can still be briefed.
                warn(repr(error))
        if not (typed := typed_in(str(self._payload.get("prompt") or ""))):
            return None
        return self._brief(typed, lambda briefing: self._session.note_down(prompt_entry(turn_id, typed, briefing)))

    def before_call(self) -> Payload | None:
        """Check a shell command. A patch also comes in a field named `command`, and is not checked."""
        return super().before_call() if self._payload.get("tool_name", "Bash") == "Bash" else None

    def after_call(self) -> Payload | None:
        """Note a call's result, where no rollout has it, and after a failure tell what fixed that error before."""
        from hotwash.hook.codex.calls import calls_of_event
        from hotwash.hook.completion import input_of

        calls = calls_of_event(self._payload)
        if not has_content(self._rollout):
            self._note(calls)
        if (call := calls[0]).ok or call.refused or call.edits or not call.output:
            return None
        return self._context(self._adviser.remedy(call.tool, input_of(call.command, call.input), call.output))

    def on_stop(self) -> Payload | None:
        """Report the turn, and perhaps ask the agent for a note on it."""
        state, reply = self._state, str(self._payload.get("last_assistant_message") or "").strip()
        if state.awaited_note and self._payload.get("stop_hook_active"):
            self._publish_awaited_note(reply)
        turn = self._progress().report_all(reply=reply)
        output = self._ask_as_it_stops(turn)
        self._send(seconds=self._seconds / 2)
        return output

    def on_cut(self) -> None:
        """Report a turn that the user interrupted, or that was unfinished as the session ended."""
        self._progress().report_all()
        self._send(seconds=self._seconds / 2)

    def is_a_script(self) -> bool:
        """Whether this is `codex exec` or an SDK."""
        return not self._a_person_reads_the_reply()

    @property
    def _rollout(self) -> str:
        return str(self._payload.get("transcript_path") or "")

    @property
    def _turn_id(self) -> str:
        """The id of the user's turn. A subagent's events name a turn of its own."""
        own = "" if self._payload.get("agent_id") else str(self._payload.get("turn_id") or "")
        return own or self._state.prompt_id

    def _progress(self) -> "Progress":
        from hotwash.hook.codex.progress import Progress

        return Progress(self._session, self._reporter, self._rollout, self._turn_id)

    def _note_call(self, *, error: str | None = None) -> None:
        # No rollout has the denial of a call that a script made.
        if error is not None or not has_content(self._rollout):
            from hotwash.hook.codex.calls import calls_of_event

            calls = calls_of_event(self._payload)
            for call in calls if error is not None else ():
                call.output, call.ok, call.refused = "", False, True
            self._note(calls)

    def _note(self, calls: "list[Call]") -> None:
        from hotwash.hook.codex.journal import call_entry

        if self._turn_id:
            self._session.note_down(call_entry(self._turn_id, str(self._payload.get("tool_use_id")), calls))

    def _a_person_reads_the_reply(self) -> bool:
        """Whether a person began the turn, and not `codex exec` or an SDK. Older versions say so only of a session."""
        if trigger := as_object(turn_start(self._rollout).get("turn_attribution")).get("turn_trigger"):
            return bool(trigger == "user")
        return session_facts(self._rollout).get("source") == "cli"
