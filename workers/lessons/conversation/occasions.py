"""File a correction under the task that it corrects, and retire one that the user takes back at once."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np
from sqlalchemy import select

from workers.judgement.judge import Judge
from workers.judgement.sentences import shorten
from workers.judgement.words import digest
from workers.lessons.bank.protection import retire_or_ask
from workers.lessons.conversation.reading import MAX_TASK_LENGTH
from workers.lessons.conversation.threads import StoredTurn, split_into_tasks
from workers.lessons.conversation.turns import Heard
from workers.lessons.lifecycle import amend, load_all
from workers.lessons.passages import MAX_PASSAGES_PER_LESSON, NOT_EMBEDDED, Embedded, pack, unpack
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import Backing, Cause, LessonRow
from workers.lessons.tables import evidence, lessons, passages
from workers.store.sql import upsert
from workers.store.transactions import Change

_TAKES_IT_BACK = re.compile(
    r"(?i)(?:(?:actually|no|wait|oh|sorry)\W+){0,2}"
    r"(?:scratch that|I take that back|(?:forget|ignore) what I (?:just )?said)"
)


def file_rules_under_their_tasks(change: Change, session: Sequence[StoredTurn], heard: Sequence[Heard]) -> None:
    """Let the message that opened a task recall the rules that these completions stated during it."""
    with_rules = {it.completion.id for it in heard if it.rules}
    for opening, *later in split_into_tasks(session) if with_rules else ():
        if stating := {it.message_id for it in later} & with_rules - {opening.message_id}:
            stated = select(evidence.c.lesson_id).where(
                evidence.c.message_id.in_(stating), evidence.c.judged_by == Judge.USER
            )
            for rule in load_all(change, lessons.c.id.in_(stated), ~lessons.c.is_templated):
                _file_under(change, rule, opening)


def retire_rules_taken_back(change: Change, session: Sequence[StoredTurn], new: Collection[int]) -> None:
    """Retire the rule of the turn before a "scratch that", unless other goals have taught it too."""
    for before, turn in pairwise(session):
        is_news = before.message_id != turn.message_id and (before.message_id in new or turn.message_id in new)
        if is_news and _TAKES_IT_BACK.match(turn.reading.words):
            stated = select(evidence.c.lesson_id).filter_by(message_id=before.message_id, judged_by=Judge.USER)
            its_own = lessons.c.id.in_(stated), ~lessons.c.is_templated, lessons.c.support == 1
            for rule in load_all(change, *its_own, lessons.c.status == LessonStatus.ACTIVE):
                retire_or_ask(
                    change, rule, cause=Cause.UNSUPPORTED, reason="the user took it back", on_the_word_of=Backing.STATED
                )


def _file_under(change: Change, rule: LessonRow, opening: StoredTurn) -> None:
    task = shorten(opening.reading.task or opening.reading.words, MAX_TASK_LENGTH)
    if rule.support == 1:
        amend(change, rule.id, when_to_use=task)
    own = change.connection.execute(select(*passages.c["embedded_by", "vectors"]).filter_by(lesson_id=rule.id)).all()
    if len(own) >= MAX_PASSAGES_PER_LESSON:
        return
    model, vectors = opening.embedded
    alike = [unpack(it.vectors)[0] for it in own if it.vectors and it.embedded_by == model]
    embedded = (
        Embedded(model, pack(np.stack([alike[0], unpack(vectors)[0]])))
        if alike and vectors
        else Embedded(NOT_EMBEDDED, None)
    )
    # It names the opening message, so that it goes when that is forgotten.
    where = {
        "namespace": change.namespace,
        "lesson_id": rule.id,
        "message_id": opening.message_id,
        "revision": change.revision,
    }
    row = {**where, "digest": digest(task), "situation": task, **embedded._asdict()}
    change.connection.execute(upsert(change.connection, passages).on_conflict_do_nothing(), row)
