"""A turn of a coding agent, as any host's adapter hands it over. Its texts are not yet masked or cut."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from hotwash.host_text import is_bare_reply
from hotwash.outside import reads_outside
from hotwash.redaction import both_ends

MAX_TEXT, MAX_TITLE = 10_000, 200


@dataclass
class Call:
    """One tool call, and what came of it."""

    tool: str
    input: dict[str, Any]
    """Without the contents of files."""
    command: str = ""
    """Set for a shell."""
    path: str = ""
    edits: bool = False
    """It writes to `path`."""
    output: str | None = None
    """None where no result was seen."""
    ok: bool = True
    refused: bool = False
    in_background: bool = False
    """Its result says only that it has started."""
    status_hidden: bool = False
    """The host gave no exit status, so `ok` is a guess from the output."""


@dataclass
class Remark:
    """One thing that the user or the agent said."""

    role: str
    text: str
    refused: Call | None = None
    """The call that the user refused with these words."""


@dataclass
class HostTurn:
    """A prompt, and all that followed until the next."""

    goal_id: str
    prompt: str | None = None
    """What the user typed. None for work that went on unprompted, such as after a notification."""
    earlier_task: str = ""
    """The title of the turn before."""
    said: list[Remark] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    at: str | None = None
    """When it ended."""
    cut_short: bool = False
    """The user interrupted it, or the model's API failed."""
    subagent_read_outside: bool = False
    briefing_id: str | None = None
    debrief_answer: str = ""
    """What the agent said when it was asked for a note after the turn."""

    @property
    def title(self) -> str:
        """The masked start of the prompt. A bare reply has the title of the task that it answers."""
        own = title_of(self.prompt or "")
        return self.earlier_task or own if is_bare_reply(own) else own

    @property
    def reply(self) -> str:
        """The agent's last text."""
        return next((it.text for it in reversed(self.said) if it.role == "assistant"), "")

    @property
    def read_outside(self) -> bool:
        """Whether text from outside may have shaped the agent's words."""
        ran = (it for it in self.calls if not it.refused)
        return self.subagent_read_outside or any(reads_outside(it.tool, it.command) for it in ran)

    @property
    def is_worth_reporting(self) -> bool:
        """Whether it is work: not a command that the host answered itself, or the late end of another turn."""
        if self.calls or not self.prompt:
            return bool(self.calls) or any(it.role == "user" for it in self.said)
        return bool(self.reply) or not self.prompt.startswith("/")

    def interrupt(self) -> None:
        """Mark it as cut short, and the call that it was waiting for as refused."""
        self.cut_short = True
        unanswered = [it for it in self.calls if it.output is None]
        # Where the host tells of no results at all, the earlier calls did run.
        for call in unanswered[-1:] if len(unanswered) == len(self.calls) else unanswered:
            call.ok, call.refused = False, True


@lru_cache
def title_of(prompt: str) -> str:
    """Return the masked start of a prompt, on one line."""
    return " ".join(both_ends(prompt, MAX_TEXT).split())[:MAX_TITLE]
