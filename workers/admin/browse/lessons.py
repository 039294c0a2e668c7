"""Find lessons, with what each rule matches and how each fix has done."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, or_, select

from workers.admin.browse.pages import Page, page_of
from workers.admin.browse.search import Search, Term
from workers.delivery.tables import messages
from workers.lessons.citations import is_in_doubt
from workers.lessons.commands.preview import exact_rule
from workers.lessons.queries import as_lessons, holds_in
from workers.lessons.responses import FixRecord, Lesson, LessonStatus
from workers.lessons.rows import LessonRow
from workers.lessons.tables import evidence, fixes, group_of, lessons
from workers.store.json_sql import JsonStrings
from workers.store.rows import all_of, each

Trait = Literal["guardrails", "blocking", "pinned", "doubted", "fixes"]
_WORDS = lessons.c["name", "text", "when_to_use", "category", "agent", "project", "origin_file"]


class ListedLesson(NamedTuple):
    """A lesson as a list shows it."""

    lesson: Lesson
    matches: list[str]
    """The commands that break it, in words."""
    fix: FixRecord | None


class FoundLessons(NamedTuple):
    """A page of lessons, and how many each other choice of a filter would give."""

    page: Page[ListedLesson]
    by_status: Mapping[str, int]
    by_trait: Mapping[Trait, int]


def _traits(namespace: str) -> dict[Trait, ColumnElement[bool]]:
    return {
        "guardrails": lessons.c.kind == "guardrail",
        "blocking": lessons.c.blocking & (lessons.c.status == LessonStatus.ACTIVE),
        "pinned": lessons.c.pinned,
        "doubted": is_in_doubt(namespace),
        "fixes": lessons.c.id.in_(select(fixes.c.lesson_id).filter_by(namespace=namespace)),
    }


def _has_term(namespace: str, term: Term) -> ColumnElement[bool]:
    """Build the condition that a lesson's words or tags hold a term, or that it is the id of a goal behind it."""
    goal_ids = select(messages.c.id).where(messages.c.namespace == namespace, messages.c.subject == term.text)
    taught = select(evidence.c.lesson_id).where(evidence.c.message_id.in_(goal_ids))
    survivors = select(group_of).where(lessons.c.id.in_(taught)).correlate(None)
    in_words = map(term.is_in, (*_WORDS, JsonStrings(lessons.c.tags)))
    return or_(*in_words, lessons.c.id.in_(taught), lessons.c.id.in_(survivors))


def find_lessons(
    connection: Connection,
    namespace: str,
    search: Search,
    *,
    status: str | None = None,
    trait: Trait | None = None,
    project: str | None = None,
    offset: int = 0,
) -> FoundLessons:
    """Return a page of the lessons that match, the latest first, after the one whose id is the search.

    With a project, they are its own and then those that hold everywhere.
    """
    traits = _traits(namespace)
    matching = select(lessons.c.id, lessons.c.status, *(it.label(f"is_{name}") for name, it in traits.items()))
    matching = matching.where(lessons.c.namespace == namespace, *(_has_term(namespace, it) for it in search.terms))
    matching = matching.order_by(*search.exact_first(lessons.c.name))
    if project:
        matching = matching.where(holds_in(project)).order_by(lessons.c.project.is_(None))
    ids, by_status, by_trait = [], Counter[str](), dict.fromkeys(traits, 0)
    for lesson_id, its_status, *has in connection.execute(matching.order_by(lessons.c.id.desc())):
        its_traits = list(compress(traits, has))
        has_status, has_trait = status in (None, its_status), trait is None or trait in its_traits
        by_status[its_status] += has_trait
        for it in its_traits:
            by_trait[it] += has_status
        if has_status and has_trait:
            ids.append(lesson_id)
    page = page_of(len(ids), offset, lambda window: _load(connection, window.among(ids)))
    return FoundLessons(page, by_status, by_trait)


def latest_active_lessons(connection: Connection, namespace: str, *, limit: int) -> list[ListedLesson]:
    """Return the newest of the lessons that agents are told."""
    active = select(lessons.c.id).filter_by(namespace=namespace, status=LessonStatus.ACTIVE)
    return _load(connection, connection.scalars(active.order_by(lessons.c.id.desc()).limit(limit)).all())


def _load(connection: Connection, ids: Sequence[int]) -> list[ListedLesson]:
    rows = all_of(LessonRow, connection.execute(select(lessons).where(lessons.c.id.in_(ids))))
    rows.sort(key=lambda row: ids.index(row.id))
    merged = defaultdict(list)
    wordings = select(lessons).where(lessons.c.yields_to.in_(ids)).filter_by(status=LessonStatus.MERGED)
    for row in each(LessonRow, connection.execute(wordings.filter_by(kind="guardrail").order_by(lessons.c.id))):
        merged[row.yields_to].append(row)
    records = select(*fixes.c["lesson_id", "worked", "failed"]).where(fixes.c.lesson_id.in_(ids))
    fix_of = {it.lesson_id: FixRecord(worked=it.worked, failed=it.failed) for it in connection.execute(records)}
    return [
        ListedLesson(lesson, exact_rule(row, merged[row.id]).in_words(), fix_of.get(row.id))
        for row, lesson in zip(rows, as_lessons(connection, rows), strict=True)
    ]
