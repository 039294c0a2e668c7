"""A language model's lessons take the place of those that were only extracted from the same completion."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, select, update

from workers.delivery.trail import Decision
from workers.judgement.judge import Judge
from workers.judgement.words import terms
from workers.lessons.bank.deposits import STEP, PreparedLesson
from workers.lessons.bank.protection import may_overturn
from workers.lessons.lifecycle import load_all, recount, retire
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import Cause
from workers.lessons.tables import evidence, group_of, lessons
from workers.store.rows import each
from workers.store.transactions import Change

_MOSTLY_COVERED = 0.5
_EXTRACTED = (
    select(evidence.c.message_id, group_of.label("group"), *lessons.c["id", "text", "text_key"])
    .join_from(evidence, lessons)
    .where(evidence.c.message_id.in_(bindparam("messages")), evidence.c.judged_by == Judge.LOCAL, evidence.c.supports)
    .where(~lessons.c.is_templated)
    .order_by(lessons.c.id)
)
_WITHDRAW = (
    update(evidence).filter_by(lesson_id=bindparam("lesson"), message_id=bindparam("message")).values(supports=False)
)


class _Extracted(NamedTuple):
    """A lesson that local rules drew from a message."""

    message_id: int
    group: int
    id: int
    text: str
    text_key: str


def _displaced(extracted: Sequence[str], *, by: Sequence[str]) -> set[int]:
    """Return the places of the extracted lessons that better ones displace.

    Each better lesson takes the place of its nearest one, and of any other that it mostly covers.
    """
    words = [set(terms(text)) for text in extracted]
    displaced: set[int] = set()
    for better in (set(terms(text)) for text in by):
        covered = {number: len(it & better) / max(len(it), 1) for number, it in enumerate(words)}
        nearest = sorted(covered, key=covered.__getitem__, reverse=True)
        displaced |= {*nearest[:1], *(number for number in nearest if covered[number] >= _MOSTLY_COVERED)}
    return displaced


def _evidence_to_withdraw(change: Change, candidates: Sequence[PreparedLesson]) -> list[_Extracted]:
    message_ids = list({it.completion.id for it in candidates})
    extracted: dict[int, list[_Extracted]] = defaultdict(list)
    for row in each(_Extracted, change.connection.execute(_EXTRACTED, {"messages": message_ids})):
        extracted[row.message_id].append(row)
    withdrawn = []
    for message_id, rows in extracted.items():
        better = [it for it in candidates if it.completion.id == message_id]
        others = [row for row in rows if all(row.text_key != it.text_key for it in better)]
        places = _displaced([row.text for row in others], by=[it.draft.text for it in better if not it.draft.distrust])
        withdrawn += [others[place] for place in sorted(places)]
    return withdrawn


def prefer_models_lessons(change: Change, candidates: Sequence[PreparedLesson]) -> list[Decision]:
    """Withdraw each completion's support from the extracted lessons that the model's own displace.

    One that is left with no support is retired, unless a person stands behind it.
    """
    withdrawn = _evidence_to_withdraw(change, candidates) if candidates else []
    if not withdrawn:
        return []
    change.connection.execute(_WITHDRAW, [{"lesson": it.id, "message": it.message_id} for it in withdrawn])
    groups = {it.group for it in withdrawn}
    recount(change, groups)
    affected = {row.id: row for row in load_all(change, lessons.c.id.in_(groups))}
    bare = [it for it in affected.values() if it.support == 0 and it.status == LessonStatus.ACTIVE and may_overturn(it)]
    retire(
        change, bare, cause=Cause.UNSUPPORTED, reason="a language model gave a better lesson for each goal behind it"
    )
    outcomes = dict.fromkeys(affected, "support moved from") | {it.id: "retired" for it in bare}
    return [
        Decision(
            it.message_id, STEP, outcomes[it.group], "The language model gave a better lesson.", affected[it.group].name
        )
        for it in withdrawn
    ]
