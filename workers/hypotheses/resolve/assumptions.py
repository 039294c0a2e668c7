"""Pass a micro-hypothesis's outcome on to the lessons of the assumption that it watched."""

from workers.delivery.trail import Decision
from workers.hypotheses.create.record import STEP
from workers.hypotheses.rows import HypothesisRow
from workers.hypotheses.rules.stages import CORRECTED, SCORED
from workers.lessons.bank.assumptions import is_assumption, record_test, set_watcher, tagged_assumptions
from workers.lessons.queries import lesson_named
from workers.lessons.rows import WATCHED_BY, LessonRow
from workers.store.transactions import Change


def watched_lessons(change: Change, row: HypothesisRow) -> list[LessonRow]:
    """Return the lessons of the assumption that a spark's micro-hypothesis watches."""
    if row.source_goal is None:
        return []
    # Its consumer opens with the first one's id, which is the only link in a store from an earlier release.
    name = (row.consumer or "").partition(",")[0]
    first = lesson_named(change.connection, change.namespace, name, for_agent=row.agent)
    others = [it for it in tagged_assumptions(change, WATCHED_BY + row.name) if it.name != name]
    return [first, *others] if first and is_assumption(first) else others


def pass_outcome_on(change: Change, row: HypothesisRow, outcome: str, message_ids: set[int]) -> list[Decision]:
    """Tell the lessons whether their assumption held, and say so in these messages' trails.

    The claim is that the assumption fails, so CORRECTED means that it held. After an expiry it is still unverified.
    """
    decisions = []
    for lesson in watched_lessons(change, row):
        set_watcher(change, lesson, None)
        if outcome in SCORED:
            holds = outcome == CORRECTED
            fate = record_test(change, lesson, holds=holds, tested_by=f"the test of {row.name}")
            detail = f"By {row.name}, the assumption {'holds' if holds else 'is false'}."
            decisions += [Decision(it, STEP, fate, detail, lesson.name) for it in sorted(message_ids)]
    return decisions
