"""File a goal for agents, unless it is a duplicate. Past a cap, it is deferred or refused."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, insert, select

from hotwash.experience import project_of
from hotwash.fields import DEFAULT_CATEGORY
from hotwash.goals import FILED_PREFIX, Priority
from hotwash.messages import GoalCompleted
from workers.deeds import Deed
from workers.delivery.inbox import Stored
from workers.delivery.notices import notify
from workers.goals.records import amend, as_title, is_offered_in
from workers.goals.rules import MAX_DEPTH, cap_reached
from workers.goals.tables import DEFERRED, OPEN, QUARANTINED, QUEUED, goals
from workers.judgement.meaning import Meaning, slug
from workers.judgement.twins import Twins
from workers.judgement.words import digest, normalise
from workers.store.transactions import Change
from workers.wording import capitalized

EVERY_AGENT = "agent"
FROM_OUTSIDE = "It comes from external content."
_TWINS = Twins(goals)


@dataclass(frozen=True)
class NewGoal:
    """A goal that is about to be filed. Of those with one `origin_signal`, only one can be open in a project."""

    title: str
    description: str
    origin_signal: str
    priority: Priority = "MEDIUM"
    meaning: Meaning | None = None
    """Left out where the title is a template, so that the signal alone tells duplicates."""
    category: str | None = None
    discovery_type: str | None = None
    aspiration_id: str | None = None
    hypothesis_id: str | None = None
    skill: str | None = None
    handoff_to: str | None = None
    participants: Sequence[str] = ()
    outcomes: Sequence[str] = ()
    not_before: datetime | None = None
    is_step: bool = False
    """It is part of a plan, so it counts against no cap, and adds no depth."""
    may_be_deferred: bool = False
    """Nothing would file it again, so a cap defers it and does not refuse it."""


class Origin(NamedTuple):
    """What led to a goal: a completion, or one of the service's own loops."""

    discovered_by: str
    agent: str
    category: str = DEFAULT_CATEGORY
    message_id: int | None = None
    aspiration_id: str | None = None
    source: str | None = None
    project: str | None = None

    @classmethod
    def of(cls, completion: Stored[GoalCompleted]) -> "Origin":
        """Return the origin of a goal that this completion led to."""
        goal = completion.message
        return cls(
            goal.goal_id, goal.agent, goal.category, completion.id, goal.aspiration_id, goal.source, project_of(goal)
        )


class Filing(NamedTuple):
    """The result of filing a goal. `refusal` says why, where it was not filed."""

    name: str | None
    """The new goal, or the open one that it would repeat."""
    refusal: str | None = None
    deferral: str | None = None
    """The cap that it waits for."""


def signal_for(key: str, *, aspiration_id: str | None, project: str | None) -> str:
    """Return the origin signal of a stated goal. A plan's steps may differ in only a date or a sign, so all counts."""
    return f"maintain:{slug(key)}-{digest(normalise(key), aspiration_id or '', project or '')[:8]}"


def admitted_today(change: Change) -> int:
    """Count the goals that have been let past the caps since midnight, UTC."""
    midnight = change.now.replace(hour=0, minute=0, second=0, microsecond=0)
    return _count(change, goals.c.namespace == change.namespace, goals.c.admitted_at >= midnight)


def _count(change: Change, *conditions: ColumnElement[bool]) -> int:
    return change.connection.execute(select(func.count()).where(*conditions)).scalar_one()


def _twin(change: Change, new: NewGoal, project: str | None, statuses: Sequence[str]) -> str | None:
    """Return a goal with one of these statuses, of this project or of none, that has the same signal or meaning."""
    # With the status spelled so, the rarer signal or id picks the rows.
    others = select(*goals.c["name", "id", "gist", "embedded_by", "vector"]).where(
        (goals.c.status + "").in_(statuses), is_offered_in(project)
    )
    with_its_signal = others.filter_by(namespace=change.namespace, origin_signal=new.origin_signal)
    if same := change.connection.scalar(with_its_signal.limit(1)):
        return str(same)
    if new.meaning is None or new.is_step:
        return None
    return next((it.name for it in _TWINS.of(change, new.meaning, others.where(goals.c.gist != ""))), None)


def _depth(change: Change, new: NewGoal, origin: Origin) -> int:
    """Return a goal's place in its chain. What a finished aspiration leads to goes on from that aspiration's plan."""
    least = select(func.min(goals.c.depth)).where(goals.c.namespace == change.namespace)
    parents = (goals.c.name == origin.discovered_by, goals.c.aspiration_id == origin.discovered_by)
    depth: int = next(filter(None, (change.connection.scalar(least.where(it)) for it in parents)), 0)
    return depth if new.is_step else depth + 1


def as_row(change: Change, new: NewGoal, origin: Origin, *, judged_by: str) -> dict[str, Any]:
    """Return the column values of an open goal, all but its name and its blockers."""
    participants = list(new.participants) or [EVERY_AGENT]
    if new.handoff_to and not {EVERY_AGENT, new.handoff_to} & set(participants):
        participants.append(new.handoff_to)  # A hand-off to an agent that cannot see it would rot.
    return {key: value for key, value in vars(new).items() if key in goals.c} | {
        "namespace": change.namespace,
        "title": as_title(new.title),
        "status": OPEN,
        "status_reason": None,
        "message_id": origin.message_id,
        "discovered_by": origin.discovered_by,
        "depth": 0,
        "judged_by": judged_by,
        "filed_at": change.now,
        "category": new.category or origin.category,
        "aspiration_id": new.aspiration_id or origin.aspiration_id,
        "source": origin.source,
        "project": origin.project,
        "handoff_from": origin.agent,
        "handed_off_by": new.handoff_to and origin.agent,
        "handed_off_at": new.handoff_to and change.now,
        "participants": participants,
        "outcomes": list(new.outcomes),
        **(new.meaning or Meaning("")).as_columns(),
    }


def _insert(change: Change, row: dict[str, Any]) -> str:
    change.count(Deed.GOAL_FILED)
    name = change.next_name(FILED_PREFIX)
    change.connection.execute(insert(goals).values(**row, name=name, blocked_by=[]))
    return name


def announce(change: Change, name: str, *, title: str, agent: str) -> None:
    """Send the notice that a goal can be claimed."""
    notify(change, "goal.filed", agent=agent, subject_id=name, text=title)


def file_goal(change: Change, new: NewGoal, origin: Origin, *, judged_by: str, per_day: int) -> Filing:
    """File a goal and announce it, unless a queued goal of its project or of none covers it, or a cap is reached."""
    if twin := _twin(change, new, origin.project, QUEUED):
        return Filing(twin, f"the open goal {twin} already covers it")
    row = as_row(change, new, origin, judged_by=judged_by)
    row["depth"] = _depth(change, new, origin)
    if not new.is_step:
        is_sibling = (
            goals.c.message_id == origin.message_id
            if origin.message_id
            else (goals.c.namespace == change.namespace)
            & (goals.c.discovered_by == origin.discovered_by)
            & goals.c.status.in_(QUEUED)
        )
        counts = {"by_completion": _count(change, is_sibling, ~goals.c.is_step), "today": admitted_today(change)}
        if cap := cap_reached(depth=row["depth"], per_day=per_day, **counts):
            # A cap of none a day turns filing off.
            return _defer(change, row, cap) if new.may_be_deferred and per_day else Filing(None, cap)
        row["admitted_at"] = change.now
    name = _insert(change, row)
    announce(change, name, title=row["title"], agent=new.handoff_to or origin.agent)
    return Filing(name)


def _defer(change: Change, row: dict[str, Any], cap: str) -> Filing:
    name = _insert(change, row | {"status": DEFERRED, "status_reason": f"{capitalized(cap)}."})
    if row["depth"] > MAX_DEPTH:  # The other caps lift by themselves.
        text = f"{name} waits, as {cap}: {row['title']}\n`hotwash goals approve {name}` opens it."
        notify(change, "goal.deferred", agent=row["handoff_from"], subject_id=name, text=text)
    return Filing(name, deferral=cap)


def quarantine_goal(change: Change, new: NewGoal, origin: Origin, *, judged_by: str, finding: dict[str, Any]) -> Filing:
    """Store a goal that stands for a finding from outside content, until an operator approves it."""
    if twin := _twin(change, new, origin.project, (*QUEUED, QUARANTINED)):
        return Filing(twin, f"the goal {twin} already covers it")
    held = {"status": QUARANTINED, "status_reason": FROM_OUTSIDE, "held_finding": finding}
    name = _insert(change, as_row(change, new, origin, judged_by=judged_by) | held)
    # Agents read notices, so this one does not quote the goal.
    text = f"{name} comes from external content, so it waits for approval. `hotwash goals show {name}` prints it."
    notify(change, "goal.quarantined", agent=origin.agent, subject_id=name, text=text)
    return Filing(name)


def file_approved(change: Change, name: str, new: NewGoal, origin: Origin, *, judged_by: str) -> Filing:
    """File a goal in the place of the quarantined one `name`. An operator approved it, so no cap applies."""
    if twin := _twin(change, new, origin.project, QUEUED):
        return Filing(twin, f"the open goal {twin} already covers it")
    row = as_row(change, new, origin, judged_by=judged_by)
    amend(change, name, **row | {"depth": _depth(change, new, origin), "held_finding": None})
    _TWINS.note_rewrite(change)
    announce(change, name, title=row["title"], agent=new.handoff_to or origin.agent)
    return Filing(name)
