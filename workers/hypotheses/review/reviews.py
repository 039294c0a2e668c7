"""A review is a chain of jobs, one for each step, so one that is interrupted goes on from where it stopped."""

from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection, delete, insert, select, update

from hotwash.errors import NotFound
from workers.delivery import kinds
from workers.delivery.job_args import ReviewArgs
from workers.delivery.jobs import NewJob, enqueue
from workers.delivery.kinds import JobKind
from workers.delivery.tables import JobState, jobs
from workers.hypotheses.queries import find_hypothesis
from workers.hypotheses.responses import Mode, Review
from workers.hypotheses.rows import ReviewRow
from workers.hypotheses.tables import reviews
from workers.store.declarations import fixed_age_limit
from workers.store.paging import Window
from workers.store.rows import all_of, first_of, one_of
from workers.store.transactions import Change

STEPS = {
    kinds.RESOLVE_HYPOTHESES: "resolve",
    kinds.LEARN_FROM_HYPOTHESES: "learn",
    kinds.REPORT_ACCURACY: "report",
    kinds.PATTERNS_AND_REPLAY: "patterns",
    kinds.CYCLE_SPARK: "spark",
    kinds.RECOMMEND_STRATEGY: "strategy",
}
_PLANS: dict[str, list[JobKind[ReviewArgs]]] = {
    "resolve": [kinds.RESOLVE_HYPOTHESES],
    "learn": [kinds.LEARN_FROM_HYPOTHESES],
    "full-cycle": list(STEPS),
}
KEPT_FOR = fixed_age_limit(reviews)


def label_of(review_id: int) -> str:
    """Return the label that a review's jobs carry."""
    return f"review-{review_id}"


def queue_step(
    change: Change,
    kind: JobKind[ReviewArgs],
    review: ReviewRow | None,
    *,
    delay: float = 0,
    after: int | None = None,
    swept_at: float | None = None,
) -> None:
    """Queue a step of a review. With no review, the step runs by itself, as beat's do."""
    args = ReviewArgs(review=review.id if review else None, after=after, swept_at=swept_at)
    label = label_of(review.id) if review else STEPS[kind]
    enqueue(change.connection, kind, [NewJob(change.namespace, None, label, args)], delay=delay)


def start_review(change: Change, mode: Mode, *, agent: str | None = None, hypothesis: str | None = None) -> int:
    """Record a review, queue its first step, and return its id. Reviews that ended long ago are deleted."""
    if hypothesis is not None:
        find_hypothesis(change.connection, change.namespace, hypothesis)
    old = reviews.c.finished_at < change.now - KEPT_FOR
    change.connection.execute(delete(reviews).where(reviews.c.namespace == change.namespace, old))
    fields = {"mode": mode, "agent": agent, "hypothesis": hypothesis, "started_at": change.now}
    adding = insert(reviews).values(namespace=change.namespace, results={}, **fields)
    review = one_of(ReviewRow, change.connection.execute(adding.returning(reviews)))
    queue_step(change, _PLANS[mode][0], review)
    return review.id


def finish_step(
    change: Change, kind: JobKind[ReviewArgs], review: ReviewRow, result: BaseModel | dict[str, Any]
) -> None:
    """Store a step's result, and queue the next step or end the review."""
    plan, this = _PLANS[review.mode], update(reviews).where(reviews.c.id == review.id)
    given = result.model_dump(mode="json") if isinstance(result, BaseModel) else result
    change.connection.execute(this.values(results={**review.results, STEPS[kind]: given}))
    if kind is plan[-1]:
        change.connection.execute(this.values(finished_at=change.now))
    else:
        queue_step(change, plan[plan.index(kind) + 1], review)


def load_review(connection: Connection, namespace: str, review_id: int) -> ReviewRow:
    """Return a stored review, or raise `NotFound`."""
    review = first_of(ReviewRow, connection.execute(select(reviews).filter_by(namespace=namespace, id=review_id)))
    if review is None:
        raise NotFound(f"Namespace '{namespace}' has no review {review_id}.")
    return review


def as_review(connection: Connection, row: ReviewRow) -> Review:
    """Turn a stored review into the public model. One with a dead job has failed."""
    dead = select(jobs.c.last_error).filter_by(state=JobState.DEAD, namespace=row.namespace, label=label_of(row.id))
    error = None if row.finished_at else connection.scalar(dead)
    return Review(**row._asdict(), error=error, state="done" if row.finished_at else "failed" if error else "running")


def latest_reviews(connection: Connection, namespace: str, page: Window) -> list[Review]:
    """Return a namespace's last reviews, the newest first."""
    latest = page.of(select(reviews).filter_by(namespace=namespace).order_by(reviews.c.id.desc()))
    return [as_review(connection, row) for row in all_of(ReviewRow, connection.execute(latest))]
