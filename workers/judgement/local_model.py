"""A local model that may not be there yet. Work goes on without it, and it is picked up once it is."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from workers.errors import describe_error
from workers.judgement.model_files import (
    ModelDamaged,
    ModelUnavailable,
    download_files,
    find_files,
    is_folder,
    is_off,
    require_checksums,
)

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
        self.is_damaged = False
        """Its files are there and cannot be used, which no waiting cures."""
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
        """Whether all of its files are there, with none cut short. If not, it sets `problem`."""
        try:
            return bool(find_files(self.source, self._files))
        except ModelUnavailable as error:
            self.is_damaged = isinstance(error, ModelDamaged)
            self.problem = str(error) if self.is_damaged else self._download_problem or str(error)
            return False

    def is_intact(self) -> bool:
        """Whether it is on, and its files have their checksums. That reads them whole. If not, it sets `problem`."""
        return not self.is_off and self.is_on_disk() and self._has_checksums()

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
                self.is_damaged = False
            except Exception as error:  # A damaged file must not stop learning on words.
                self._note_failed_load(error)
        elif may_download and not self.is_damaged and time.monotonic() >= self._next_download:
            self._next_download = float("inf")
            threading.Thread(target=self._download_quietly, name="download", daemon=True).start()

    def _note_failed_load(self, error: Exception) -> None:
        self._next_look = time.monotonic() + _DOWNLOAD_AGAIN_SECONDS
        if self._has_checksums():
            cure = "Replace its files with whole copies, or name" if is_folder(self.source) else "Name"
            self.problem = f"{self.source} could not be loaded ({describe_error(error)}). {cure} another model"
            self.is_damaged = True
        _log.warning("%s", self.problem)

    def _has_checksums(self) -> bool:
        try:
            require_checksums(self.source, self.paths())
        except (ModelDamaged, OSError) as error:
            self.problem, self.is_damaged = str(error), True
            return False
        return True

    def _download_quietly(self) -> None:
        try:
            self.download(show_progress=False)
        except ModelUnavailable as error:
            self._download_problem = str(error)
            _log.warning("%s", error)
        self._next_download = time.monotonic() + _DOWNLOAD_AGAIN_SECONDS
