"""What happened during a review, whichever job did it."""

from datetime import datetime
from functools import partial

from sqlalchemy import Connection, func, select

from workers.delivery.tables import notices
from workers.hypotheses.queries import as_hypothesis, count_where
from workers.hypotheses.responses import Learned, LearnResult, ResolveResult, TriggeredReview
from workers.hypotheses.rows import HypothesisRow
from workers.hypotheses.rules.scoring import violation_type
from workers.hypotheses.rules.stages import EXPIRED, OPEN_STAGES, RESOLVES_SOON, UNRESOLVABLE, Stage
from workers.hypotheses.tables import hypotheses, reviews, triggered_reviews
from workers.lessons.recall.patterns import signatures_among
from workers.store.rows import each

MAX_LISTED = 1000


def resolve_result(connection: Connection, namespace: str, *, since: datetime, now: datetime) -> ResolveResult:
    """Sum up the hypotheses that were closed since a review began, and those that are still open."""
    columns, count = hypotheses.c, partial(count_where, connection, namespace)
    is_new = columns.closed_at >= since
    is_resolved, is_open = columns.stage == Stage.RESOLVED, columns.stage.in_(OPEN_STAGES)
    is_archived = is_new & (columns.stage == Stage.ARCHIVED)
    listed = select(hypotheses).where(columns.namespace == namespace).limit(MAX_LISTED)
    too_vague = listed.where(columns.stage == Stage.DISCOVERED, columns.resolves_by <= now).order_by(columns.id)
    # Most are raised between reviews, so each review shows those since the last.
    last = (
        select(func.max(reviews.c.finished_at))
        .filter_by(namespace=namespace, hypothesis=None)
        .where(reviews.c.mode != "learn")
    )
    raised = select(triggered_reviews).filter_by(namespace=namespace)
    if last_finished := connection.scalar(last):
        raised = raised.where((triggered_reviews.c.at > last_finished) | (triggered_reviews.c.at >= since))
    levels = select(notices.c.text).filter_by(namespace=namespace, kind="knowledge.level").where(notices.c.at >= since)
    most_surprising = listed.where(is_new, is_resolved).order_by(columns.surprise.desc(), columns.id)
    newly_resolved = count(is_new, is_resolved)
    return ResolveResult(
        newly_resolved=newly_resolved,
        already_resolved=count(is_resolved) - newly_resolved,
        still_active=count(columns.stage == Stage.ACTIVE),
        skipped_not_due=count(is_open, columns.resolves_no_earlier_than > now),
        resolving_soon=count(is_open, columns.resolves_by.between(now, now + RESOLVES_SOON)),
        measurement_pending=count(columns.stage == Stage.MEASUREMENT_PENDING),
        expired=count(is_archived, columns.outcome == EXPIRED),
        expired_measurement_pending=count(is_archived, columns.shelved_at.is_not(None)),
        unresolvable=count(is_archived, columns.outcome == UNRESOLVABLE),
        micro_settled=count(is_new, columns.stage == Stage.MICRO),
        needs_judgement=[row.name for row in connection.execute(too_vague)],
        triggered_reviews=[
            TriggeredReview(**row) for row in connection.execute(raised.order_by("id").limit(MAX_LISTED)).mappings()
        ],
        level_changes=list(connection.scalars(levels.order_by(notices.c.id).limit(MAX_LISTED))),
        resolved_hypotheses=list(map(as_hypothesis, each(HypothesisRow, connection.execute(most_surprising)))),
    )


def learn_result(connection: Connection, namespace: str, *, since: datetime) -> LearnResult:
    """Sum up what was learned since a review began."""
    columns = hypotheses.c
    wanted = columns["name", "outcome", "confidence", "cause", "encoding_score", "lessons", "applied"]
    new = select(*wanted).where(columns.namespace == namespace, columns.reflected_at >= since)
    rows = connection.execute(new.order_by(columns.surprise.desc(), columns.id)).all()
    return LearnResult(
        hypotheses_learned=len(rows),
        hypotheses_already_learned=count_where(connection, namespace, columns.reflected_at < since),
        violations_recorded=sum(row.cause is not None for row in rows),
        patterns_updated=len({it for row in rows for it in signatures_among(row.applied)}),
        learned_hypotheses=[
            Learned(**row._mapping, id=row.name, violation_type=row.cause and violation_type(row.confidence))
            for row in rows[:MAX_LISTED]
        ],
    )
