"""The belief loop's tasks."""

import logging
from datetime import datetime
from typing import Any, cast

from sqlalchemy import true

from hotwash.errors import HotwashError
from hotwash.json_input import storable
from hotwash.messages import DEFAULT_NAME, BeliefsObserved
from hotwash.redaction import redact
from workers.beliefs import feeds, links, own_evidence, verifying
from workers.beliefs.revising import revise, take_in_message
from workers.beliefs.sources import readers
from workers.beliefs.tables import beliefs, citations
from workers.claims.tables import claims
from workers.deeds import Deed
from workers.delivery import kinds
from workers.delivery.due_work import NAMESPACE, Signs, has_other_vectors, has_rows, signs_of_work
from workers.delivery.inbox import Stored
from workers.delivery.jobs import enqueue_once
from workers.delivery.runner import Batch, Deferred, Effects, handles
from workers.delivery.trail import record_decisions
from workers.hypotheses.tables import hypotheses
from workers.judgement.embeddings import embedding_model, possible_fingerprints
from workers.judgement.entailment import entailment_model
from workers.settings import Settings
from workers.store import clock
from workers.store.transactions import Change

_log = logging.getLogger(__name__)


def _queue(change: Change, kind: kinds.JobKind[Any]) -> None:
    enqueue_once(change.connection, kind, namespace=change.namespace, label="beliefs")


@handles(kinds.RECORD_BELIEFS)
def record_beliefs(batch: Batch) -> Effects:
    """Take in a batch of `beliefs.observed` messages."""
    stored = cast(list[Stored[BeliefsObserved]], batch.messages())
    return lambda change: record_decisions(change.connection, [take_in_message(change, it) for it in stored])


@handles(kinds.REVISE_BELIEFS)
def revise_beliefs(batch: Batch) -> Effects:
    """Fuse again the claims whose evidence has changed."""

    def effects(change: Change) -> None:
        revise(change, trigger="evidence")

    return effects


@signs_of_work(kinds.BELIEF_LOOP)
def _has_something_to_revise(settings: Settings, now: datetime) -> Signs:
    if settings.belief_workspaces or settings.belief_research:
        yield NAMESPACE.in_([settings.namespace or DEFAULT_NAME])
    yield has_rows(hypotheses, hypotheses.c.awaits_belief == true())
    yield from (has_rows(claims, it) for it in own_evidence.awaiting_belief(now))
    yield has_rows(beliefs, beliefs.c.is_stale == true())
    if not (embedding_model(settings.embedding_model).is_off or entailment_model(settings.entailment_model).is_off):
        yield has_other_vectors(beliefs, possible_fingerprints(settings.embedding_model))
    if settings.allowed_hosts:
        yield has_rows(citations, verifying.is_due(now))


@handles(kinds.BELIEF_LOOP)
def belief_loop(batch: Batch) -> Effects:
    """Read the configured workspaces and research files, and revise the beliefs."""
    settings, scans, problems = batch.backend.settings, {}, {}
    is_their_namespace = batch.namespace == (settings.namespace or DEFAULT_NAME)
    for feed, read in (
        readers(settings.belief_workspaces, settings.belief_research).items() if is_their_namespace else ()
    ):
        try:
            scan = read()
            scans[feed] = list(map(feeds.masked, scan.entries)), scan.unread
            for warning in scan.warnings:
                _log.warning("%s: %s", feed, warning)
        except HotwashError as error:
            batch.failures.add("a workspace or research file could not be read")
            problems[feed] = redact(storable(str(error)))

    def effects(change: Change) -> None:
        change.count(Deed.FEED_READ, len(scans))
        for feed, (said, unread) in scans.items():
            feeds.replace_feed(change, feed, said, at=None, unread=unread)
        for feed, problem in problems.items():
            feeds.note_unreadable(change, feed, problem)
        revise(change, trigger="loop")
        for kind in (kinds.LINK_BELIEFS, kinds.VERIFY_CITATIONS):  # A model or a host may have come since.
            _queue(change, kind)

    return effects


@handles(kinds.LINK_BELIEFS)
def link_beliefs(batch: Batch) -> Effects:
    """Compare new claims with their nearest neighbours, and record likely links. It needs both local models."""
    settings, namespace = batch.backend.settings, batch.namespace
    model, embedder = entailment_model(settings.entailment_model), embedding_model(settings.embedding_model).get()
    if embedder is None or model.is_off:
        return lambda _: None
    with batch.backend.store.read() as connection:
        if not (rows := links.unlinked(connection, namespace, embedder.fingerprint)):
            return lambda _: None
        known = links.already_compared(
            connection, namespace, embedder.fingerprint, predictions_too=not all(row.is_prediction for row in rows)
        )
    new, found = [links.as_neighbour(row, embedder) for row in rows], []
    for a, b, cosine in links.near_pairs(new, known, embedder.fingerprint):
        if (entailer := model.get()) is None:
            raise Deferred(f"the entailment model: {model.problem}", seconds=5)
        found.append(links.relate(a, b, cosine=cosine, entailer=entailer))

    def effects(change: Change) -> None:
        change.count(Deed.BELIEF_COMPARED, len(new))
        links.record_links(change, new, list(filter(None, found)), fingerprint=embedder.fingerprint)
        if len(rows) == links.CLAIMS_PER_JOB:
            _queue(change, kinds.LINK_BELIEFS)

    return effects


@handles(kinds.VERIFY_CITATIONS)
def verify_citations(batch: Batch) -> Effects:
    """Fetch some of the cited URLs that are not yet verified."""
    allowed = batch.backend.settings.allowed_hosts
    with batch.backend.store.read() as connection:
        urls = verifying.due_urls(connection, batch.namespace, allowed, now=clock.now())
    results = verifying.verify(urls, allowed)

    def effects(change: Change) -> None:
        change.count(Deed.CITATION_FETCHED, len(results))
        change.count(Deed.CITATION_VERIFIED, sum(results.values()))
        verifying.record_results(change, results)
        if len(urls) == verifying.CITATIONS_PER_JOB:
            _queue(change, kinds.VERIFY_CITATIONS)

    return effects
