"""An agent's latest goals, each reduced to what it cost, what it read, and what its user said."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from hotwash.experience import Step, project_of, steps_of
from hotwash.fields import DEFAULT_CATEGORY
from hotwash.messages import GoalCompleted, Message, SessionClosed
from workers.activity.history import History
from workers.activity.recording import CLOSE, GOAL
from workers.activity.rows import ActivityRow
from workers.delivery.inbox import load_messages
from workers.delivery.tables import messages
from workers.judgement.sentences import one_line
from workers.judgement.words import digest
from workers.lessons.conversation.reading import TurnReading
from workers.lessons.extract.quarantine import addresses_the_model, is_tainted, without_briefings
from workers.lessons.tables import turns
from workers.reflect.ledger.extract import EXTERNAL_MARK, names_harm
from workers.reflect.problems import without_amounts

WINDOW = timedelta(days=30)
MAX_RECORDS, MAX_CHARACTERS, MAX_TURNS = 500, 20_000_000, 1000
LARGE_OUTPUT = 8000
_PAGE = 25
_REWORK = re.compile(r"(?i)\b(?:re-?d(?:o|id|one)|rework|rewr[io]t|revert|undo|correct(?:ed|ion)|missed|by hand)")
_MAX_TITLE_LENGTH, _MAX_REPORT_LENGTH, _MAX_CALL_LENGTH, _MAX_NAME_LENGTH = 120, 500, 120, 80


class LargeRead(NamedTuple):
    """A call that worked, and returned at least `LARGE_OUTPUT` characters."""

    call: str
    output_key: str
    size: int


@dataclass(frozen=True)
class Work:
    """One completed goal, or one session's closing report, with its long texts cut or counted."""

    id: int
    """Of its row of activity, which is what a candidate cites."""
    message_id: int
    session: str
    at: datetime
    cost: float | None
    project: str | None
    report: str
    """What the agent said of it."""
    is_external: bool
    goal_id: str | None = None
    """None for a session's report."""
    title: str = ""
    status: str = ""
    category: str = DEFAULT_CATEGORY
    skill: str | None = None
    is_routine: bool = False
    has_findings: bool = False
    calls: Sequence[str] = ()
    output_size: int = 0
    large_reads: Sequence[LargeRead] = ()
    turns: Sequence[TurnReading] = ()

    @property
    def task(self) -> str:
        """Its title without amounts and dates, which is the same each time that one task is done."""
        return without_amounts(self.title).lower()

    @property
    def place(self) -> str:
        """Its session and its goal, to begin a line of evidence."""
        return f"{self.session}, {self.goal_id}" if self.goal_id else self.session


def is_correction(turn: TurnReading) -> bool:
    """Whether the user complained or refused a call, or the agent took their words as a correction."""
    return turn.reaction == "complaint" or turn.concedes or bool(turn.refused)


def shows_trouble(goal: Work, works: Sequence[Work]) -> bool:
    """Whether a goal failed or reports trouble, or it or its session's next goal holds a correction or a repair."""
    following = next((it for it in works if it.session == goal.session and (it.at, it.id) > (goal.at, goal.id)), goal)
    texts = (goal.report, following.title, following.report)
    is_corrected = any(map(is_correction, [*goal.turns, *following.turns[:1]]))
    return goal.status == "failed" or is_corrected or any(names_harm(it) or _REWORK.search(it) for it in texts)


def recent_work(connection: Connection, history: History, *, own_goals: Collection[str | None]) -> list[Work]:
    """Return the latest goals and reports of closed sessions, the oldest first, within fixed bounds.

    `own_goals` are those that reflection filed. They are in its own words, so they are no evidence.
    """
    events = [
        it
        for it in history.events
        if it.type in (GOAL, CLOSE) and history.now - WINDOW <= it.at and it.session not in history.open_names
    ]
    return [it for it in read_work(connection, events) if it.goal_id is None or it.goal_id not in own_goals]


def read_work(connection: Connection, events: Sequence[ActivityRow]) -> list[Work]:
    """Read the messages of the last of these events, up to `MAX_RECORDS` and `MAX_CHARACTERS`."""
    latest = {it.message_id: it for it in reversed(events[-MAX_RECORDS:])}
    measured = select(messages.c.id, func.length(messages.c.body)).where(messages.c.id.in_(latest))
    sizes = {number: size for number, size in connection.execute(measured)}  # noqa: C416
    totals = accumulate(sizes.get(it, 0) for it in latest)
    ids = [it for it, total in zip(latest, totals, strict=True) if total <= MAX_CHARACTERS]
    said = _turns_of(connection, ids)
    found = [
        work
        for start in range(0, len(ids), _PAGE)
        for it in load_messages(connection, ids[start : start + _PAGE])
        if (work := reduced(latest[it.id], it.message, said[it.id]))
    ]
    return sorted(found, key=lambda it: (it.at, it.id))


def _turns_of(connection: Connection, message_ids: Sequence[int]) -> defaultdict[int, list[TurnReading]]:
    theirs = select(turns.c.message_id, turns.c.reading).where(turns.c.message_id.in_(message_ids))
    latest = theirs.order_by(*(it.desc() for it in turns.c["at", "message_id", "position"])).limit(MAX_TURNS)
    found = defaultdict(list)
    for message_id, reading in reversed(connection.execute(latest).all()):
        found[message_id].append(TurnReading.model_validate(reading))
    return found


def reduced(event: ActivityRow, message: Message, said: Sequence[TurnReading] = ()) -> Work | None:
    """Reduce a completed goal or a closed session to a `Work`. Any other message gives None."""
    known = (event.id, event.message_id, event.session, event.at, event.amount, project_of(message))
    if isinstance(message, SessionClosed):
        report = _report(" ".join([*message.blockers, *message.observations, *message.lessons]))
        return Work(*known, report, message.origin == "external-content" or _is_from_outside(report))
    if not isinstance(message, GoalCompleted):
        return None
    steps = [it for it in steps_of(message) if not it.refused]
    title, report = one_line(message.title, _MAX_TITLE_LENGTH), _report(message.summary or "")
    calls = [one_line(it.call, _MAX_CALL_LENGTH) for it in steps]
    large = [
        LargeRead(call, digest(it.output), len(it.output))
        for call, it in zip(calls, steps, strict=True)
        if it.ok and it.output and len(it.output) >= LARGE_OUTPUT
    ]
    return Work(
        *known,
        report,
        is_tainted(message) or _is_from_outside(title, report, *(it.call for it in large)),
        goal_id=message.goal_id,
        title=title,
        status=message.status,
        category=message.category,
        skill=message.skill or next(filter(None, map(_skill_called, steps)), None),
        is_routine=message.recurring or message.outcome_class != "deep",
        has_findings=bool(message.findings.model_dump(exclude_defaults=True)),
        calls=calls,
        output_size=sum(len(it.output or "") for it in steps),
        large_reads=large,
        turns=said,
    )


def _report(text: str) -> str:
    return one_line(without_briefings(text[: 20 * _MAX_REPORT_LENGTH]), _MAX_REPORT_LENGTH)


def _is_from_outside(*texts: str) -> bool:
    return addresses_the_model(*texts) or any(map(EXTERNAL_MARK.search, texts))


def _skill_called(step: Step) -> str | None:
    """Return the skill that a call of a host's `Skill` tool names."""
    given = step.input.get("skill") or step.input.get("command") if isinstance(step.input, dict) else step.input
    is_named = step.tool.lower() == "skill" and isinstance(given, str)
    return one_line(str(given), _MAX_NAME_LENGTH).removeprefix("/").partition(" ")[0] if is_named else None


def sessions_of(works: Sequence[Work]) -> list[str]:
    """Return the sessions that this work was done in, in order."""
    return list(dict.fromkeys(it.session for it in works))


def cost_of(works: Sequence[Work]) -> float:
    """Add up what this work cost, as far as it said."""
    return sum(it.cost or 0 for it in works)
