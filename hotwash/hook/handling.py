"""What the hook does on any host. A host's adapter adds how its turns are read.

Each method imports what it alone needs, as the user waits for `before_call` on every command.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from hotwash.discovery import Address
from hotwash.errors import HotwashError
from hotwash.hook.advice import Adviser, Recalled
from hotwash.hook.connection import Connection, warn
from hotwash.hook.hosts import Payload
from hotwash.hook.session import Session
from hotwash.redaction import PRIVATE, redact

if TYPE_CHECKING:
    from hotwash.hook.reporting import Reporter
    from hotwash.hook.turns import HostTurn

# Past this, a host gives the model only a preview.
MAX_CONTEXT_LENGTH = 10_000
_FLUSH_SECONDS_AT_A_PROMPT = 0.1


class Hook(ABC):
    """Handles one event. Each method returns what the hook prints, if anything."""

    events: ClassVar[Mapping[str, str]]
    """The method for each of the host's events."""
    host: ClassVar[str]
    """The host's name, by which a briefing leaves out the files that it loads."""

    def __init__(
        self, address: Address, who: dict[str, str], payload: Payload, *, seconds: float, debrief: bool
    ) -> None:
        self._address, self._who, self._payload, self._seconds = address, who, payload, seconds
        self._debrief = debrief
        self._session = Session(address.home, str(payload.get("session_id") or "unknown"))
        self._state, self._connection = self._session.state, Connection(address, seconds=seconds)
        self._adviser = Adviser(self._connection, who, self._session, self.host)
        if folder := self._project_folder():
            self._state.folder = folder
        elif not self._state.folder:
            self._state.folder = str(payload.get("cwd") or "")
            self._state.folder_is_a_guess = payload["hook_event_name"] not in {"SessionStart", "UserPromptSubmit"}

    def handle(self) -> Payload | None:
        """Run the event's method, and save what it found out even if the service then fails it."""
        try:
            output: Payload | None = getattr(self, self.events[self._payload["hook_event_name"]])()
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

    @abstractmethod
    def is_a_script(self) -> bool:
        """Whether a program runs the session, so that nobody may see a message."""

    @abstractmethod
    def _note_call(self, *, error: str | None = None) -> None:
        """Note the event's call, where no transcript has it."""

    @abstractmethod
    def _a_person_reads_the_reply(self) -> bool:
        """Whether a note at the end of a reply would spoil no program's input."""

    def _project_folder(self) -> str:
        """Return the folder where the session started, if the host says so."""
        return ""

    def _brief(self, typed: str, note_prompt: Callable[[str | None], None]) -> Payload | None:
        """Recall for a prompt. `note_prompt` gets the briefing's id, or None where the service does not answer."""
        from hotwash.hook.debrief import WITH_THE_PROMPT

        recalled = Recalled("", "", debrief=False)
        try:
            recalled = self._adviser.recall(typed, debrief=self._may_ask() and PRIVATE not in redact(typed))
        finally:
            note_prompt(recalled.briefing_id or None)
        self._send(seconds=_FLUSH_SECONDS_AT_A_PROMPT)
        return self._context(recalled.markdown, self._ask(WITH_THE_PROMPT) if recalled.debrief else "")

    @cached_property
    def _reporter(self) -> "Reporter":
        from hotwash.hook.reporting import Reporter

        return Reporter(self._address, self._connection, self._who, self._session)

    def _may_ask(self) -> bool:
        from hotwash.hook.debrief import MAX_QUESTIONS_IN_A_SESSION

        has_room = self._state.questions < MAX_QUESTIONS_IN_A_SESSION and not self._state.asked_in_turn
        return self._debrief and has_room and self._a_person_reads_the_reply()

    def _ask(self, question: str) -> str:
        self._state.questions, self._state.asked_in_turn = self._state.questions + 1, True
        return question

    def _publish_awaited_note(self, reply: str) -> None:
        """Publish the note in the agent's answer to the question that the last stop asked."""
        from hotwash.hook.debrief import split_notes

        self._reporter.publish_notes(split_notes(reply)[1], **self._state.awaited_note)

    def _ask_as_it_stops(self, turn: "HostTurn | None") -> Payload | None:
        """Return the answer to a stop that has the agent write a note on this turn, if the turn is worth one."""
        from hotwash.hook.completion import origin_of
        from hotwash.hook.debrief import question_after

        question = (
            question_after(turn) if turn and not self._payload.get("stop_hook_active") and self._may_ask() else None
        )
        self._state.awaited_note = {"goal_id": turn.goal_id, "origin": origin_of(turn)} if turn and question else {}
        return {"decision": "block", "reason": self._ask(question)} if question else None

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
