"""Hypotheses, reviews and the accuracy report. An id goes in the query, as it may hold a slash."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from hotwash.fields import Category, Chance, Name
from hotwash.hypotheses import Calibration, Hypothesis
from hotwash.json_input import MAX_MESSAGES_IN_A_REQUEST
from hotwash.messages import DEFAULT_NAME
from workers.hypotheses import queries
from workers.hypotheses.accuracy import report
from workers.hypotheses.accuracy.responses import AccuracyReport, CategoryComparison
from workers.hypotheses.imports.importing import import_forecasts, read_forecasts
from workers.hypotheses.learn.from_outcomes import queue_learning
from workers.hypotheses.responses import HypothesisDetail, Imported, Mode, Review
from workers.hypotheses.review import reviews
from workers.hypotheses.rules.stages import Stage
from workers.interfaces.http.access import AGENT, allow
from workers.interfaces.http.context import (
    PAGE_SIZE,
    Agent,
    Filter,
    Limit,
    Namespace,
    Offset,
    Reader,
    RecordId,
    TheBackend,
    changing,
)
from workers.store import clock
from workers.store.paging import Window

router = APIRouter(tags=["hypotheses"])


class NewReview(BaseModel):
    mode: Mode = "resolve"
    hypothesis: Name | None = None
    """Resolve only this one, due or not."""


class Import(BaseModel):
    forecasts: Annotated[list[Any], Field(max_length=MAX_MESSAGES_IN_A_REQUEST)]
    learn: bool = False
    """Make lessons of the resolved ones."""


@router.get("/hypotheses", dependencies=[allow(AGENT)])
def list_hypotheses(
    connection: Reader,
    namespace: Namespace = DEFAULT_NAME,
    agent: Filter = None,
    stage: Stage | None = None,
    category: Annotated[Category | None, Query()] = None,
    after: Filter = None,
    limit: Limit = PAGE_SIZE,
) -> list[Hypothesis]:
    """List hypotheses. For the next page, give the last id as `after`."""
    return queries.list_hypotheses(
        connection, namespace, after=after, limit=limit, agent=agent, stage=stage, category=category
    )


@router.get("/hypothesis", dependencies=[allow(AGENT)])
def show_hypothesis(
    connection: Reader, name: Annotated[Name, Query(alias="id")], namespace: Namespace = DEFAULT_NAME
) -> HypothesisDetail:
    """Show a hypothesis with its evidence, and what was learned from it."""
    return queries.show_hypothesis(connection, namespace, name)


@router.post("/hypotheses/import", dependencies=[allow(AGENT)])
def import_hypotheses(
    given: Import, backend: TheBackend, namespace: Namespace = DEFAULT_NAME, agent: Agent = DEFAULT_NAME
) -> Imported:
    """Import forecasts. Good ones go in though others are bad. A `line` counts from 1."""
    forecasts, unread = read_forecasts(given.forecasts, agent=agent, namespace=namespace)
    with changing(backend, namespace) as change:
        result = import_forecasts(change, forecasts, learn=given.learn)
        if given.learn:
            queue_learning(change)
    result.rejected = sorted([*unread.rejected, *result.rejected], key=lambda it: it.line)
    result.warnings += unread.warnings
    return result


@router.get("/calibration", dependencies=[allow(AGENT)])
def calibrate(
    connection: Reader,
    confidence: Annotated[Chance, Query()],
    namespace: Namespace = DEFAULT_NAME,
    agent: Agent = DEFAULT_NAME,
) -> Calibration:
    """Return what this confidence has been worth from this agent."""
    fit = queries.current_fit(connection, namespace, agent)
    return Calibration(stated=confidence, calibrated=fit.of(confidence), outcomes=fit.outcomes)


@router.get("/accuracy", dependencies=[allow(AGENT)])
def accuracy_report(connection: Reader, namespace: Namespace = DEFAULT_NAME, agent: Filter = None) -> AccuracyReport:
    """Report how accurate the predictions have been."""
    return report.accuracy_report(connection, namespace, agent, now=clock.now())


@router.get("/accuracy/comparison", dependencies=[allow(AGENT)])
def compare_categories(
    connection: Reader,
    a: Annotated[Category, Query()],
    b: Annotated[Category, Query()],
    namespace: Namespace = DEFAULT_NAME,
    agent: Filter = None,
) -> CategoryComparison:
    """Compare the accuracy of two categories of predictions."""
    return report.category_comparison(connection, namespace, agent, a, b)


@router.post("/reviews", dependencies=[allow(AGENT)], status_code=202)
def start_review(
    new: NewReview, backend: TheBackend, namespace: Namespace = DEFAULT_NAME, agent: Filter = None
) -> Review:
    """Start a review of the whole namespace. `agent` narrows only its report."""
    with changing(backend, namespace) as change:
        review_id = reviews.start_review(change, new.mode, agent=agent, hypothesis=new.hypothesis)
        return reviews.as_review(change.connection, reviews.load_review(change.connection, namespace, review_id))


@router.get("/reviews", dependencies=[allow(AGENT)])
def latest_reviews(
    connection: Reader, namespace: Namespace = DEFAULT_NAME, offset: Offset = 0, limit: Limit = 10
) -> list[Review]:
    """List reviews, the latest first, with the nightly ones among them."""
    return reviews.latest_reviews(connection, namespace, Window(offset, limit))


@router.get("/reviews/{review_id}", dependencies=[allow(AGENT)])
def show_review(connection: Reader, review_id: RecordId, namespace: Namespace = DEFAULT_NAME) -> Review:
    """Show a review. It has ended when its `state` is `done` or `failed`."""
    return reviews.as_review(connection, reviews.load_review(connection, namespace, review_id))
