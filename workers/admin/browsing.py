"""Look through completions, lessons and beliefs, the latest first, as a person does."""

import json
from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, timedelta, tzinfo
from itertools import islice
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, or_, select

from hotwash.experience import name_in
from workers.activity.recording import GOAL
from workers.activity.tables import activity
from workers.beliefs.events import Event
from workers.beliefs.queries import as_event
from workers.beliefs.rows import EventRow
from workers.beliefs.tables import beliefs, events
from workers.delivery.responses import Notice
from workers.delivery.tables import messages, notices
from workers.hypotheses.tables import hypotheses
from workers.lessons.queries import as_lessons, holds_in
from workers.lessons.responses import Lesson
from workers.lessons.rows import LessonRow
from workers.lessons.tables import evidence, lessons
from workers.store.rows import all_of, each

_MAX_WORDS = 10
# A very long name is cut before it is used, so only so much of it is sure to stand in a message.
_PROJECT_CLUE_LENGTH = 150


class Completion(NamedTuple):
    """A reported goal as a list shows it, with how many lessons it is evidence for."""

    goal_id: str
    title: str
    status: str
    agent: str
    at: datetime
    state: str
    lessons: int
    project: str | None


class Day(NamedTuple):
    """How many goals completed, failed and had an uncertain outcome on one day."""

    day: date
    completed: int
    failed: int
    uncertain: int


def has_words(search: str, *columns: ColumnElement[str]) -> list[ColumnElement[bool]]:
    """Build the conditions that each word of a search is in one of the columns, in any letter case."""
    return [or_(*(it.icontains(word, autoescape=True) for it in columns)) for word in search.split()[:_MAX_WORDS]]


def find_completions(
    connection: Connection, namespace: str, search: str, *, project: str | None = None, offset: int, limit: int
) -> list[Completion]:
    """Return a page of the completions that hold each word of the search, the latest first, of one project or all."""
    taught = select(func.count()).where(evidence.c.message_id == messages.c.id).scalar_subquery().label("lessons")
    matching = (
        select(*messages.c["subject", "body", "agent", "at", "state"], taught)
        .where(
            messages.c.namespace + ""
            == namespace,  # Off the namespace's indexes, whose rows would all have to be sorted.
            messages.c.type == GOAL,
            *has_words(search, messages.c.body),
        )
        .order_by(messages.c.id.desc())
    )
    if project is None:
        return [_as_completion(**row) for row in connection.execute(matching.offset(offset).limit(limit)).mappings()]
    # The project is in the body, where SQL can only narrow the search.
    clue = json.dumps(project[:_PROJECT_CLUE_LENGTH], ensure_ascii=False)[1:-1]
    likely = matching.where(messages.c.body.contains(clue, autoescape=True))
    with connection.execute(likely.execution_options(yield_per=limit)) as rows:
        its_own = (it for row in rows.mappings() if (it := _as_completion(**row)).project == project)
        return list(islice(its_own, offset, offset + limit))


def _as_completion(subject: str, body: str, agent: str, at: datetime, state: str, lessons: int) -> Completion:
    goal = json.loads(body)
    status, project = goal.get("status", "completed"), name_in(goal.get("project"))
    return Completion(subject, goal["title"], status, agent, at, state, lessons, project)


def find_lessons(
    connection: Connection,
    namespace: str,
    search: str = "",
    *,
    status: str | None,
    project: str | None = None,
    offset: int = 0,
    limit: int,
) -> list[Lesson]:
    """Return a page of the lessons that hold each word of the search, the latest first.

    With a project, they are its own and those that hold everywhere.
    """
    matching = select(lessons).filter_by(namespace=namespace, **{"status": status} if status else {})
    matching = matching.where(*has_words(search, *lessons.c["name", "text", "when_to_use", "category"]))
    matching = matching.where(holds_in(project)) if project else matching
    page = matching.order_by(lessons.c.id.desc()).offset(offset).limit(limit)
    return as_lessons(connection, all_of(LessonRow, connection.execute(page)))


def find_beliefs(connection: Connection, namespace: str, search: str, *, offset: int, limit: int) -> list[list[Event]]:
    """Return the events of a page of the beliefs that match the search, the latest revised first."""
    judged = select(beliefs.c.node_id).where(beliefs.c.namespace == namespace, beliefs.c.event_id.is_not(None))
    latest = judged.where(*has_words(search, beliefs.c.claim)).order_by(beliefs.c.event_id.desc())
    return histories(connection, namespace, connection.scalars(latest.offset(offset).limit(limit)).all())


def histories(connection: Connection, namespace: str, node_ids: Sequence[str]) -> list[list[Event]]:
    """Return the events of each of these beliefs, the oldest first."""
    found: dict[str, list[Event]] = {node_id: [] for node_id in node_ids}
    theirs = select(events).where(events.c.namespace == namespace, events.c.node_id.in_(node_ids))
    for row in each(EventRow, connection.execute(theirs.order_by(events.c.id))):
        found[row.node_id].append(as_event(row))
    return list(found.values())


def forecasters(connection: Connection, namespace: str) -> list[str]:
    """Return the names of the agents that have a hypothesis, sorted."""
    return sorted(connection.scalars(select(hypotheses.c.agent).filter_by(namespace=namespace).distinct()))


def latest_notices(connection: Connection, namespace: str, *, limit: int) -> list[Notice]:
    """Return a namespace's latest notices, the latest first."""
    latest = select(notices).filter_by(namespace=namespace).order_by(notices.c.id.desc()).limit(limit)
    return [Notice(**row) for row in connection.execute(latest).mappings()]


def goals_by_day(connection: Connection, namespace: str, *, today: date, days: int, zone: tzinfo) -> list[Day]:
    """Count the goals by their outcome on each of the last `days` local days, the oldest first."""
    first = today - timedelta(days=days - 1)
    since = datetime.combine(first, datetime.min.time(), zone)
    ended = select(*activity.c["at", "failed", "is_uncertain"]).filter_by(namespace=namespace, type=GOAL)
    counts = Counter(
        (at.astimezone(zone).date(), "failed" if failed else "uncertain" if is_uncertain else "completed")
        for at, failed, is_uncertain in connection.execute(ended.where(activity.c.at >= since))
    )
    return [
        Day(day, counts[day, "completed"], counts[day, "failed"], counts[day, "uncertain"])
        for day in (first + timedelta(days=it) for it in range(days))
    ]
