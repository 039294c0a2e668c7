"""Ask the service what a session should be told, and word its answers for the agent."""

import json
from typing import Any, NamedTuple

from hotwash.hook.connection import Connection
from hotwash.hook.session import Session
from hotwash.redaction import both_ends

BLOCKED = "An operator has made a Hotwash guardrail block this command"
_WARNED = "Guardrails from earlier work that may bear on this command"
_FIXED = "What got past the same error in earlier work on this project"
_LESSONS_AT_ONCE, _MAX_QUERY_LENGTH, _MAX_RULE_LENGTH = 3, 10_000, 500


class Recalled(NamedTuple):
    """A briefing, and whether the prompt that it answers is worth a note."""

    briefing_id: str
    markdown: str
    debrief: bool


class Checked(NamedTuple):
    """What to tell the agent about a command, which may be nothing, and whether the command must not run."""

    text: str
    blocked: bool


class Adviser:
    """Recalls and checks for one session. Each method raises a `HotwashError` where the service does not answer."""

    def __init__(self, connection: Connection, who: dict[str, str], session: Session, host: str) -> None:
        self._connection, self._who, self._session = connection, who, session
        self._host = host

    def recall(self, typed: str = "", *, debrief: bool = False) -> Recalled:
        """Recall for what the user typed, or with no text for a context that has just begun."""
        state = self._session.state
        wanted = {"query": both_ends(typed, _MAX_QUERY_LENGTH), "new_context": state.new_context, "debrief": debrief}
        asked = {name: it for name, it in wanted.items() if it}
        briefing = self._post("/v1/recall", limit=_LESSONS_AT_ONCE, host=self._host, **asked)
        state.new_context = False
        return Recalled(briefing["briefing_id"], briefing["markdown"], debrief and bool(briefing.get("debrief")))

    def check(self, command: str) -> Checked:
        """Check a shell command against the guardrails."""
        checked = self._post("/v1/check", action=both_ends(command, _MAX_QUERY_LENGTH), tool="bash")
        rules = "\n".join(
            f"- [{it['id']}] " + " Caution: ".join(map(_one_line, [it["text"], *it.get("flags", ())]))
            for it in checked["guardrails"]
        )
        if checked["verdict"] == "block":
            return Checked(f"{BLOCKED}:\n{rules}", blocked=True)
        return Checked(f"{_WARNED}:\n{rules}" if rules else "", blocked=False)

    def remedy(self, tool: str, given: object, error: str) -> str:
        """Return what to tell the agent about a call that has just failed, which is mostly nothing."""
        found = self._post("/v1/remedy", tool=tool, input=given, output=both_ends(error, _MAX_QUERY_LENGTH))
        fixes = "\n".join(f"- [{it['id']}] {_one_line(it['text'])}" for it in found["lessons"])
        return f"{_FIXED}:\n{fixes}" if fixes else ""

    def _post(self, path: str, **body: object) -> Any:
        return self._connection.post(path, json.dumps(self._who | self._session.scope | body))


def _one_line(rule: str) -> str:
    """Make a rule safe to show in a terminal."""
    return " ".join("".join(it if it.isprintable() else " " for it in rule[:_MAX_RULE_LENGTH]).split())
