"""Find goals: those that agents reported, those that Hotwash filed, and reports that intake refused."""

import json
import re
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, func, null, or_, select

from hotwash.experience import name_in
from hotwash.goals import FiledGoal
from workers.activity.recording import GOAL
from workers.admin.browse.pages import Page, page_of, page_of_names, page_of_query
from workers.admin.browse.search import Search, Term
from workers.admin.forget.quotes import strings_in
from workers.delivery.tables import dead_letters, messages
from workers.goals.queue import show_goals
from workers.goals.tables import QUEUED, goals
from workers.lessons.tables import evidence
from workers.store.json_sql import JsonField
from workers.store.sql import streamed

PROJECT_AS_JSON = JsonField(messages.c.body, "project")
# A search stops once it has found this many beyond the page, as a common word would have it read every message.
MAX_COUNTED = 1000
_CUT_NAME = re.compile(r"-[0-9a-f]{12}$")
_SHORT_PAGE = 10


class ReportedGoal(NamedTuple):
    """A completion as a list shows it, with how many lessons it is evidence for."""

    goal_id: str
    title: str
    status: str
    agent: str
    at: datetime
    state: str
    lessons: int
    project: str | None


class RefusedReport(NamedTuple):
    """A message that intake did not accept, and keeps as a dead letter."""

    letter_id: int
    subject: str | None
    reason: str
    at: datetime


@lru_cache(maxsize=1000)
def project_named(as_json: str | None) -> str | None:
    """Return the name of the project that `PROJECT_AS_JSON` has read from a message."""
    return name_in(json.loads(as_json or "null"))


def is_reported_in(namespace: str) -> ColumnElement[bool]:
    """Build the condition that a message is one of a namespace's completions."""
    # This keeps the query off the namespace's indexes, whose rows would all have to be sorted.
    return (messages.c.namespace + "" == namespace) & (messages.c.type == GOAL)


def find_reported(
    connection: Connection, namespace: str, search: Search, *, project: str | None, offset: int
) -> Page[ReportedGoal]:
    """Return a page of the completions that match, the latest to arrive first, after those whose id is the search."""
    latest = select(messages.c.id).where(is_reported_in(namespace)).order_by(messages.c.id.desc())
    if not search and project is None:
        return page_of_query(connection, latest, offset, lambda rows: _load_reported(connection, rows.scalars().all()))
    most = offset + MAX_COUNTED if search else None
    with closing(_matching_ids(connection, latest, namespace, search, project)) as matching:
        ids = list(islice(matching, most))
        has_uncounted = next(matching, None) is not None
    page = page_of(len(ids), offset, lambda window: _load_reported(connection, window.among(ids)))
    return replace(page, has_uncounted=has_uncounted)


def _matching_ids(
    connection: Connection, latest: Select[int], namespace: str, search: Search, project: str | None
) -> Generator[int]:
    """Yield the ids of the messages that match, in the list's order. No more are read than are asked for."""
    body: ColumnElement[str] = messages.c.body
    if project and not _CUT_NAME.search(project):  # Any other name stands in the message as it is.
        latest = latest.where(Term(project).may_be_in_json(body))
    is_likely = [it.may_be_in_json(body) for it in search.terms]
    for same_in_all in (f'"type":"{GOAL}"', f'"namespace":{json.dumps(namespace, ensure_ascii=False)}'):
        body = func.replace(body, same_in_all, "")
    has_words = latest.where(*is_likely, *(it.is_in_json(body) for it in search.terms))
    is_exact = search.is_the_id(messages.c.subject)
    for statement in (latest.where(is_exact), has_words.where(~is_exact)) if search else [latest]:
        with_project = statement.add_columns(PROJECT_AS_JSON if project else null())
        with connection.execute(with_project.execution_options(yield_per=MAX_COUNTED // 4)) as rows:
            yield from (message_id for message_id, named in rows if project_named(named) == project)


def _load_reported(connection: Connection, ids: Sequence[int]) -> list[ReportedGoal]:
    taught = select(func.count()).where(evidence.c.message_id == messages.c.id).scalar_subquery().label("lessons")
    these = select(*messages.c["id", "subject", "body", "agent", "at", "state"], taught).where(messages.c.id.in_(ids))
    found = {}
    for row in connection.execute(these.where(messages.c.type == GOAL)):  # One may have been forgotten meanwhile.
        goal = json.loads(row.body)
        status, project = goal.get("status", "completed"), name_in(goal.get("project"))
        found[row.id] = ReportedGoal(
            row.subject, goal["title"], status, row.agent, row.at, row.state, row.lessons, project
        )
    return [found[it] for it in ids if it in found]


def find_filed(
    connection: Connection, namespace: str, search: Search, *, project: str | None, offset: int, now: datetime
) -> Page[FiledGoal]:
    """Return a page of the filed goals that match: the one whose id is the search, the queued ones, then the rest.

    A project has its own goals, and those with none.
    """
    words = goals.c["name", "title", "description", "category", "project", "aspiration_id", "claimed_by"]
    matching = select(goals.c.name).where(goals.c.namespace == namespace, *search.is_in(*words))
    if project:
        matching = matching.where(or_(goals.c.project.is_(None), goals.c.project == project))
    in_order = matching.order_by(*search.exact_first(goals.c.name), goals.c.status.not_in(QUEUED), goals.c.id.desc())
    return page_of_names(
        connection,
        in_order,
        offset,
        lambda names: show_goals(connection, namespace, names, now=now),
        size=_SHORT_PAGE,
    )


def find_refused(
    connection: Connection, namespace: str, search: Search, *, project: str | None, offset: int
) -> Page[RefusedReport]:
    """Return a page of the refused messages that match, the latest first, after those whose id is the search.

    One that is not JSON is searched as the text that it is, and belongs to no project.
    """
    body = dead_letters.c.body
    refused = select(*dead_letters.c["id", "subject", "reason", "at"], body).filter_by(namespace=namespace, job_id=None)
    likely = refused.where(*(it.may_be_in_json(body) | it.is_in(body) for it in search.terms))
    found = []
    for rows in streamed(connection, likely.order_by(dead_letters.c.id.desc())):
        for *letter, text in rows:
            fields = _fields_of(text)
            is_in_project = project is None or name_in(fields.get("project")) == project
            if is_in_project and search.matches("\n".join(strings_in(fields))):
                found.append(RefusedReport(*letter))
    found.sort(key=lambda it: not search.is_exactly(it.subject))
    return page_of(len(found), offset, lambda window: window.among(found), size=_SHORT_PAGE)


def _fields_of(body: str) -> dict[str, object]:
    try:
        return {name: value for name, value in json.loads(body).items() if name not in ("type", "namespace")}
    except (ValueError, AttributeError, RecursionError):
        return {"text": body}
