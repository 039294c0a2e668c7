"""Triggered reviews: signs in an agent's record that call for a closer look. Each is raised once."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import groupby
from typing import Any

from sqlalchemy import ColumnElement, Select, func, select

from workers.delivery.notices import notify
from workers.hypotheses.queries import IS_HIT
from workers.hypotheses.rows import ScoredRow
from workers.hypotheses.rules.scoring import FAVOURED_FROM, VIOLATION_ABOVE
from workers.hypotheses.rules.stages import CONFIRMED, CORRECTED, OPEN_STAGES, Stage
from workers.hypotheses.rules.tally import snippet
from workers.hypotheses.tables import POSSIBLE_STRENGTH, UNDERCONFIDENCE, hypotheses, triggered_reviews
from workers.store.sql import upsert
from workers.store.transactions import Change

PRIORITISE_LEARNING, VIOLATION_ANALYSIS = "prioritise_learning", "violation_analysis"
STILL_TRACKABLE, EXPLORE = "still_trackable", "explore"
MISSES_IN_A_ROW, CROWDED_AT = 3, 5
STALE_AFTER = timedelta(days=90)
# The others are frequent, and no call to act.
_NOTIFIED = (PRIORITISE_LEARNING, EXPLORE)
_STREAK_LOOKS_BACK = 1000


def raise_trigger(change: Change, kind: str, *, agent: str, subject: str, category: str, text: str) -> None:
    """Record a triggered review, once for each agent, kind and subject. Kinds that call for action send a notice."""
    fields = {"agent": agent, "kind": kind, "subject": subject, "category": category, "text": text}
    raising = upsert(change.connection, triggered_reviews).on_conflict_do_nothing().returning(triggered_reviews.c.id)
    row = {**fields, "namespace": change.namespace, "at": change.now, "has_sparked": False}
    if change.connection.scalar(raising, row) and kind in _NOTIFIED:
        notify(change, f"review.{kind}", agent=agent, subject_id=subject, text=text)


def note_first_confirmed(change: Change, agent: str, category: str) -> None:
    """Raise a possible strength, the first time that an agent's claim in a category comes true."""
    text = f"For the first time, a claim of {agent}'s in '{category}' came true."
    raise_trigger(change, POSSIBLE_STRENGTH, agent=agent, subject=category, category=category, text=text)


def after_outcomes(change: Change, agent: str, rows: Sequence[ScoredRow]) -> None:
    """Raise the triggers that an agent's new outcomes call for."""
    for row in rows:
        given = f'"{snippet(row.claim)}" was given {row.confidence:.0%}'
        about = {"agent": agent, "category": row.category}
        if row.outcome == CORRECTED and row.confidence > VIOLATION_ABOVE:
            raise_trigger(change, VIOLATION_ANALYSIS, **about, subject=row.name, text=f"{given}, and proved false.")
        if row.outcome == CONFIRMED and row.confidence < FAVOURED_FROM:
            raise_trigger(change, UNDERCONFIDENCE, **about, subject=row.name, text=f"{given}, and came true.")
        if row.outcome == CONFIRMED:
            note_first_confirmed(change, agent, row.category)
    _look_for_a_streak(change, agent, since=min(row.outcome_at for row in rows))


def _look_for_a_streak(change: Change, agent: str, *, since: datetime) -> None:
    """Raise a trigger for a new run of misses. It goes by its first miss, so that a fourth raises nothing new."""
    resolved = select(*hypotheses.c["name", "category", "outcome_at"], IS_HIT.label("is_hit")).where(
        hypotheses.c.namespace == change.namespace,
        hypotheses.c.agent == agent,
        hypotheses.c.outcome_at.is_not(None),
        hypotheses.c.stage + "" == Stage.RESOLVED,
    )
    latest = resolved.order_by(hypotheses.c.outcome_at.desc(), hypotheses.c.id.desc()).limit(_STREAK_LOOKS_BACK)
    for is_hit, run in groupby(change.connection.execute(latest).all(), key=lambda row: row.is_hit):
        streak = list(run)
        if not is_hit and len(streak) >= MISSES_IN_A_ROW and streak[0].outcome_at >= since:
            first = streak[-1]
            text = f"{agent} missed {len(streak)} predictions in a row, starting with {first.name}."
            raise_trigger(
                change, PRIORITISE_LEARNING, agent=agent, subject=first.name, category=first.category, text=text
            )


def _is_raised(kind: str, subject: ColumnElement[str]) -> ColumnElement[bool]:
    its = {"namespace": hypotheses.c.namespace, "agent": hypotheses.c.agent}
    return select(triggered_reviews.c.id).filter_by(**its, kind=kind, subject=subject).exists()


def newly_stale(now: datetime) -> Select[Any]:
    """Build the query for the hypotheses that have long been active, and have not yet raised a trigger for it."""
    return select(*hypotheses.c["name", "agent", "category", "claim"]).where(
        hypotheses.c.stage == Stage.ACTIVE,
        hypotheses.c.formed_at < now - STALE_AFTER,
        ~_is_raised(STILL_TRACKABLE, hypotheses.c.name),
    )


def newly_crowded() -> Select[str, str]:
    """Build the query for the agents whose open hypotheses are all in one category, and who have not yet been told."""
    is_new = func.count().filter(~_is_raised(EXPLORE, hypotheses.c.category)) > 0
    return (
        select(hypotheses.c.agent, func.min(hypotheses.c.category))
        .where(hypotheses.c.stage.in_(OPEN_STAGES))
        .group_by(hypotheses.c.agent)
        .having(func.count() >= CROWDED_AT, func.count(hypotheses.c.category.distinct()) == 1, is_new)
    )


def after_sweep(change: Change) -> None:
    """Raise triggers for long-active hypotheses, and for agents whose open ones are all in one category."""
    connection, in_namespace = change.connection, hypotheses.c.namespace == change.namespace
    for row in connection.execute(newly_stale(change.now).where(in_namespace)).all():
        text = f'"{snippet(row.claim)}" has been active for over {STALE_AFTER.days} days.'
        raise_trigger(change, STILL_TRACKABLE, agent=row.agent, subject=row.name, category=row.category, text=text)
    for agent, category in connection.execute(newly_crowded().where(in_namespace)).all():
        text = f"All of {agent}'s open predictions are in '{category}'."
        raise_trigger(change, EXPLORE, agent=agent, subject=category, category=category, text=text)
