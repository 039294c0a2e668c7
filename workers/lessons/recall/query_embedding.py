"""Embed a query without waiting on the model: where it stalls or raises, the query's words have to do."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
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

    def start_embedding(self, text: str) -> Callable[[], Vector | None]:
        """Start to embed a text, and return a function that gives its vector, or None if none comes in time."""
        embedder = self._loaded
        return cache(self._start(lambda: embedder.embed(text))) if embedder else lambda: None

    def attempt(self, call: Callable[[], T]) -> T | None:
        """Return what a call to the model returns, or None if it fails."""
        return self._start(call)()

    def _start(self, call: Callable[[], T]) -> Callable[[], T | None]:
        """Start a call. After one has stalled, none is made or waited for until that one ends."""
        return (lambda: None) if self._has_stalled.is_set() else partial(self._result_of, self._threads.submit(call))

    def _result_of(self, future: Future[T]) -> T | None:
        try:
            result = future.result(0 if self._has_stalled.is_set() else PATIENCE_SECONDS)
        except Exception as error:
            self._note_failure(future, error)
            return None
        self.problem = None
        return result

    def _note_failure(self, future: Future[T], error: Exception) -> None:
        if future.done() and future.exception():
            problem = f"it raised {describe_error(error)}"
        else:
            problem = f"it did not answer in {PATIENCE_SECONDS} s"
            self._has_stalled.set()
            future.add_done_callback(lambda _: self._has_stalled.clear())
        if problem != self.problem:
            _log.warning("Recall goes by words, without the embedding model: %s", problem)
        self.problem = problem
