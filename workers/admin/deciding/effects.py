"""Say all that a decision changed, by comparing the records before it with those after.

Nothing here knows what a decision was meant to do, so a side effect cannot go untold. The sentences name records by
their ids and hold no user's text, as they are stored where `forget` does not look.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

from sqlalchemy import Connection, func, select

from workers.beliefs.tables import events
from workers.goals.records import is_open
from workers.goals.tables import DEFERRED, DROPPED, OPEN, QUARANTINED, aspirations, goals
from workers.lessons.citations import flags_on
from workers.lessons.lifecycle import load_all
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import Cause, LessonRow
from workers.lessons.tables import lessons
from workers.reflect.proposals.proposals import candidate_of
from workers.reflect.responses import ProposalStatus
from workers.reflect.rows import ProposalRow
from workers.reflect.tables import proposals
from workers.store.rows import all_of
from workers.store.sql import in_pages
from workers.store.transactions import Change
from workers.wording import counted

_MAX_ALIKE = 5
_LESSON_BECAME = {
    LessonStatus.ACTIVE: "is active, so agents are told it",
    LessonStatus.RETIRED: "is retired, so no agent is told it",
    LessonStatus.QUARANTINED: "is in quarantine, so no agent is told it until you release it",
    LessonStatus.CONTESTED: "is contested",
    LessonStatus.MERGED: "is merged with another lesson",
}
_GOAL_BECAME = {
    OPEN: "is open, so an agent can claim it",
    DROPPED: "is dropped, so no agent will work on it",
    QUARANTINED: "waits for your approval",
    DEFERRED: "is deferred until the queue has room",
}

_Effect = tuple[str, str]
"""What was changed, and how, such as `rb-3` and `is pinned`."""


def describe_effects(before: Connection, change: Change, *, first: str) -> list[str]:
    """Return a sentence for each thing that a change has done, with those about the record `first` at the start.

    `before` is another connection, which does not see the change, as that has not been committed.
    """
    found = [it for compare in (_proposals, _lessons, _goals, _aspirations, _beliefs) for it in compare(before, change)]
    return list(_as_sentences(sorted(found, key=lambda it: not it[0].endswith(first))))


def _as_sentences(effects: Iterable[_Effect]) -> Iterator[str]:
    alike = Counter[str]()
    for what, how in effects:
        alike[how] += 1
        if alike[how] <= _MAX_ALIKE:
            yield f"{what} {how}."
    for how, count in alike.items():
        if count > _MAX_ALIKE:
            yield f"Each of {count - _MAX_ALIKE:,} more {how}."


def _lessons(before: Connection, change: Change) -> Iterator[_Effect]:
    now = load_all(change, lessons.c.namespace == change.namespace, lessons.c.revision == change.revision)
    was, doubted, still_doubted = dict[int, LessonRow](), set[int](), set[int]()
    for ids in in_pages(it.id for it in now):
        was |= {it.id: it for it in all_of(LessonRow, before.execute(select(lessons).where(lessons.c.id.in_(ids))))}
        doubted |= flags_on(before, ids).keys()
        still_doubted |= flags_on(change.connection, ids).keys()
    for new in now:
        if (old := was.get(new.id)) is None:
            yield new.name, "is added"
            old = new._replace(status="", pinned=False)
        yield from ((new.name, how) for how in _lesson_changes(old, new))
        if new.id in doubted - still_doubted:
            yield new.name, "is no longer in doubt"
        if old.status == new.status == LessonStatus.ACTIVE and old.yields_to and not new.yields_to:
            rival = before.scalar(select(lessons.c.name).filter_by(id=old.yields_to))
            yield new.name, f"is no longer told as being in conflict with {rival}"


def _lesson_changes(old: LessonRow, new: LessonRow) -> Iterator[str]:
    def blocks(it: LessonRow) -> bool:
        return it.blocking and it.status == LessonStatus.ACTIVE

    if old.status == LessonStatus.MERGED != new.status:
        yield "is no longer merged"
    if new.status != old.status:
        yield _LESSON_BECAME[LessonStatus(new.status)]
    elif new.status_cause == Cause.OPERATOR != old.status_cause:
        yield "has your approval, so no rule or model will overturn it"
    if blocks(new) != blocks(old):
        yield "now blocks the calls that it matches" if blocks(new) else "no longer blocks any call"
    if new.pinned != old.pinned:
        yield "is pinned, so it is told as each session starts" if new.pinned else "is no longer pinned"
    if (new.text, new.when_to_use) != (old.text, old.when_to_use):
        yield "has new words, and its old ones are in its history"
    if new.project != old.project:
        yield "now holds only in the project that you named" if new.project else "now holds everywhere"
    if new.outcomes < old.outcomes:
        yield f"starts a new record of outcomes. It had helped in {old.helped} of {counted(old.outcomes, 'goal')}"


def _proposals(before: Connection, change: Change) -> Iterator[_Effect]:
    decided = select(proposals).filter_by(namespace=change.namespace, decided_at=change.now).order_by(proposals.c.id)
    for it in all_of(ProposalRow, change.connection.execute(decided)):
        if (was := before.scalar(select(proposals.c.status).filter_by(id=it.id))) == it.status:
            continue
        yield it.name, f"is {it.status}"
        candidate = candidate_of(it)
        changed = "description" if candidate.purpose else "routine" if candidate.routine else None
        is_carried_out = it.status in (ProposalStatus.ACCEPTED, ProposalStatus.APPROVED) and not it.became
        if changed and is_carried_out:
            yield f"The agent's {changed}", "is changed as it proposed"
        elif changed and (was, it.status) == (ProposalStatus.ACCEPTED, ProposalStatus.DISMISSED):
            yield f"The change that it made to the agent's {changed}", "stays"
        if it.status == ProposalStatus.RESOLVED and it.goal and is_open(change, it.goal):
            yield f"Its goal {it.goal}", f"stays in the queue, unless you run: hotwash goals drop {it.goal}"
        if is_carried_out and not (it.goal or candidate.purpose):
            yield "No goal", "was filed for it, as the queue refused one"


def _goals(before: Connection, change: Change) -> Iterator[_Effect]:
    ours = select(*goals.c["name", "status"]).filter_by(namespace=change.namespace)
    touched = ours.where((goals.c.touched_at == change.now) | (goals.c.filed_at == change.now)).order_by(goals.c.id)
    for name, status in change.connection.execute(touched).all():
        was = before.execute(ours.filter_by(name=name)).first()
        if was is None or was.status != status:
            how = _GOAL_BECAME.get(status, f"is {status}")
            yield f"The goal {name}", how if was else f"is filed, and {how}"


def _aspirations(before: Connection, change: Change) -> Iterator[_Effect]:
    ours = select(*aspirations.c["name", "status"]).filter_by(namespace=change.namespace)
    changed = set(change.connection.execute(ours)) - set(before.execute(ours))
    for _, status in sorted(changed):  # An agent may have chosen its id, so that is left out.
        yield "An aspiration", f"is {'active' if status == OPEN else status}"


def _beliefs(before: Connection, change: Change) -> Iterator[_Effect]:
    ours = events.c.namespace == change.namespace
    last = before.scalar(select(func.max(events.c.id)).where(ours)) or 0
    if revised := change.connection.scalar(select(func.count()).where(ours, events.c.id > last)):
        yield "That", f"changed the verdict on {counted(revised, 'belief')}"
