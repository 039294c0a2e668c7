"""What the hook does on each of Claude Code's events.

Each method imports what it alone needs, as the user waits for `before_call` on every command.
"""

import os
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from hotwash.discovery import Address
from hotwash.errors import HotwashError
from hotwash.hook.advice import Adviser, Recalled
from hotwash.hook.claude_code import EVENTS, Payload
from hotwash.hook.connection import Connection, warn
from hotwash.hook.session import Session
from hotwash.hook.transcript import has_content
from hotwash.redaction import PRIVATE, redact

if TYPE_CHECKING:
    from hotwash.hook.claude_code.progress import Progress
    from hotwash.hook.reporting import Reporter

# Past this, Claude Code gives the model only a preview.
MAX_CONTEXT_LENGTH = 10_000
_FLUSH_SECONDS_AT_A_PROMPT = 0.1


class Hook:
    """Handles one event. Each method returns what the hook prints, if anything."""

    def __init__(
        self, address: Address, who: dict[str, str], payload: Payload, *, seconds: float, debrief: bool
    ) -> None:
        self._address, self._who, self._payload, self._seconds = address, who, payload, seconds
        self._debrief = debrief
        self._session = Session(address.home, str(payload.get("session_id") or "unknown"))
        self._state, self._connection = self._session.state, Connection(address, seconds=seconds)
        self._adviser = Adviser(self._connection, who, self._session)
        if folder := os.environ.get("CLAUDE_PROJECT_DIR"):
            self._state.folder = folder
        elif not self._state.folder:
            self._state.folder = str(payload.get("cwd") or "")
            self._state.folder_is_a_guess = payload["hook_event_name"] not in {"SessionStart", "UserPromptSubmit"}

    def handle(self) -> Payload | None:
        """Run the event's method, and save what it found out even if the service then fails it."""
        try:
            output: Payload | None = getattr(self, EVENTS[self._payload["hook_event_name"]])()
            return output
        finally:
            self._session.save()

    def on_session_start(self) -> Payload | None:
        """Tell a new context the pinned lessons. A resumed one still has them."""
        self._state.hears_starts = True
        if self._payload.get("source", "startup") not in {"startup", "clear", "compact"}:
            return None
        self._state.new_context = True
        return self._context(self._adviser.recall().markdown)

    def on_prompt(self) -> Payload | None:
        """Report a turn that was interrupted, and brief the agent on what the user typed."""
        from hotwash.hook.claude_code.journal import prompt_entry
        from hotwash.hook.debrief import WITH_THE_PROMPT
        from hotwash.host_text import typed_text

        if not (typed := typed_text(str(self._payload.get("prompt") or ""))):
            return None
        state, prompt_id = self._state, str(self._payload.get("prompt_id") or "")
        is_mid_turn = bool(prompt_id) and prompt_id == state.prompt_id
        if not is_mid_turn:
            state.prompt_id, state.asked_in_turn, state.awaited_note = prompt_id, False, {}
            self._report_ended()
        recalled = Recalled("", "", debrief=False)
        try:
            recalled = self._adviser.recall(typed, debrief=self._may_ask() and PRIVATE not in redact(typed))
        finally:
            briefing_id = recalled.briefing_id or None
            self._session.note_down(prompt_entry(self._payload, typed, briefing_id, is_mid_turn=is_mid_turn))
        self._send(seconds=_FLUSH_SECONDS_AT_A_PROMPT)
        return self._context(recalled.markdown, self._ask(WITH_THE_PROMPT) if recalled.debrief else "")

    def before_call(self) -> Payload | None:
        """Check a command. This never answers "allow", which would skip the user's own permission rules."""
        self._note_call()
        command = (self._payload.get("tool_input") or {}).get("command")
        if not isinstance(command, str) or not command.strip():
            return None
        checked = self._adviser.check(command)
        if not checked.blocked:
            return self._context(checked.text)
        with suppress(OSError):
            self._note_call(error=checked.text)
        return self._output(permissionDecision="deny", permissionDecisionReason=checked.text)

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
        from hotwash.hook.completion import origin_of
        from hotwash.hook.debrief import question_after, split_notes

        state, reply = self._state, str(self._payload.get("last_assistant_message") or "").strip()
        progress, goes_on = self._progress(reply), bool(self._payload.get("stop_hook_active"))
        if state.awaited_note and goes_on:
            self._reporter.publish_notes(split_notes(reply or progress.last_reply)[1], **state.awaited_note)
            progress.skip_unprompted()
        running = self._background_tasks()
        turn = progress.report_all(hold_last=not set(running) <= set(state.background))
        state.background = state.background if state.held else running
        question = question_after(turn) if turn and not goes_on and self._may_ask() else None
        state.awaited_note = {"goal_id": turn.goal_id, "origin": origin_of(turn)} if turn and question else {}
        output = {"decision": "block", "reason": self._ask(question)} if question else None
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

    @cached_property
    def _reporter(self) -> "Reporter":
        from hotwash.hook.reporting import Reporter

        return Reporter(self._address, self._connection, self._who, self._session)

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

    def _may_ask(self) -> bool:
        from hotwash.hook.debrief import MAX_QUESTIONS_IN_A_SESSION

        has_room = self._state.questions < MAX_QUESTIONS_IN_A_SESSION and not self._state.asked_in_turn
        return self._debrief and has_room and _a_person_reads_the_reply()

    def _ask(self, question: str) -> str:
        self._state.questions, self._state.asked_in_turn = self._state.questions + 1, True
        return question

    def _send(self, *, seconds: float) -> None:
        self._session.save()  # First, as the host may end a hook that waits for the service.
        try:
            self._reporter.tidy()
            self._reporter.flush(seconds=seconds)
        except (HotwashError, OSError) as error:
            warn(str(error))

    def _context(self, text: str, question: str = "") -> Payload | None:
        context = f"{text[: MAX_CONTEXT_LENGTH - len(question) - 2]}\n\n{question}" if question else text
        return self._output(additionalContext=context[:MAX_CONTEXT_LENGTH].lstrip()) if context else None

    def _output(self, **fields: str) -> Payload:
        return {"hookSpecificOutput": {"hookEventName": self._payload["hook_event_name"], **fields}}


def _a_person_reads_the_reply() -> bool:
    """Whether this is an interactive session. The entry point of print mode and of each SDK starts with `sdk`."""
    entry, attended = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "cli"), os.environ.get("CLAUDE_CODE_SESSION_ATTENDED")
    return attended == "1" and not entry.startswith("sdk") if attended else entry in {"cli", "claude-vscode"}
