"""The steps of a review, each a task. The first two also run by themselves, between reviews."""

from datetime import datetime, timedelta

from sqlalchemy import select, true

from workers.deeds import Deed
from workers.delivery import kinds
from workers.delivery.due_work import Signs, finds_any, has_rows, signs_of_work
from workers.delivery.job_args import ReviewArgs, Urgency
from workers.delivery.jobs import unfinished_labels
from workers.delivery.kinds import JobKind
from workers.delivery.runner import Batch, Effects, PermanentFailure, handles
from workers.hypotheses.accuracy.advice import tell_if_new
from workers.hypotheses.accuracy.report import accuracy_report
from workers.hypotheses.learn import consolidation, from_outcomes
from workers.hypotheses.learn.from_outcomes import queue_learning
from workers.hypotheses.queries import by_name, project_behind
from workers.hypotheses.resolve import triggers
from workers.hypotheses.resolve.queued_evidence import awaited_subjects, stream_is_read
from workers.hypotheses.resolve.resolver import SWEPT_STAGES, Resolver, could_move, next_to_look_at
from workers.hypotheses.responses import Consolidation, CycleSpark
from workers.hypotheses.review.follow_ups import file_follow_ups
from workers.hypotheses.review.reviews import finish_step, label_of, load_review, queue_step, start_review
from workers.hypotheses.review.summaries import learn_result, resolve_result
from workers.hypotheses.rows import ReviewRow
from workers.hypotheses.tables import causes, hypotheses, triggered_reviews
from workers.judgement.embeddings import embedding_model
from workers.judgement.meaning import Meaning
from workers.knowledge.tables import records
from workers.lessons.responses import LessonStatus
from workers.lessons.tables import lessons
from workers.settings import Settings
from workers.store import clock
from workers.store.transactions import Change

RESOLVED_PER_JOB, LEARNED_PER_JOB = 200, 50
# A review waits so long for messages that were published before it, and for its checks.
WAITS_FOR_MESSAGES, WAITS_FOR_SOURCES = timedelta(seconds=30), timedelta(minutes=5)
POLL_SECONDS = 0.2


def _review_if_any(batch: Batch, kind: JobKind[ReviewArgs]) -> ReviewRow | None:
    if (review_id := batch.args(kind).review) is None:
        return None
    with batch.backend.store.read() as connection:
        return load_review(connection, batch.namespace, review_id)


def _review_of(batch: Batch, kind: JobKind[ReviewArgs]) -> ReviewRow:
    if (review := _review_if_any(batch, kind)) is None:
        raise PermanentFailure("it names no review")
    return review


@signs_of_work(kinds.FULL_CYCLE)
def _has_predicted(settings: Settings, now: datetime) -> Signs:
    # The others can outlast the hypotheses that they came from.
    yield from map(has_rows, (hypotheses, records, causes, triggered_reviews))
    yield has_rows(
        lessons, lessons.c.status == LessonStatus.ACTIVE, lessons.c.is_templated, lessons.c.type == "success"
    )


@handles(kinds.FULL_CYCLE)
def full_cycle(batch: Batch) -> Effects:
    """Start a review with all the steps."""

    def effects(change: Change) -> None:
        change.count(Deed.REVIEW_STARTED)
        start_review(change, "full-cycle")

    return effects


@signs_of_work(kinds.RESOLVE_HYPOTHESES)
def _has_something_to_sweep(settings: Settings, now: datetime) -> Signs:
    yield has_rows(hypotheses, hypotheses.c.stage.in_(SWEPT_STAGES), could_move(settings, now))
    yield has_rows(hypotheses, hypotheses.c.awaits_learning == true())
    yield finds_any(triggers.newly_stale(now), hypotheses)
    yield finds_any(triggers.newly_crowded(), hypotheses)


@handles(kinds.RESOLVE_HYPOTHESES)
def resolve_hypotheses(batch: Batch) -> Effects:
    """Sweep one page of the open hypotheses. A review then comes back here until its checks have answered."""
    settings, review = batch.backend.settings, _review_if_any(batch, kinds.RESOLVE_HYPOTHESES)
    args = batch.args(kinds.RESOLVE_HYPOTHESES)
    if review and (swept_at := args.swept_at) is not None:
        return lambda change: _await_sources(change, review, swept_at)
    named = review.hypothesis if review else None
    urgency = Urgency(is_settled=bool(review), is_review=bool(review), is_named=bool(named))
    is_read = stream_is_read(batch.backend.redis)

    def effects(change: Change) -> None:
        connection, namespace = change.connection, change.namespace
        may_wait = review and args.after is None and change.now < review.started_at + WAITS_FOR_MESSAGES
        if may_wait and awaited_subjects(connection, namespace):
            queue_step(change, kinds.RESOLVE_HYPOTHESES, review, delay=POLL_SECONDS)
            return
        rows = (
            list(by_name(connection, namespace, [named]).values())
            if named
            else next_to_look_at(
                connection, namespace, settings, now=change.now, after=args.after or 0, limit=RESOLVED_PER_JOB
            )
        )
        resolver = Resolver(change, settings, urgency, stream_is_read=is_read)
        resolver.look_at(rows)
        resolver.finish()
        if len(rows) == RESOLVED_PER_JOB:
            queue_step(change, kinds.RESOLVE_HYPOTHESES, review, after=rows[-1].id)
            return
        triggers.after_sweep(change)
        if review:
            _await_sources(change, review, change.now.timestamp())
        elif from_outcomes.is_time_to_learn(change):
            queue_learning(change)

    return effects


def _await_sources(change: Change, review: ReviewRow, swept_at: float) -> None:
    asking = (kinds.CHECK_HYPOTHESIS, kinds.RESEARCH_HYPOTHESIS)
    unanswered = unfinished_labels(change.connection, change.namespace, *asking, deferred_too=False)
    is_unanswered = review.hypothesis in unanswered if review.hypothesis else unanswered
    if is_unanswered and change.now.timestamp() < swept_at + WAITS_FOR_SOURCES.total_seconds():
        queue_step(change, kinds.RESOLVE_HYPOTHESES, review, delay=POLL_SECONDS, swept_at=swept_at)
    else:
        result = resolve_result(change.connection, change.namespace, since=review.started_at, now=change.now)
        finish_step(change, kinds.RESOLVE_HYPOTHESES, review, result)


@handles(kinds.LEARN_FROM_HYPOTHESES)
def learn_from_hypotheses(batch: Batch) -> Effects:
    """Learn from one page of outcomes, and queue itself again while more are waiting."""
    settings, review = batch.backend.settings, _review_if_any(batch, kinds.LEARN_FROM_HYPOTHESES)
    with batch.backend.store.read() as connection:
        rows = from_outcomes.awaiting_learning(connection, batch.namespace, limit=LEARNED_PER_JOB)
        projects = {row.name: project_behind(connection, row.message_id) for row in rows}
    model = embedding_model(settings.embedding_model)
    reflections = [from_outcomes.reflect(row, model.get(), project=projects[row.name]) for row in rows]

    def effects(change: Change) -> None:
        from_outcomes.record_reflections(change, settings, reflections)
        if from_outcomes.awaiting_learning(change.connection, change.namespace, limit=1):
            queue_step(change, kinds.LEARN_FROM_HYPOTHESES, review)
        elif review:
            result = learn_result(change.connection, change.namespace, since=review.started_at)
            finish_step(change, kinds.LEARN_FROM_HYPOTHESES, review, result)

    return effects


@handles(kinds.REPORT_ACCURACY)
def report_accuracy(batch: Batch) -> Effects:
    """Store the accuracy report as a review's result."""
    review = _review_of(batch, kinds.REPORT_ACCURACY)
    with batch.backend.store.read() as connection:
        report = accuracy_report(connection, batch.namespace, review.agent, now=clock.now())

    def effects(change: Change) -> None:
        change.count(Deed.REPORT_WRITTEN)
        finish_step(change, kinds.REPORT_ACCURACY, review, report)

    return effects


@handles(kinds.PATTERNS_AND_REPLAY)
def patterns_and_replay(batch: Batch) -> Effects:
    """Add patterns for recurring causes, replay old outcomes, and retire the lessons that are not needed."""
    review = _review_of(batch, kinds.PATTERNS_AND_REPLAY)
    with batch.backend.store.read() as connection:
        names = list(map(consolidation.pattern_name, consolidation.recurring_causes(connection, batch.namespace)))
    meanings = {name: Meaning.of(name, embedding_model(batch.backend.settings.embedding_model).get()) for name in names}

    def effects(change: Change) -> None:
        added = consolidation.add_patterns(change, meanings)
        replayed, retired = consolidation.replay(change)
        result = Consolidation(
            new_patterns=added, replayed=replayed, retired_lessons=retired + consolidation.curate(change)
        )
        change.count(Deed.PATTERN_ADDED, len(added))
        change.count(Deed.OUTCOME_REPLAYED, len(replayed))
        finish_step(change, kinds.PATTERNS_AND_REPLAY, review, result)

    return effects


@handles(kinds.CYCLE_SPARK)
def cycle_spark(batch: Batch) -> Effects:
    """File goals for the triggered reviews."""
    review = _review_of(batch, kinds.CYCLE_SPARK)

    def effects(change: Change) -> None:
        filed = file_follow_ups(change, batch.backend.settings, discovered_by=label_of(review.id))
        finish_step(change, kinds.CYCLE_SPARK, review, CycleSpark(filed_goals=filed))

    return effects


@handles(kinds.RECOMMEND_STRATEGY)
def recommend_strategy(batch: Batch) -> Effects:
    """Work out each agent's recommendations, and tell it those that are new."""
    review, now = _review_of(batch, kinds.RECOMMEND_STRATEGY), clock.now()
    with batch.backend.store.read() as connection:
        agents = connection.scalars(select(records.c.agent).filter_by(namespace=batch.namespace).distinct()).all()
    advice = {}
    for agent in sorted(agents):
        with batch.backend.store.read() as connection:
            advice[agent] = accuracy_report(connection, batch.namespace, agent, now=now).recommendations

    def effects(change: Change) -> None:
        for agent, recommendations in advice.items():
            change.count(Deed.AGENT_ADVISED, int(bool(recommendations)))
            tell_if_new(change, agent, recommendations)
        result = {agent: [it.model_dump() for it in recommendations] for agent, recommendations in advice.items()}
        finish_step(change, kinds.RECOMMEND_STRATEGY, review, result)

    return effects
