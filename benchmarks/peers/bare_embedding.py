"""The embedding model alone, in one process for each core."""

import multiprocessing
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.pool import Pool

from benchmarks.meter import Run, metered
from workers.judgement.embeddings import Embedder, embedding_model
from workers.settings import Settings

MODEL = Settings.model_fields["embedding_model"].default


def embedder() -> Embedder:
    model = embedding_model(MODEL)
    loaded = model.get(may_download=False)
    if loaded is None:
        raise SystemExit(f"{model.problem}. `hotwash demo` fetches it.")
    return loaded


def _embed(texts: Sequence[str]) -> None:
    model = embedder()
    for text in texts:
        model.embed(text)


class BareEmbedding:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    def time(self, texts_of_events: Sequence[Sequence[str]]) -> Run:
        workers = [child.pid for child in multiprocessing.active_children() if child.pid]
        with metered(len(texts_of_events), workers) as run:
            self._pool.map(_embed, texts_of_events, chunksize=10)
        return run


@contextmanager
def bare_embedding() -> Iterator[BareEmbedding]:
    embedder()
    with multiprocessing.get_context("spawn").Pool(os.cpu_count(), initializer=embedder) as pool:
        peer = BareEmbedding(pool)
        peer.time([[f"Warm up, take {number}."] for number in range(500)])
        yield peer
