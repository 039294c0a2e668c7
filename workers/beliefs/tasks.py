"""The belief loop's tasks."""

import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import islice
from typing import cast

from sqlalchemy import select, update

from hotwash.errors import HotwashError
from hotwash.json_input import storable
from hotwash.messages import DEFAULT_NAME, BeliefsObserved
from hotwash.redaction import redact
from workers.beliefs import feeds, links
from workers.beliefs.entries import Entry
from workers.beliefs.revising import revise
from workers.beliefs.sources import readers
from workers.beliefs.tables import citations
from workers.delivery import kinds
from workers.delivery.inbox import Stored
from workers.delivery.jobs import enqueue_once
from workers.delivery.runner import Batch, Deferred, Effects, handles
from workers.delivery.trail import Decision, record_decisions
from workers.judgement.embeddings import embedding_model
from workers.judgement.entailment import entailment_model
from workers.judgement.fetching import TooLarge, Unreadable, fetch_url, may_fetch
from workers.store import clock
from workers.store.transactions import Change

CITATIONS_PER_JOB, TRY_AGAIN_AFTER = 8, timedelta(days=1)
_log = logging.getLogger(__name__)


def _queue(change: Change, kind: kinds.JobKind) -> None:
    enqueue_once(change.connection, kind, namespace=change.namespace, label="beliefs")


@handles(kinds.RECORD_BELIEFS)
def record_beliefs(batch: Batch) -> Effects:
    stored = cast(list[Stored[BeliefsObserved]], batch.messages())

    def effects(change: Change) -> None:
        decisions = []
        for it in stored:
            said, feed = list(map(Entry.of, it.message.claims)), it.message.feed
            outcome, detail = "recorded", f"Claims: {len(said)}. `hotwash beliefs list` shows their verdicts."
            if feed is None:
                feeds.add_entries(change, feeds.MESSAGES, said, message_id=it.id)
            elif not feeds.replace_feed(change, f"feed:{feed}", said, at=it.at, message_id=it.id):
                outcome, detail = "outdated", "A later state of this feed had already been applied."
            decisions.append(Decision(it.id, "beliefs", outcome, detail))
            # One by one, so that the log does not depend on how messages fall into batches.
            revise(change, trigger="beliefs.observed")
        record_decisions(change.connection, decisions)

    return effects


@handles(kinds.REVISE_BELIEFS)
def revise_beliefs(batch: Batch) -> Effects:
    def effects(change: Change) -> None:
        revise(change, trigger="evidence")

    return effects


@handles(kinds.BELIEF_LOOP)
def belief_loop(batch: Batch) -> Effects:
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
            problems[feed] = redact(storable(str(error)))

    def effects(change: Change) -> None:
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
    settings, namespace = batch.backend.settings, batch.namespace
    model, embedder = entailment_model(settings.entailment_model), embedding_model(settings.embedding_model).get()
    if embedder is None or model.is_off:
        return lambda _: None
    with batch.backend.store.read() as connection:
        if not (rows := links.unlinked(connection, namespace, embedder.fingerprint)):
            return lambda _: None
        known = links.met_before(
            connection, namespace, embedder.fingerprint, predictions_too=not all(row.is_prediction for row in rows)
        )
    new, found = [links.as_neighbour(row, embedder) for row in rows], []
    for a, b, cosine in links.near_pairs(new, known):
        if (entailer := model.get()) is None:
            raise Deferred(f"the entailment model: {model.problem}", seconds=5)
        found.append(links.relate(a, b, cosine=cosine, entailer=entailer))

    def effects(change: Change) -> None:
        links.record_links(change, new, list(filter(None, found)), fingerprint=embedder.fingerprint)
        if len(rows) == links.CLAIMS_PER_JOB:
            _queue(change, kinds.LINK_BELIEFS)

    return effects


@handles(kinds.VERIFY_CITATIONS)
def verify_citations(batch: Batch) -> Effects:
    allowed, tried_at = batch.backend.settings.allowed_hosts, citations.c.tried_at
    unverified = select(citations.c.url).filter_by(namespace=batch.namespace, is_verified=False)
    with batch.backend.store.read() as connection:
        due = connection.scalars(
            unverified.where(tried_at.is_(None) | (tried_at < clock.now() - TRY_AGAIN_AFTER))
        ).all()
    urls = list(islice((url for url in due if may_fetch(url, allowed)), CITATIONS_PER_JOB))

    def resolves(url: str) -> bool:
        try:
            fetch_url(url, allowed)
        except Unreadable as error:
            return isinstance(error, TooLarge)
        return True

    with ThreadPoolExecutor(CITATIONS_PER_JOB) as pool:
        results = dict(zip(urls, pool.map(resolves, urls), strict=True))

    def effects(change: Change) -> None:
        for url, is_verified in results.items():
            this = update(citations).filter_by(namespace=change.namespace, url=url)
            change.connection.execute(this.values(is_verified=is_verified, tried_at=change.now))
        if len(urls) == CITATIONS_PER_JOB:
            _queue(change, kinds.VERIFY_CITATIONS)

    return effects
