"""The tasks that concern single hypotheses."""

from datetime import datetime
from typing import Any, cast

from hotwash.messages import EvidenceObserved, HypothesisFormed
from workers.deeds import Deed
from workers.delivery import kinds
from workers.delivery.inbox import Stored
from workers.delivery.job_args import Urgency
from workers.delivery.kinds import JobKind
from workers.delivery.runner import Batch, Effects, handles
from workers.delivery.trail import record_decisions
from workers.hypotheses.create.record import store_published
from workers.hypotheses.learn import miss_causes
from workers.hypotheses.learn.from_outcomes import as_candidates, queue_learning
from workers.hypotheses.queries import by_name, observations, project_behind
from workers.hypotheses.resolve.checks import Gap, Reading, run_check
from workers.hypotheses.resolve.evidence import queue_settling, record_published
from workers.hypotheses.resolve.plugins import ask_resolver, resolver_for
from workers.hypotheses.resolve.queued_evidence import stream_is_read
from workers.hypotheses.resolve.research import can_research, research
from workers.hypotheses.resolve.resolver import Resolver
from workers.hypotheses.rows import HypothesisRow
from workers.judgement.consult import consult, needing_a_reply
from workers.judgement.embeddings import embedding_model
from workers.judgement.judge import Judge
from workers.judgement.meaning import Meaning
from workers.store import clock
from workers.store.transactions import Change


def _its_hypothesis(batch: Batch) -> HypothesisRow | None:
    with batch.backend.store.read() as connection:
        return by_name(connection, batch.namespace, [batch.jobs[0].label]).get(batch.jobs[0].label)


def _rows_now(change: Change, batch: Batch) -> list[HypothesisRow]:
    """Read the batch's hypotheses again inside the transaction, as they may have changed since it began."""
    return list(by_name(change.connection, change.namespace, (job.label for job in batch.jobs)).values())


@handles(kinds.RECORD_HYPOTHESES)
def record_hypotheses(batch: Batch) -> Effects:
    """Store a batch of published hypotheses and evidence, and queue the resolving that they call for."""
    settings, stored = batch.backend.settings, cast(list[Stored[Any]], batch.messages())
    embedder = embedding_model(settings.embedding_model).get()
    formed = [(it, Meaning.of(it.message.claim, embedder)) for it in stored if isinstance(it.message, HypothesisFormed)]
    observed = [it for it in stored if isinstance(it.message, EvidenceObserved)]

    def effects(change: Change) -> None:
        change.count(Deed.HYPOTHESIS_RECORDED, len(formed))
        change.count(Deed.EVIDENCE_READ, len(observed))
        decisions = store_published(change, formed)
        # Evidence may have come first.
        queue_settling(
            change,
            settings,
            observations(change.connection, change.namespace, (it.message.hypothesis_id for it, _ in formed)),
        )
        record_decisions(change.connection, [*decisions, *record_published(change, settings, observed)])

    return effects


@handles(kinds.SETTLE_HYPOTHESIS)
def settle_hypothesis(batch: Batch) -> Effects:
    """Resolve the hypotheses whose wait for further evidence is over."""
    is_read = stream_is_read(batch.backend.redis)

    def effects(change: Change) -> None:
        resolver = Resolver(change, batch.backend.settings, Urgency(is_settled=True), stream_is_read=is_read)
        resolver.look_at(_rows_now(change, batch))
        resolver.finish()
        queue_learning(change)

    return effects


def _record_readings(batch: Batch, kind: JobKind[Urgency], readings: list[Reading], *, asked_at: datetime) -> Effects:
    """Return the effects that record what outside sources said, and resolve the hypothesis if that is enough."""
    if any(isinstance(it, Gap) and it.is_outage for it in readings):
        batch.failures.add("its source gave no usable answer")
    urgency, is_read = batch.args(kind), stream_is_read(batch.backend.redis)

    def effects(change: Change) -> None:
        resolver = Resolver(change, batch.backend.settings, urgency, stream_is_read=is_read)
        for row in _rows_now(change, batch):
            change.count(kind.deed, int(bool(readings)))
            resolver.record_readings(kind, row, readings, asked_at=asked_at)
        resolver.finish()
        if not urgency.is_review:
            queue_learning(change)

    return effects


@handles(kinds.CHECK_HYPOTHESIS)
def check_hypothesis(batch: Batch) -> Effects:
    """Run a hypothesis's check and, if that gives no answer, ask its category's plug-in.

    Each hypothesis has its own job, so that a source which is down holds up no other.
    """
    now, row = clock.now(), _its_hypothesis(batch)
    readings = []
    if row and not row.outcome:
        if row.check:
            readings.append(run_check(batch.backend.store, batch.backend.settings, row, now=now))
        if all(isinstance(it, Gap) for it in readings) and (resolver := resolver_for(row.category)):
            readings.append(ask_resolver(resolver, row, now=now))
    return _record_readings(batch, kinds.CHECK_HYPOTHESIS, readings, asked_at=now)


@handles(kinds.RESEARCH_HYPOTHESIS)
def research_hypothesis(batch: Batch) -> Effects:
    """Have the language model look for a hypothesis's outcome on its page or in a search."""
    now, row = clock.now(), _its_hypothesis(batch)
    readings = (
        [research(batch, row, now=now)] if row and not row.outcome and can_research(batch.backend.settings, row) else []
    )
    return _record_readings(batch, kinds.RESEARCH_HYPOTHESIS, readings, asked_at=now)


@handles(kinds.EXPLAIN_MISS)
def explain_miss(batch: Batch) -> Effects:
    """Ask the language model why a prediction missed, and store the cause and the lessons that it gives."""
    settings, found = batch.backend.settings, _its_hypothesis(batch)
    if found is None or (row := found.as_scored()) is None or not settings.llm:
        return lambda _: None
    with needing_a_reply():
        cause, findings = consult(
            batch, miss_causes.miss_prompt(row), lambda reply, _: miss_causes.read_explanation(reply, row), topic="miss"
        )
    with batch.backend.store.read() as connection:
        project = project_behind(connection, row.message_id)
    embedder = embedding_model(settings.embedding_model).get()
    candidates = as_candidates(row, findings, Judge.MODEL, embedder, project=project)

    def effects(change: Change) -> None:
        for current in filter(None, (it.as_scored() for it in _rows_now(change, batch))):
            change.count(Deed.MISS_EXPLAINED)
            miss_causes.record_explanation(change, current, cause, candidates)

    return effects
