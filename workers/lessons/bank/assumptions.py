"""The lessons that warn of an unverified assumption, and what becomes of one once it is tested."""

import re

from sqlalchemy import Text, cast

from workers.judgement.sentences import one_line
from workers.lessons.bank.doubt import Ground, cast_doubt
from workers.lessons.bank.editing import restate
from workers.lessons.bank.protection import may_restate, retire_or_ask
from workers.lessons.extract.drafts import ASSUMPTION_TAG
from workers.lessons.lifecycle import amend, load, load_all, note_in_history, set_status
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import WATCHED_BY, Cause, LessonRow
from workers.lessons.tables import lessons
from workers.store.transactions import Change

VERIFIED_TAG, FALSE_TAG = "verified-assumption", "false-assumption"
_UNVERIFIED, _TO_VERIFY = "Unverified assumption: ", " To verify it: "
_FALSE, _FOUND_FALSE = "False assumption: ", " A goal found that this does not hold, so do not rely on it."
_OURS = re.compile(rf"^(?:{_UNVERIFIED}|{_FALSE})|(?:{_TO_VERIFY}|{_FOUND_FALSE}).*", re.DOTALL)
_MAX_REASON_LENGTH = 200


def unverified_wording(assumption: str, check: str | None = None) -> str:
    """Word the lesson for an assumption. It names no goal, so that the same one from another goal strengthens it."""
    return f"{_UNVERIFIED}{assumption}." + (f"{_TO_VERIFY}{check}" if check else "")


def assumption_in(text: str) -> str:
    """Return an assumption's own words, without those that its lesson puts around them."""
    return _OURS.sub("", text).rstrip(". ")


def is_assumption(lesson: LessonRow) -> bool:
    """Whether a lesson is one that a spark made of an assumption."""
    return lesson.is_templated and ASSUMPTION_TAG in lesson.tags


def is_open(lesson: LessonRow) -> bool:
    """Whether an assumption is told to agents, and nothing has tested it yet."""
    return lesson.status == LessonStatus.ACTIVE and not {VERIFIED_TAG, FALSE_TAG} & set(lesson.tags)


def tagged_assumptions(change: Change, tag: str = ASSUMPTION_TAG) -> list[LessonRow]:
    """Return the assumptions' lessons that have a tag, the oldest first."""
    may_have_it = cast(lessons.c.tags, Text).contains(f'"{tag}"', autoescape=True)
    found = load_all(change, lessons.c.namespace == change.namespace, lessons.c.is_templated, may_have_it)
    return list(filter(is_assumption, found))


def set_watcher(change: Change, lesson: LessonRow, hypothesis: str | None) -> None:
    """Name the open micro-hypothesis that an assumption is told with, or with None name none."""
    others = [it for it in lesson.tags if not it.startswith(WATCHED_BY)]
    amend(change, lesson.id, tags=[*others, WATCHED_BY + hypothesis] if hypothesis else others)


def record_test(change: Change, lesson: LessonRow, *, holds: bool, tested_by: str) -> str:
    """Retire the warning of an assumption that held, or reword it as false, and return what became of it."""
    found = one_line(f"{tested_by} found that the assumption {'holds' if holds else 'is false'}", _MAX_REASON_LENGTH)
    if holds and FALSE_TAG in lesson.tags:
        cast_doubt(change, lesson, Ground.CONTRADICTED, "A later goal found that the assumption holds.")
        return "doubted"
    was_verified = VERIFIED_TAG in lesson.tags and lesson.status_cause == Cause.CURATION
    if lesson.status != LessonStatus.ACTIVE and (holds or not was_verified):
        return "unchanged"
    tags = [it for it in lesson.tags if it not in (VERIFIED_TAG, FALSE_TAG) and not it.startswith(WATCHED_BY)]
    amend(change, lesson.id, tags=[*tags, VERIFIED_TAG if holds else FALSE_TAG])
    if holds:
        is_retired = retire_or_ask(change, lesson, cause=Cause.CURATION, reason=found)
        return "retired" if is_retired else "asked the operator about"
    if lesson.status == LessonStatus.ACTIVE:
        note_in_history(change, lesson.id, LessonStatus.ACTIVE, cause=Cause.CURATION, reason=found)
    else:
        set_status(change, lesson, LessonStatus.ACTIVE, cause=Cause.CURATION, reason=found)
    if may_restate(lesson):
        restate(change, load(change, lesson.id), f"{_FALSE}{assumption_in(lesson.text)}.{_FOUND_FALSE}")
    return "marked as false"
