"""Embed a query without waiting on the model: where it stalls or raises, the query's words have to do."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from workers.errors import describe_error
from workers.judgement.embeddings import Embedder, Vector
from workers.judgement.local_model import LocalModel

PATIENCE_SECONDS = 0.5
_THREADS = 8
T = TypeVar("T")
_log = logging.getLogger(__name__)


class QueryEmbedder:
    """Calls the embedding model in other threads, and gives up on it after `PATIENCE_SECONDS`."""

    def __init__(self, model: LocalModel[Embedder]) -> None:
        self._model = model
        self._loaded: Embedder | None = None
        self._threads = ThreadPoolExecutor(_THREADS, thread_name_prefix="embed")
        self._has_stalled = threading.Event()
        self.problem: str | None = None
        """Why the last query went by its words, if the model was to blame."""

    def load(self) -> Embedder | None:
        """Return the model if it is on disk, however long it takes to load."""
        self._loaded = self._model.get(may_download=False)
        return self._loaded

    def embedder(self) -> Embedder | None:
        """Return the model, or None while it is off, missing or still loading."""
        if self._loaded is None and not self._model.is_off:
            self._loaded = self.attempt(self._model.get)
        return self._loaded

    def embed(self, text: str) -> Vector | None:
        """Return a text's vector, or None if there is none to be had in time."""
        embedder = self._loaded
        return self.attempt(lambda: embedder.embed(text)) if embedder else None

    def attempt(self, call: Callable[[], T]) -> T | None:
        """Return what a call to the model returns. After one has stalled, none is made until that one ends."""
        if self._has_stalled.is_set():
            return None
        future = self._threads.submit(call)
        try:
            result = future.result(PATIENCE_SECONDS)
        except Exception as error:
            self._note_failure(future, error)
            return None
        self.problem = None
        return result

    def _note_failure(self, future: Future[T], error: Exception) -> None:
        if future.done():
            problem = f"it raised {describe_error(error)}"
        else:
            problem = f"it did not answer in {PATIENCE_SECONDS} s"
            self._has_stalled.set()
            future.add_done_callback(lambda _: self._has_stalled.clear())
        if problem != self.problem:
            _log.warning("Recall goes by words, without the embedding model: %s", problem)
        self.problem = problem
