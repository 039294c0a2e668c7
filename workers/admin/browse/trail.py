"""A goal's trail: each report of it, with what its agent had been told."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from hotwash.errors import NotFound
from hotwash.goals import FiledGoal
from workers.admin.browse.pages import Page, page_of_query
from workers.admin.explain import completion_reports, messages_about
from workers.admin.responses import CompletionReport
from workers.delivery.tables import dead_letters, messages
from workers.goals.queue import show_goals
from workers.goals.tables import goals
from workers.lessons.queries import as_lessons
from workers.lessons.responses import Lesson
from workers.lessons.rows import LessonRow
from workers.lessons.tables import briefed, briefings, lessons
from workers.store.rows import all_of

REPORTS_PER_PAGE = 10


class Told(NamedTuple):
    """The briefing that a report names, with its lessons as they are now."""

    is_withheld: bool
    """The holdout kept back the lessons that applied."""
    lessons: list[Lesson]


class Report(NamedTuple):
    """One report of a goal. `told` is None where it names no briefing, or one that is not kept."""

    completion: CompletionReport
    told: Told | None


class Letter(NamedTuple):
    """A dead letter about a goal."""

    id: int
    reason: str


class Trail(NamedTuple):
    """All that is known under one goal id."""

    goal_id: str
    agents: list[str]
    """All that have used the id. Each agent chooses its own ids, so they may not mean the same goal."""
    filed: FiledGoal | None
    reports: Page[Report]
    letters: Page[Letter]


def load_trail(
    connection: Connection,
    namespace: str,
    goal_id: str,
    *,
    agent: str | None,
    offset: int,
    letters_offset: int,
    now: datetime,
) -> Trail:
    """Return a goal's trail, with one agent's reports or with all, the latest first. Raises `NotFound`."""
    about = {"namespace": namespace, "subject": goal_id}
    agents = sorted(connection.scalars(select(messages.c.agent).filter_by(**about).distinct()))
    names = connection.scalars(select(goals.c.name).filter_by(namespace=namespace, name=goal_id)).all()
    filed = next(iter(show_goals(connection, namespace, names, now=now)), None)
    letters = page_of_query(
        connection,
        select(*dead_letters.c[Letter._fields]).filter_by(**about).order_by(dead_letters.c.id.desc()),
        letters_offset,
        lambda rows: all_of(Letter, rows),
        size=REPORTS_PER_PAGE,
    )
    if not (agents or filed or letters.total):
        raise NotFound(f"Namespace '{namespace}' has no goal '{goal_id}'. It may be unread still, or forgotten.")
    if agent is not None and agent not in agents:
        raise NotFound(f"The agent '{agent}' has not reported a goal '{goal_id}' in namespace '{namespace}'.")
    reports = page_of_query(
        connection,
        messages_about(namespace, goal_id, agent),
        offset,
        lambda rows: [
            Report(it, _told(connection, namespace, it)) for it in completion_reports(connection, namespace, rows.all())
        ],
        size=REPORTS_PER_PAGE,
    )
    return Trail(goal_id, agents, filed, reports, letters)


def _told(connection: Connection, namespace: str, completion: CompletionReport) -> Told | None:
    if not isinstance(briefing_id := completion.message.get("briefing_id"), str):
        return None
    this = select(briefings.c.arm).filter_by(id=briefing_id, namespace=namespace)
    if (arm := connection.scalar(this)) is None:
        return None
    shown = select(lessons).join(briefed).where(briefed.c.briefing_id == briefing_id).order_by(briefed.c.rank)
    rows = all_of(LessonRow, connection.execute(shown))
    return Told(arm == "withheld", as_lessons(connection, rows))
