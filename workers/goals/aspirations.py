"""Aspirations: those that a spark or a person started, and those that messages only name."""

from collections import Counter
from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, Connection, func, insert, select, update

from hotwash.errors import NotFound, Refused
from hotwash.fields import DEFAULT_CATEGORY
from hotwash.goals import AspirationReport
from hotwash.messages import GoalCompleted
from workers.goals.dependencies import returning_steps
from workers.goals.filing import NewGoal, Origin
from workers.goals.records import drop_goals, load_goals
from workers.goals.rows import AspirationRow, GoalRow
from workers.goals.rules import PLAN_SIGNAL, PLAN_TITLE
from workers.goals.tables import COMPLETED, DROPPED, EXPIRED, FAILED, OPEN, QUARANTINED, QUEUED, aspirations, goals
from workers.judgement.meaning import Meaning, slug
from workers.judgement.words import normalise, terms
from workers.store.paging import WHOLE, Window
from workers.store.rows import all_of
from workers.store.sql import upsert
from workers.store.transactions import Change

PREFIX = "hw-asp"
COVERS_FROM_COSINE, COVERS_FROM_SHARE = 0.50, 0.50
IS_PLAN = goals.c.origin_signal.startswith(PLAN_SIGNAL) & goals.c.discovery_type.is_(None)
IS_STUCK = goals.c.is_step & goals.c.status.in_((FAILED, EXPIRED, QUARANTINED))
IS_AWAITED = (goals.c.status.in_(QUEUED) & goals.c.hypothesis_id.is_(None)) | IS_STUCK
"""An aspiration waits for these: not for a side goal that failed or expired, nor for a prediction to fall due."""
IS_ITS_GOAL = (goals.c.namespace == aspirations.c.namespace) & (goals.c.aspiration_id == aspirations.c.name)
LATEST_HOMES = 50
_BY_NAME = func.length(aspirations.c.name), aspirations.c.name


def load_aspirations(connection: Connection, namespace: str, *conditions: ColumnElement[bool]) -> list[AspirationRow]:
    """Return a namespace's aspirations that meet the conditions, by name."""
    statement = select(aspirations).where(aspirations.c.namespace == namespace, *conditions)
    return all_of(AspirationRow, connection.execute(statement.order_by(*_BY_NAME)))


def find_aspiration(connection: Connection, namespace: str, name: str) -> AspirationRow:
    """Return the aspiration with this name, or raise `NotFound`."""
    for row in load_aspirations(connection, namespace, aspirations.c.name == name):
        return row
    raise NotFound(f"Namespace '{namespace}' has no aspiration '{name}'. `hotwash aspirations list --all` shows them.")


def _is_offered_in(project: str | None) -> ColumnElement[bool]:
    return aspirations.c.project.is_(None) | (aspirations.c.project == project)


def active_in(change: Change, project: str | None) -> list[AspirationRow]:
    """Return the active aspirations of a project, and those with none."""
    return load_aspirations(change.connection, change.namespace, aspirations.c.status == OPEN, _is_offered_in(project))


def homes_for_work(change: Change, project: str | None) -> list[AspirationRow]:
    """Return the active aspirations that new work may join. Of those that sparks started, only the latest are."""
    is_active = aspirations.c.status == OPEN, _is_offered_in(project)
    started = select(aspirations.c.message_id).filter_by(namespace=change.namespace).where(*is_active)
    latest_first = started.where(aspirations.c.message_id.is_not(None)).order_by((aspirations.c.message_id + 0).desc())
    oldest = change.connection.scalar(latest_first.offset(LATEST_HOMES - 1).limit(1)) or 0
    is_recent = func.coalesce(aspirations.c.message_id >= oldest, True)
    return load_aspirations(change.connection, change.namespace, *is_active, is_recent)


def list_aspirations(
    connection: Connection,
    namespace: str,
    *,
    project: str | None = None,
    agent: str | None = None,
    closed_too: bool = False,
    name: str | None = None,
    page: Window = WHOLE,
) -> list[AspirationReport]:
    """Report the active aspirations with their progress. With a project, its own and those with none."""
    wanted = [] if closed_too else [aspirations.c.status == OPEN]
    wanted += [_is_offered_in(project)] if project else []
    wanted += [aspirations.c.agent == agent] if agent else []
    wanted += [aspirations.c.name == name] if name else []
    if page != WHOLE:
        first = select(aspirations.c.name).filter_by(namespace=namespace).where(*wanted).order_by(*_BY_NAME)
        wanted = [aspirations.c.name.in_(connection.scalars(page.of(first)).all())]
    tallies = (func.count().filter(it) for it in (goals.c.status == COMPLETED, IS_AWAITED, IS_STUCK))
    counted = select(aspirations.c.name, *tallies).where(aspirations.c.namespace == namespace, IS_ITS_GOAL, *wanted)
    progress = {its: counts for its, *counts in connection.execute(counted.group_by(aspirations.c.name))}
    returning = Counter(it.aspiration_id for it in returning_steps(connection, namespace))

    def report(row: AspirationRow) -> AspirationReport:
        done, awaited, stuck = progress.get(row.name, (0, 0, 0))
        stuck -= returning[row.name]
        about = {"id": row.name, "title": row.title, "motivation": row.description}
        figures = {"goals_done": done + row.own_goals_done, "goals_open": awaited, "goals_stuck": stuck}
        status = "active" if row.status == OPEN else row.status
        return AspirationReport.model_validate({**row._asdict(), **about, **figures, "status": status})

    return [report(it) for it in load_aspirations(connection, namespace, *wanted)]


def note_named(change: Change, reported: Sequence[GoalCompleted], *, own: Sequence[GoalCompleted]) -> None:
    """Store each aspiration that these reports name, and count towards it those of `own` that are completed.

    `own` are the goals that never were in the queue.
    """
    unnamed = {"namespace": change.namespace, "status": OPEN, "description": "", **Meaning("").as_columns()}
    named = [(it.aspiration_id, it) for it in reported if it.aspiration_id]
    if rows := [{**unnamed, "name": name, "category": it.category, "agent": it.agent} for name, it in named]:
        change.connection.execute(upsert(change.connection, aspirations).on_conflict_do_nothing(), rows)
    for name, done in Counter(it.aspiration_id for it in own if it.aspiration_id and it.status == COMPLETED).items():
        _amend(change, name, own_goals_done=aspirations.c.own_goals_done + done)


def _amend(change: Change, name: str, **values: object) -> None:
    change.connection.execute(update(aspirations).filter_by(namespace=change.namespace, name=name).values(values))


def set_status(change: Change, name: str, status: str) -> None:
    """Set an aspiration's status, and leave its goals as they are."""
    _amend(change, name, status=status)


def complete(change: Change, name: str) -> None:
    """Mark an aspiration as completed. It needs no plan any more, and its other goals stay in the queue."""
    _amend(change, name, status=COMPLETED)
    drop_goals(change, goals.c.aspiration_id == name, IS_PLAN, reason="Its aspiration is complete.")


def drop(change: Change, name: str) -> None:
    """Drop an aspiration with its unfinished goals. A prediction that was made on the way is still checked."""
    if find_aspiration(change.connection, change.namespace, name).status == COMPLETED:
        raise Refused(f"{name} is already completed.")
    _amend(change, name, status=DROPPED)
    its_work = goals.c.aspiration_id == name, goals.c.hypothesis_id.is_(None)
    drop_goals(change, *its_work, reason="Its aspiration was dropped.")


def resume(change: Change, name: str) -> AspirationRow:
    """Make an aspiration active, as it is to get more work, and return it. One that was dropped refuses."""
    row = find_aspiration(change.connection, change.namespace, name)
    if row.status == DROPPED:
        raise Refused(f"{name} was dropped, so it takes no more goals. `hotwash aspirations add` starts a new one.")
    _amend(change, name, status=OPEN)
    return row


def drop_needless_plan(change: Change, name: str) -> None:
    """Drop the goal to plan an aspiration that has been given its steps, unless an agent is at work on it."""
    is_unclaimed = func.coalesce(goals.c.claim_expires_at <= change.now, True)
    drop_goals(change, goals.c.aspiration_id == name, IS_PLAN, is_unclaimed, reason="Its steps were added.")


def same_as(meaning: Meaning, active: Sequence[AspirationRow]) -> AspirationRow | None:
    """Return the aspiration whose title says the same as this one, if there is one."""
    title = normalise(meaning.text)
    return next((it for it in active if normalise(it.gist) == title or meaning.is_same_as(Meaning.from_row(it))), None)


def covering(work: Meaning, category: str, active: Sequence[AspirationRow]) -> AspirationRow | None:
    """Return the aspiration that covers some work best: by its title and motivation, or else by its category."""
    words = set(terms(work.text))

    def fit(row: AspirationRow) -> float:
        shared = words & set(terms(f"{row.gist} {row.description}"))
        by_words = len(shared) / len(words) / COVERS_FROM_SHARE if len(shared) > 1 else 0
        return max(by_words, (work.cosine(Meaning.from_row(row)) or 0) / COVERS_FROM_COSINE)

    if (best := max(active, key=fit, default=None)) and fit(best) >= 1:
        return best
    return next((it for it in active if it.category == category != DEFAULT_CATEGORY), None)


def create(change: Change, name: str, title: Meaning, *, motivation: str, origin: Origin) -> None:
    """Store a new aspiration."""
    source = {key: getattr(origin, key) for key in ("category", "message_id", "agent", "project")}
    row = {"namespace": change.namespace, "name": name, "status": OPEN, "description": motivation}
    change.connection.execute(insert(aspirations).values(**row, **source, **title.as_columns()))


def plans_among(change: Change, names: Collection[str]) -> list[GoalRow]:
    """Return those of these goals that plan an aspiration. What they discover are that aspiration's steps."""
    return load_goals(change.connection, change.namespace, goals.c.name.in_(names), IS_PLAN)


def plan_for(name: str, *, title: str, motivation: str) -> NewGoal:
    """Word the goal that breaks an aspiration into steps."""
    how = (
        "Break it into steps, and report this goal with each step under `findings.discoveries`, in order. "
        "A step's `blocked_by` names the steps that must be done first."
    )
    return NewGoal(
        PLAN_TITLE + title,
        f"{motivation}\n{how}".strip(),
        PLAN_SIGNAL + slug(f"{name} {title}"),
        aspiration_id=name,
        outcomes=["It is broken into goals."],
    )
