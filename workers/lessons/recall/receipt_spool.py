"""A copy on disk of the receipts that the database does not have yet, so that they outlive a killed process."""

import fcntl
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from pydantic import TypeAdapter, ValidationError

from workers.lessons.recall.receipts import Receipt

_RECEIPT = TypeAdapter(Receipt)
# `forget` cannot reach a file, and a late replay must not clear what the session has been told since.
_LEFT_OUT = {"query", "is_new_context"}


class ReceiptSpool:
    """One process's file, which it keeps locked. Where it cannot be written, receipts wait in memory alone."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file: BinaryIO | None = None

    def add(self, receipts: Iterable[Receipt]) -> None:
        """Append receipts. Nothing is synced, so this does not wait for the disk."""
        with suppress(OSError):
            if lines := b"".join(_RECEIPT.dump_json(it, exclude=_LEFT_OUT) + b"\n" for it in receipts):
                self._file = self._file or self._open()
                self._file.write(lines)

    def keep_only(self, receipts: Iterable[Receipt]) -> None:
        """Start a new file with these receipts, if there are any, and then delete the old one."""
        old, self._file = self._file, None
        self.add(receipts)
        if old:
            with old, suppress(OSError):
                Path(old.name).unlink()

    def orphans(self) -> Iterator[Receipt]:
        """Yield the receipts of processes that have ended. Each file is deleted once its last one has been taken."""
        for path in self._folder.glob("*.jsonl"):
            with suppress(OSError), path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                for line in file:
                    with suppress(ValidationError):  # A line that a full disk or a power cut tore.
                        yield _RECEIPT.validate_json(line)
                path.unlink()

    def _open(self) -> BinaryIO:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = (self._folder / f"{uuid.uuid4().hex}.jsonl").open("ab", buffering=0)
        fcntl.flock(file, fcntl.LOCK_EX)
        return file
