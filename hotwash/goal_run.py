"""One run of a goal: what the agent was told, and what it has to report."""

import traceback
import uuid
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Literal

from hotwash.briefing import Briefing
from hotwash.experience import as_output
from hotwash.fields import fold
from hotwash.findings import Findings
from hotwash.json_input import MAX_MESSAGE_BYTES, plain_json, storable
from hotwash.trajectories import latest_that_fit, short_step, short_utterance

_MAX_ERROR_LENGTH, _MAX_TRACEBACK_LENGTH, _MAX_SUMMARY_LENGTH = 2000, 50_000, 50_000
_ROOM_FOR_EACH_LIST = MAX_MESSAGE_BYTES // 4


class GoalRun:
    """What `with client.goal(...)` gives. What is set on it is published when the block ends."""

    def __init__(self, title: str, goal_id: str | None, fields: dict[str, Any]) -> None:
        self._id = uuid.uuid4().hex
        self._failed = False
        self._lessons: list[str] = []
        self._added: dict[str, list[dict[str, Any]]] = {"conversation": [], "steps": []}
        self.goal_id = goal_id or f"goal-{self._id[:12]}"
        self.briefing = Briefing(briefing_id="", lessons=[], markdown="")
        """Empty where no lesson applies, or the service is down."""
        self.summary: str | None = None
        """What happened and why, in the agent's words."""
        self._given = {"title": title, **fields}
        self.fields: dict[str, Any] = dict(self._given)
        """Any other field of `goal.completed`, such as `trace`, `applied` or `findings`."""

    def learn(self, lesson: str) -> None:
        """State a lesson outright."""
        self._lessons.append(lesson)

    def said(self, role: Literal["user", "assistant"], text: str) -> None:
        """Add what the user or the agent said to the goal's `conversation`."""
        self._added["conversation"].append(short_utterance(role, storable(str(text))))

    def step(self, tool: str, input: object = "", output: object = None, *, ok: bool = True) -> None:
        """Add a tool call to the goal's `steps`. For a shell, `tool` is `bash` and `input` is the command."""
        result = None if output is None else as_output(_as_json(output))
        self._added["steps"].append({**short_step(tool, _as_json(input), result), "ok": bool(ok)})

    def fail(self, why: str | None = None) -> None:
        """Report a failure with no exception."""
        self._failed, self.summary = True, _joined(self.summary, why)


def _as_json(value: object) -> object:
    """Copy a value as JSON data, or else as text, as a tool's odd result must not stop the work."""
    try:
        return plain_json(value)
    except ValueError:
        return storable(str(value))


def completion_of(run: GoalRun, error: BaseException | None = None) -> dict[str, Any]:
    """Return the `goal.completed` message for a run, which `error` may have ended."""
    occurrence = {"id": run._id, "at": datetime.now(UTC), "briefing_id": run.briefing.briefing_id}
    message = {**occurrence, **run.fields, "goal_id": run.goal_id}
    message["summary"] = _joined(message.get("summary"), run.summary)
    if run._lessons:
        message["findings"] = with_lessons(message.get("findings"), run._lessons)
    for name, added in run._added.items():
        if added:
            message[name] = [*_as_list(message.get(name)), *latest_that_fit(added, room=_ROOM_FOR_EACH_LIST)]
    if isinstance(error, SystemExit) and not error.code:
        error = None
    if error is not None:
        cause = "".join(traceback.format_exception_only(error)).strip()[:_MAX_ERROR_LENGTH]
        message["summary"] = _joined(message["summary"], f"It failed with {cause}")
        stack = "".join(it[:_MAX_ERROR_LENGTH] for it in traceback.format_exception(error))[-_MAX_TRACEBACK_LENGTH:]
        message["trace"] = [message["trace"], stack] if message.get("trace") else stack
    return message | ({"status": "failed"} if run._failed or error is not None else {})


def with_lessons(given: object, lessons: Sequence[object]) -> dict[str, Any]:
    """Add lessons to findings of any form that a message allows. Another form is left for validation to refuse."""
    findings = dict(given) if isinstance(given, Mapping | Findings) else {"lessons": given}
    key = next((name for name in findings if fold(str(name)) == "lessons"), "lessons")
    return findings | {key: [*_as_list(findings.get(key)), *lessons]}


def _as_list(given: object) -> list[object]:
    return list(given) if isinstance(given, list | tuple | set) else [given] if given else []


def drop_later_changes(run: GoalRun) -> None:
    """Undo what was set on a run after it was checked on entry, so that the outcome itself can still be published."""
    run.fields, run._lessons, run._added = dict(run._given), [], {}
    run.summary = str(run.summary or "")[:_MAX_SUMMARY_LENGTH]


def _joined(*texts: object) -> str | None:
    return "\n".join(str(text) for text in texts if text) or None
