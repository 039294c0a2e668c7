"""The full cycle's look across outcomes: patterns, replay and curation."""

from collections.abc import Mapping, Sequence
from datetime import timedelta

from sqlalchemy import Connection, case, func, select, update

from workers.hypotheses.queries import IS_HIT, count_where
from workers.hypotheses.rows import RecurringCause, ScoredRow
from workers.hypotheses.rules import scoring
from workers.hypotheses.rules.lesson_templates import TAG, TENTATIVE
from workers.hypotheses.rules.stages import Stage
from workers.hypotheses.tables import causes, hypotheses
from workers.hypotheses.transitions import amend
from workers.judgement.meaning import Meaning
from workers.lessons.bank.protection import may_overturn
from workers.lessons.lifecycle import set_status
from workers.lessons.recall.patterns import add_meta_signature
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import Cause, LessonRow
from workers.lessons.tables import briefed, lessons
from workers.statistics import Share
from workers.store.rows import all_of, select_for
from workers.store.transactions import Change

REPLAYS_A_DAY, REPLAY_AGAIN_AFTER = 10, timedelta(weeks=1)
# Under 24 hours, so that one night's cycle never crowds out the next's.
_A_DAY = timedelta(hours=20)
UNSOUND_BELOW, JUDGED_AFTER = 0.40, 3
UNUSED_FOR = timedelta(days=90)


def recurring_causes(connection: Connection, namespace: str) -> list[RecurringCause]:
    """Return the causes of misses that recur and have no signature yet. Losing toss-ups is no pattern."""
    statement = select_for(RecurringCause, causes).where(
        causes.c.namespace == namespace,
        causes.c.cause.not_in(("", scoring.CHANCE)),
        causes.c.reflections >= scoring.PATTERN_AT,
        causes.c.signature.is_(None),
        causes.c.message_id.is_not(None),
    )
    return all_of(RecurringCause, connection.execute(statement.order_by(*causes.primary_key)))


def pattern_name(cause: RecurringCause) -> str:
    """Word a recurring cause as the text of its pattern."""
    return f"Predictions about {cause.category.replace('/', ' ')} miss through {cause.cause}"


def add_patterns(change: Change, meanings: Mapping[str, Meaning]) -> list[str]:
    """Add a pattern signature for each recurring cause, and return their ids. `meanings` are by `pattern_name`."""
    added = []
    for cause in recurring_causes(change.connection, change.namespace):
        name = pattern_name(cause)
        direction = "more" if cause.cause == scoring.UNDERCONFIDENCE else "less"
        signature = add_meta_signature(
            change,
            meanings.get(name) or Meaning(name),
            conditions=f"{cause.agent} predicts something in {cause.category}",
            expect=f"The claim is {direction} likely than it seems",
            message_id=cause.message_id,
        )
        key = {column.name: getattr(cause, column.name) for column in causes.primary_key}
        change.connection.execute(update(causes).filter_by(**key).values(signature=signature))
        added.append(signature)
    return added


def replay(change: Change) -> tuple[list[str], list[str]]:
    """Compare a few old outcomes with later ones. Return their names, and the lessons that this retired."""
    today = count_where(change.connection, change.namespace, hypotheses.c.replayed_at > change.now - _A_DAY)
    due = select_for(ScoredRow, hypotheses).where(
        hypotheses.c.namespace == change.namespace,
        hypotheses.c.reflected_at.is_not(None),
        hypotheses.c.replayed_at.is_(None) | (hypotheses.c.replayed_at <= change.now - REPLAY_AGAIN_AFTER),
    )
    order = hypotheses.c.cause.is_(None), hypotheses.c.replay_count, hypotheses.c.encoding_score.desc(), hypotheses.c.id
    rows = all_of(ScoredRow, change.connection.execute(due.order_by(*order).limit(max(REPLAYS_A_DAY - today, 0))))
    retired = []
    for row in rows:
        since, recurred = _since(change, row)
        note = f"Since then, {since.hits} of {since.total} predictions in '{row.category}' were right."
        note = note if since.total else f"Nothing in '{row.category}' has been resolved since."
        note += f" {recurred} missed for the same cause, {row.cause}." if recurred else ""
        amend(change, row, replayed_at=change.now, replay_count=row.replay_count + 1, replay_note=note)
        if since.total >= JUDGED_AFTER and since.rate < UNSOUND_BELOW:
            its_own = select(lessons).where(
                lessons.c.namespace == change.namespace, lessons.c.name.in_(row.lessons or ())
            )
            tentative = [it for it in all_of(LessonRow, change.connection.execute(its_own)) if TENTATIVE in it.tags]
            retired += _retire(
                change,
                tentative,
                f"it was tentative, and only {since.hits} of the next {since.total} predictions were right",
            )
    return [row.name for row in rows], retired


def _since(change: Change, row: ScoredRow) -> tuple[Share, int]:
    """Return the agent's hits in this category since this outcome, and how many missed for the same cause."""
    same_cause = func.count(case((hypotheses.c.cause == (row.cause or ""), 1)))
    later = select(func.count(case((IS_HIT, 1))), func.count(), same_cause).where(
        hypotheses.c.outcome_at > row.outcome_at
    )
    alike = later.filter_by(namespace=change.namespace, agent=row.agent, category=row.category, stage=Stage.RESOLVED)
    hits, total, recurred = change.connection.execute(alike).one()
    return Share(hits, total), recurred


def curate(change: Change) -> list[str]:
    """Retire old lessons from predictions that held, which no briefing used. Return their names."""
    active = select(lessons).filter_by(namespace=change.namespace, status=LessonStatus.ACTIVE)
    unused = active.filter_by(is_templated=True, type="success").where(
        lessons.c.last_seen_at < change.now - UNUSED_FOR,
        ~select(briefed.c.rank).where(briefed.c.lesson_id == lessons.c.id).exists(),
    )
    reason = f"its prediction held over {UNUSED_FOR.days} days ago, and no briefing has needed it"
    from_predictions = [it for it in all_of(LessonRow, change.connection.execute(unused)) if TAG in it.tags]
    return _retire(change, from_predictions, reason)


def _retire(change: Change, candidates: Sequence[LessonRow], reason: str) -> list[str]:
    retiring = [it for it in candidates if it.status == LessonStatus.ACTIVE and may_overturn(it)]
    for lesson in retiring:
        set_status(change, lesson, LessonStatus.RETIRED, cause=Cause.CURATION, reason=reason)
    return [lesson.name for lesson in retiring]
