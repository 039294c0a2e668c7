"""Link a new decision to an earlier one on the same subject, so that recall tells the two together."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import select, update

from workers.judgement.embeddings import Vector
from workers.judgement.judge import Judge
from workers.judgement.model_reach import can_read, standard_cosine
from workers.judgement.words import numbers, terms
from workers.lessons.conversation.threads import AMENDS
from workers.lessons.lifecycle import load_all
from workers.lessons.passages import unpack
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import LessonRow
from workers.lessons.tables import evidence, lessons, passages
from workers.store.transactions import Change

SAME_SUBJECT = 0.64
LESS_WHEN_IT_SAYS_SO = 0.14
# A rule of one sentence is less like any thread than two threads are like each other.
LESS_FOR_A_NEW_VALUE = 0.2
_COMPARED = 300
_LABELS = frozenset(terms("Task The user said The agent concluded asked"))
_LOOKS_BACK = re.compile(r"(?i)\b(?:no longer|any ?more|last (?:week|month|time|sprint|quarter))\b")


class Subject(NamedTuple):
    """What a lesson is about."""

    terms: frozenset[str]
    embedded_by: str = ""
    vector: Vector | None = None


def likeness(a: Subject, b: Subject) -> float:
    """Score from 0 to 1 how far two lessons are about one thing: by meaning and by words, or by words alone."""
    overlap = len(a.terms & b.terms) / max(1, min(len(a.terms), len(b.terms)))
    if a.vector is None or b.vector is None or a.embedded_by != b.embedded_by:
        return min(1, 2 * overlap)
    return 0.85 * standard_cosine(a.embedded_by, float(a.vector @ b.vector)) + 0.3 * min(overlap, 0.5)


def join_earlier_decision(change: Change, lesson: LessonRow) -> None:
    """Give a lesson the `decision` of another session's lesson on its subject, in its project, if there is one.

    At least one of the two is a thread. Two plain rules are left to deduplication.
    """
    is_theirs = lessons.c.decision.is_not(None) | (lessons.c.judged_by == Judge.USER)
    sessions = select(evidence.c.session).where(evidence.c.lesson_id == lesson.id)
    own = select(evidence.c.lesson_id).where(evidence.c.session.in_(sessions.correlate(None)))
    latest = (
        select(lessons.c.id)
        .filter_by(namespace=change.namespace, project=lesson.project)
        .where(
            is_theirs if lesson.is_thread else lessons.c.decision.is_not(None),
            lessons.c.status.in_((LessonStatus.ACTIVE, LessonStatus.MERGED)),
            lessons.c.id != lesson.id,
            lessons.c.is_templated | lessons.c.id.not_in(own),
        )
    )
    others = load_all(change, lessons.c.id.in_(latest.order_by(lessons.c.id.desc()).limit(_COMPARED).correlate(None)))
    if not others or any(it.decision == lesson.decision and it.is_thread for it in others):
        return
    subjects = _subjects(change, [lesson, *others])
    nearest = max(others, key=lambda it: likeness(subjects[lesson.id], subjects[it.id]))
    later = max(lesson, nearest, key=lambda it: it.last_seen_at)
    gives_a_new_value = not later.is_thread and bool(numbers(lesson.text)) and bool(numbers(nearest.text))
    says_so = AMENDS.search(later.text) or _LOOKS_BACK.search(later.text)
    needed = SAME_SUBJECT - max(LESS_WHEN_IT_SAYS_SO * bool(says_so), LESS_FOR_A_NEW_VALUE * gives_a_new_value)
    if likeness(subjects[lesson.id], subjects[nearest.id]) >= needed:
        join(change, [lesson, nearest])


def join(change: Change, members: Sequence[LessonRow]) -> None:
    """Give one `decision` to these lessons, and to all that share a decision with any of them."""
    decisions = {it.decision for it in members if it.decision is not None}
    theirs = lessons.c.id.in_([it.id for it in members]) | lessons.c.decision.in_(decisions)
    change.connection.execute(update(lessons).where(theirs).values(decision=min(decisions), revision=change.revision))


def _subjects(change: Change, rows: Sequence[LessonRow]) -> dict[int, Subject]:
    embedded = select(*passages.c["lesson_id", "embedded_by", "vectors"]).where(passages.c.vectors.is_not(None))
    theirs = change.connection.execute(embedded.where(passages.c.lesson_id.in_([it.id for it in rows])))
    vectors = {it.lesson_id: (it.embedded_by, unpack(it.vectors).sum(axis=0)) for it in theirs}
    subjects = {}
    for row in rows:
        words = frozenset(terms(row.text)) - _LABELS
        by, total = vectors.get(row.id, ("", None))
        subjects[row.id] = Subject(
            words, by, None if total is None or not can_read(by, row.text) else total / np.linalg.norm(total)
        )
    return subjects
