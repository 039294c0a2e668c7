"""What the hook does on each of Claude Code's events.

Each method imports what it alone needs, as the user waits for `before_call` on every command.
"""

import os
from typing import TYPE_CHECKING

from hotwash.hook.claude_code import EVENTS
from hotwash.hook.connection import warn
from hotwash.hook.handling import Hook
from hotwash.hook.hosts import CLAUDE_CODE, Payload
from hotwash.hook.transcript import has_content

if TYPE_CHECKING:
    from hotwash.hook.claude_code.progress import Progress


class ClaudeCodeHook(Hook):
    """Handles one of Claude Code's events."""

    events, host = EVENTS, CLAUDE_CODE.name

    def on_prompt(self) -> Payload | None:
        """Report a turn that was interrupted, and brief the agent on what the user typed."""
        from hotwash.hook.claude_code.journal import prompt_entry
        from hotwash.host_text import typed_text

        if not (typed := typed_text(str(self._payload.get("prompt") or ""))):
            return None
        state, prompt_id = self._state, str(self._payload.get("prompt_id") or "")
        is_mid_turn = bool(prompt_id) and prompt_id == state.prompt_id
        if not is_mid_turn:
            state.prompt_id, state.asked_in_turn, state.awaited_note = prompt_id, False, {}
            self._report_ended()
        return self._brief(
            typed,
            lambda briefing: self._session.note_down(
                prompt_entry(self._payload, typed, briefing, is_mid_turn=is_mid_turn)
            ),
        )

    def after_call(self) -> None:
        """Note a call's result, where no transcript has it."""
        self._note_call()

    def after_failed_call(self) -> Payload | None:
        """Note a call's error, where no transcript has it, and tell the agent what fixed that error before."""
        from hotwash.hook.completion import input_of

        error, tool = str(self._payload.get("error") or ""), str(self._payload.get("tool_name") or "")
        self._note_call(error=error)
        given = self._payload.get("tool_input")
        if not (error and tool and isinstance(given, dict)) or self._payload.get("is_interrupt"):
            return None
        command = given.get("command") if tool == "Bash" else None
        return self._context(self._adviser.remedy(tool, input_of(str(command or ""), given), error))

    def on_subagent_stop(self) -> None:
        """Note where a subagent's transcript is. One with no type is Claude Code's own, such as for a compaction."""
        from hotwash.hook.claude_code.journal import subagent_entry

        path = self._payload.get("agent_transcript_path")
        if has_content(path) and self._payload.get("agent_type") != "":
            self._session.note_down(subagent_entry(str(self._payload.get("agent_id") or path), str(path)))

    def on_stop(self) -> Payload | None:
        """Report the turn, and perhaps ask the agent for a note on it."""
        state, reply = self._state, str(self._payload.get("last_assistant_message") or "").strip()
        progress = self._progress(reply)
        if state.awaited_note and self._payload.get("stop_hook_active"):
            self._publish_awaited_note(reply or progress.last_reply)
            progress.skip_unprompted()
        running = self._background_tasks()
        turn = progress.report_all(hold_last=not set(running) <= set(state.background))
        state.background = state.background if state.held else running
        output = self._ask_as_it_stops(turn)
        state.prompt_id, state.asked_in_turn, state.running = "", state.asked_in_turn and bool(state.held), running
        self._send(seconds=self._seconds / 2)
        return output

    def on_api_failure(self) -> None:
        """Report a turn that the model's API ended. The event's last message is the error, and not the agent's."""
        self._progress().report_all(cut_short=True)
        self._send(seconds=self._seconds / 2)

    def on_session_end(self) -> None:
        """Report a last turn that was interrupted, or that waited for background work."""
        self._progress().report_all(cut_short=True)
        self._send(seconds=self._seconds / 2)

    def is_a_script(self) -> bool:
        """Whether this is print mode or an SDK."""
        return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")

    def _progress(self, reply: str = "") -> "Progress":
        from hotwash.hook.claude_code.progress import Progress

        return Progress(self._session, self._reporter, self._payload, reply=reply)

    def _report_ended(self) -> None:
        self._state.background = self._state.running
        try:
            self._progress().report_ended()
        except OSError as error:  # The agent can still be briefed.
            warn(repr(error))

    def _note_call(self, *, error: str | None = None) -> None:
        if not has_content(self._payload.get("transcript_path")):
            from hotwash.hook.claude_code.journal import call_entries

            self._session.note_down(*call_entries(self._payload, error=error))

    def _background_tasks(self) -> list[str]:
        tasks = self._payload.get("background_tasks")
        given = [it if isinstance(it, dict) else {"id": it} for it in tasks] if isinstance(tasks, list) else []
        return [str(it.get("id")) for it in given if it.get("status", "running") in {"running", "pending"}]

    def _project_folder(self) -> str:
        return os.environ.get("CLAUDE_PROJECT_DIR", "")

    def _a_person_reads_the_reply(self) -> bool:
        """Whether this is an interactive session. The entry point of print mode and of each SDK starts with `sdk`."""
        entry = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "cli")
        attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED")
        return attended == "1" and not entry.startswith("sdk") if attended else entry in {"cli", "claude-vscode"}
