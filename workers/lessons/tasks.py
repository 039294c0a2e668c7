"""Give vectors to lessons that were stored without them."""

from workers.delivery.jobs import enqueue_once
from workers.delivery.kinds import EMBED_BACKLOG
from workers.delivery.runner import Batch, Deferred, Effects, handles
from workers.judgement.embeddings import embedding_model
from workers.lessons.passages import embed_passage, lacking_vectors, store_vectors
from workers.store.transactions import Change

_PASSAGES_PER_JOB = 200
_LOOK_FOR_MODEL_AGAIN_SECONDS = 5


def queue_embedding(change: Change) -> None:
    enqueue_once(change.connection, EMBED_BACKLOG, namespace=change.namespace, label="embed-backlog")


@handles(EMBED_BACKLOG)
def embed_backlog(batch: Batch) -> Effects:
    model = embedding_model(batch.backend.settings.embedding_model)
    if model.is_off:
        return lambda _: None
    embedder = model.get()
    with batch.backend.store.read() as connection:
        fingerprint = embedder.fingerprint if embedder else None
        lacking = lacking_vectors(connection, batch.namespace, fingerprint, limit=_PASSAGES_PER_JOB)
    if lacking and embedder is None:
        raise Deferred(f"the embedding model: {model.problem}", seconds=_LOOK_FOR_MODEL_AGAIN_SECONDS)
    embedded = [
        (passage, embed_passage(embedder, text=text, situation=situation)) for passage, text, situation in lacking
    ]

    def effects(change: Change) -> None:
        store_vectors(change, embedded)
        if len(embedded) == _PASSAGES_PER_JOB:
            queue_embedding(change)

    return effects
