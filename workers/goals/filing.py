"""File a goal for agents, unless it is a duplicate or a cap forbids it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, func, insert, select, update

from hotwash.experience import project_of
from hotwash.fields import DEFAULT_CATEGORY
from hotwash.goals import FILED_PREFIX, Priority
from hotwash.messages import GoalCompleted
from workers.delivery.inbox import Stored
from workers.delivery.notices import notify
from workers.goals.rows import GoalRow
from workers.goals.tables import OPEN, goals
from workers.judgement.meaning import Meaning
from workers.judgement.sentences import shorten
from workers.store.rows import first_of, select_for
from workers.store.transactions import Change

# Without these, agents and sparks could feed each other for ever.
MAX_PER_COMPLETION, MAX_DEPTH = 5, 3
MAX_TITLE_LENGTH = 200
EVERY_AGENT = "agent"
# Other features find these goals again by how a title or an origin signal begins.
FORGE_TITLE, PROPOSAL_SIGNAL = "Forge skill: ", "proposal:"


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


def cap_reached(*, depth: int, by_completion: int, today: int, per_day: int) -> str | None:
    """Return which cap forbids filing one more goal, in words, or None where none does."""
    if depth > MAX_DEPTH:
        return f"it would be goal {depth} in a chain of discovered goals, and the cap is {MAX_DEPTH}"
    if by_completion >= MAX_PER_COMPLETION:
        return f"one completion may file at most {MAX_PER_COMPLETION} goals"
    return f"today's cap of {per_day} filed goals is reached" if today >= per_day else None


def file_goal(change: Change, new: NewGoal, origin: Origin, *, judged_by: str, per_day: int) -> Filing:
    """File a goal and announce it, unless a cap is reached, or an open goal of its project or of none covers it."""
    connection, in_namespace = change.connection, goals.c.namespace == change.namespace

    def count(condition: ColumnElement[bool]) -> int:
        return connection.execute(select(func.count()).where(in_namespace, condition)).scalar_one()

    for other in connection.execute(
        select(*goals.c["name", "origin_signal", "gist", "embedded_by", "vector"]).where(
            in_namespace, goals.c.status == OPEN, goals.c.project.is_(None) | (goals.c.project == origin.project)
        )
    ).all():
        if other.origin_signal == new.origin_signal or (
            new.meaning and new.meaning.is_same_as(Meaning.from_row(other))
        ):
            return Filing(other.name, f"the open goal {other.name} already covers it")
    depth = (
        connection.scalar(select(goals.c.depth).where(in_namespace, goals.c.name == origin.discovered_by)) or 0
    ) + 1
    midnight = change.now.replace(hour=0, minute=0, second=0, microsecond=0)
    siblings = (
        goals.c.message_id == origin.message_id if origin.message_id else goals.c.discovered_by == origin.discovered_by
    )
    filed = {"by_completion": count(siblings), "today": count(goals.c.filed_at >= midnight)}
    if refusal := cap_reached(depth=depth, per_day=per_day, **filed):
        return Filing(None, refusal)

    participants = list(new.participants) or [EVERY_AGENT]
    if new.handoff_to and not {EVERY_AGENT, new.handoff_to} & set(participants):
        participants.append(new.handoff_to)  # A hand-off to an agent that cannot see it would rot.
    name, title = change.next_name(FILED_PREFIX), _as_title(new.title)
    row = {key: value for key, value in vars(new).items() if key != "meaning"} | {
        "namespace": change.namespace,
        "name": name,
        "title": title,
        "status": OPEN,
        "message_id": origin.message_id,
        "discovered_by": origin.discovered_by,
        "depth": depth,
        "judged_by": judged_by,
        "filed_at": change.now,
        "category": new.category or origin.category,
        "aspiration_id": new.aspiration_id or origin.aspiration_id,
        "source": origin.source,
        "project": origin.project,
        "handoff_from": origin.agent,
        "participants": participants,
        "outcomes": list(new.outcomes),
        "blocked_by": [],
    }
    connection.execute(insert(goals).values(**row, **(new.meaning or Meaning("")).as_columns()))
    notify(change, "goal.filed", agent=new.handoff_to or origin.agent, subject_id=name, text=title)
    return Filing(name)


def block(change: Change, names: Iterable[str], *, by: str) -> None:
    """Make these open goals wait for the goal `by`. `by` itself waits for nothing, so no circle can form."""
    waiting = select(goals.c.id, goals.c.blocked_by).where(
        goals.c.namespace == change.namespace, goals.c.name.in_(set(names) - {by}), goals.c.status == OPEN
    )
    for goal_id, blocked_by in change.connection.execute(waiting).all():
        change.connection.execute(update(goals).where(goals.c.id == goal_id).values(blocked_by=[*blocked_by, by]))


def close_goals(change: Change, completions: Sequence[Stored[GoalCompleted]]) -> list[Stored[GoalCompleted]]:
    """Give filed goals the status of their completions, and return the completions that closed one.

    A goal that failed can still be completed later. An uncertain outcome leaves it open.
    """
    closed = []
    for completion in completions:
        goal = completion.message
        if goal.goal_id.startswith(f"{FILED_PREFIX}-") and goal.status != "uncertain":
            this = (
                (goals.c.namespace == change.namespace)
                & (goals.c.name == goal.goal_id)
                & (goals.c.status != "completed")
            )
            if change.connection.execute(
                update(goals).where(this).values(status=goal.status, claim_expires_at=None)
            ).rowcount:
                closed.append(completion)
    return closed


def drop_checking_goals(change: Change, hypothesis_ids: Iterable[str]) -> set[str]:
    """Drop the open goals that were to check these hypotheses, which are now closed.

    Returns the ids of the hypotheses that had one.
    """
    needless = update(goals).where(
        goals.c.namespace == change.namespace, goals.c.status == OPEN, goals.c.hypothesis_id.in_(list(hypothesis_ids))
    )
    return set(change.connection.scalars(needless.values(status="dropped").returning(goals.c.hypothesis_id)))


def drop_goal(change: Change, name: str) -> None:
    """Mark a goal as dropped, if it is still open."""
    this = update(goals).filter_by(namespace=change.namespace, name=name, status=OPEN)
    change.connection.execute(this.values(status="dropped"))


def is_open(change: Change, name: str) -> bool:
    """Whether the filed goal with this name is still open."""
    status = change.connection.scalar(select(goals.c.status).filter_by(namespace=change.namespace, name=name))
    return bool(status == OPEN)


def covering_goal(change: Change, title: str) -> str | None:
    """Return the name of an open or completed goal with this title, if there is one."""
    same = select(goals.c.name).filter_by(namespace=change.namespace, title=_as_title(title))
    name: str | None = change.connection.scalar(same.where(goals.c.status.in_((OPEN, "completed"))).limit(1))
    return name


def _as_title(text: str) -> str:
    return shorten(" ".join(text.split()), MAX_TITLE_LENGTH)


def has_completed(change: Change, origin_signal: str) -> bool:
    """Whether a goal that was filed for this signal has been completed."""
    done = select(goals.c.id).where(
        goals.c.namespace == change.namespace, goals.c.status == "completed", goals.c.origin_signal == origin_signal
    )
    return change.connection.scalar(done.limit(1)) is not None


def filed_goal(change: Change, name: str) -> GoalRow | None:
    """Return the filed goal with this name, whatever its status, or None."""
    this = select_for(GoalRow, goals).where(goals.c.namespace == change.namespace, goals.c.name == name)
    return first_of(GoalRow, change.connection.execute(this))
