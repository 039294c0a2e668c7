"""One run of a goal: what the agent was told, and what it has to report."""

import traceback
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from hotwash.briefing import Briefing
from hotwash.fields import fold
from hotwash.findings import Findings

_MAX_ERROR_LENGTH, _MAX_TRACEBACK_LENGTH, _MAX_SUMMARY_LENGTH = 2000, 50_000, 50_000


class GoalRun:
    """What `with client.goal(...)` gives. What is set on it is published when the block ends."""

    def __init__(self, title: str, goal_id: str | None, fields: dict[str, Any]) -> None:
        self._id = uuid.uuid4().hex
        self._failed = False
        self._lessons: list[str] = []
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

    def fail(self, why: str | None = None) -> None:
        """Report a failure with no exception."""
        self._failed, self.summary = True, _joined(self.summary, why)


def completion_of(run: GoalRun, error: BaseException | None = None) -> dict[str, Any]:
    occurrence = {"id": run._id, "at": datetime.now(UTC), "briefing_id": run.briefing.briefing_id}
    message = {**occurrence, **run.fields, "goal_id": run.goal_id}
    message["summary"] = _joined(message.get("summary"), run.summary)
    if run._lessons:
        message["findings"] = _with_lessons(message.get("findings"), run._lessons)
    if isinstance(error, SystemExit) and not error.code:
        error = None
    if error is not None:
        cause = "".join(traceback.format_exception_only(error)).strip()[:_MAX_ERROR_LENGTH]
        message["summary"] = _joined(message["summary"], f"It failed with {cause}")
        stack = "".join(it[:_MAX_ERROR_LENGTH] for it in traceback.format_exception(error))[-_MAX_TRACEBACK_LENGTH:]
        message["trace"] = [message["trace"], stack] if message.get("trace") else stack
    return message | ({"status": "failed"} if run._failed or error is not None else {})


def _with_lessons(given: object, lessons: list[str]) -> dict[str, Any]:
    """`given` has any form that a message allows. One that it does not is left for validation to refuse."""
    findings = dict(given) if isinstance(given, Mapping | Findings) else {"lessons": given}
    key = next((name for name in findings if fold(str(name)) == "lessons"), "lessons")
    earlier = findings.get(key) or []
    return findings | {key: [*(earlier if isinstance(earlier, list | tuple | set) else [earlier]), *lessons]}


def strip(run: GoalRun) -> None:
    """Back to what was checked on entry, so that the outcome itself can still be published."""
    run.fields, run._lessons = dict(run._given), []
    run.summary = str(run.summary or "")[:_MAX_SUMMARY_LENGTH]


def _joined(*texts: object) -> str | None:
    return "\n".join(str(text) for text in texts if text) or None
