"""What follows in the background once lessons are stored."""

from datetime import datetime

from workers.deeds import Deed
from workers.delivery.due_work import Signs, has_other_vectors, has_rows, signs_of_work
from workers.delivery.kinds import DEDUPLICATE_LESSONS, EMBED_BACKLOG, RECORD_LESSONS
from workers.delivery.runner import Batch, Deferred, Effects, handles
from workers.judgement.embeddings import embedding_model, possible_fingerprints
from workers.lessons.bank.deposits import queue_deduplication, queue_embedding
from workers.lessons.conversation.stated import bank_stated, prepare_stated
from workers.lessons.dedupe import rulings
from workers.lessons.passages import embed_passage, lacking_vectors, store_vectors
from workers.lessons.tables import lessons, passages
from workers.settings import Settings
from workers.store.transactions import Change

_PASSAGES_PER_JOB = 200
_LOOK_FOR_MODEL_AGAIN_SECONDS = 5
_NO_SUCH_MODEL = "?"


@handles(RECORD_LESSONS)
def record_lessons(batch: Batch) -> Effects:
    """Bank the lessons that were stated outright."""
    prepared = prepare_stated(batch.messages(), embedding_model(batch.backend.settings.embedding_model).get())
    return lambda change: bank_stated(change, prepared)


@signs_of_work(EMBED_BACKLOG)
def _lacks_vectors(settings: Settings, now: datetime) -> Signs:
    if not embedding_model(settings.embedding_model).is_off:
        yield has_other_vectors(passages, possible_fingerprints(settings.embedding_model))


@handles(EMBED_BACKLOG)
def embed_backlog(batch: Batch) -> Effects:
    """Embed a page of the passages that have no vectors from today's model."""
    model = embedding_model(batch.backend.settings.embedding_model)
    if model.is_off:
        return lambda _: None
    embedder = model.get()
    with batch.backend.store.read() as connection:
        # Until the model is there, any passage may turn out to be another model's.
        fingerprint = embedder.fingerprint if embedder else _NO_SUCH_MODEL
        lacking = lacking_vectors(connection, batch.namespace, fingerprint, limit=_PASSAGES_PER_JOB)
    if lacking and embedder is None:
        raise Deferred(f"the embedding model: {model.problem}", seconds=_LOOK_FOR_MODEL_AGAIN_SECONDS)
    embedded = [
        (passage, embed_passage(embedder, text=text, situation=situation)) for passage, text, situation in lacking
    ]

    def effects(change: Change) -> None:
        change.count(Deed.PASSAGE_EMBEDDED, len(embedded))
        store_vectors(change, embedded)
        if embedded:
            queue_deduplication(change)
        if len(embedded) == _PASSAGES_PER_JOB:
            queue_embedding(change)

    return effects


@signs_of_work(DEDUPLICATE_LESSONS)
def _has_unsettled_lessons(settings: Settings, now: datetime) -> Signs:
    if not embedding_model(settings.embedding_model).is_off:
        yield has_rows(lessons, rulings.IS_UNSETTLED)


@handles(DEDUPLICATE_LESSONS)
def deduplicate_lessons(batch: Batch) -> Effects:
    """Compare a page of new lessons with their neighbours, and merge or contest them.

    With no embedding model there are no neighbours. `embed_backlog` queues this again once there are.
    """
    embedder = embedding_model(batch.backend.settings.embedding_model).get()
    new_ids, comparisons = rulings.find_comparisons(batch, embedder.fingerprint) if embedder else ([], [])
    ruled = rulings.rule_on(batch, comparisons)

    def effects(change: Change) -> None:
        change.count(Deed.LESSON_COMPARED, len(new_ids))
        rulings.apply_rulings(change, new_ids, ruled)
        if len(new_ids) == rulings.LESSONS_PER_JOB:
            queue_deduplication(change)

    return effects
