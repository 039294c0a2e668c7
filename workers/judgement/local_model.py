"""A local model that may not be there yet. Work goes on without it, and it is picked up once it is."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from workers.errors import describe_error
from workers.judgement.model_files import ModelUnavailable, download_files, find_files, is_off

_LOOK_AGAIN_SECONDS = 1
_DOWNLOAD_AGAIN_SECONDS = 60

T = TypeVar("T")
_log = logging.getLogger(__name__)


class LocalModel(Generic[T]):
    """A handle that loads a model at first use. While it cannot, `problem` says why."""

    def __init__(self, source: str, files: Sequence[str], load: Callable[..., T]) -> None:
        self.source = source
        self.is_off = is_off(source)
        self.problem = "it is turned off" if self.is_off else "it has not been loaded yet"
        self._files, self._load = files, load
        self._model: T | None = None
        self._lock = threading.Lock()
        self._next_look = self._next_download = 0.0
        self._download_problem: str | None = None

    def get(self, *, may_download: bool = True) -> T | None:
        """Return the model, or None while it is off, missing or damaged.

        It never waits for the network: a download goes on in the background.
        """
        with self._lock:
            if self._model is None and not self.is_off and time.monotonic() >= self._next_look:
                self._look(may_download)
            return self._model

    def is_on_disk(self) -> bool:
        """Whether all of its files are there. If not, it sets `problem`."""
        try:
            return bool(find_files(self.source, self._files))
        except ModelUnavailable as error:
            self.problem = self._download_problem or str(error)
            return False

    def paths(self) -> list[Path]:
        """Return the paths of its files, or none where some are missing."""
        return find_files(self.source, self._files) if self.is_on_disk() else []

    def download(self, *, show_progress: bool) -> list[Path]:
        """Fetch its files and return their paths, waiting for as long as that takes."""
        return download_files(self.source, self._files, show_progress=show_progress)

    def _look(self, may_download: bool) -> None:
        """Load the model if its files are there, or else start their download."""
        self._next_look = time.monotonic() + _LOOK_AGAIN_SECONDS
        if self.is_on_disk():
            try:
                self._model = self._load(*find_files(self.source, self._files))
            except Exception as error:  # A damaged file must not stop learning on words.
                self.problem = f"{self.source} could not be loaded ({describe_error(error)})"
                self._next_look = time.monotonic() + _DOWNLOAD_AGAIN_SECONDS
                _log.warning("%s", self.problem)
        elif may_download and time.monotonic() >= self._next_download:
            self._next_download = float("inf")
            threading.Thread(target=self._download_quietly, name="download", daemon=True).start()

    def _download_quietly(self) -> None:
        try:
            self.download(show_progress=False)
        except ModelUnavailable as error:
            self._download_problem = str(error)
            _log.warning("%s", error)
        self._next_download = time.monotonic() + _DOWNLOAD_AGAIN_SECONDS
