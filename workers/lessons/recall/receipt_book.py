"""Keep receipts off the path of an answer: they are stored a moment later, by a thread of their own."""

import logging
import threading
from pathlib import Path

from workers.delivery.runner import outlasting_outages
from workers.errors import describe_error
from workers.lessons.recall.receipt_spool import ReceiptSpool
from workers.lessons.recall.receipts import CHECK, FixOffer, Receipt, store_receipts, told_to
from workers.store.transactions import Store

MAX_WAITING = 10_000
_PER_COMMIT = 500
# A lone receipt is stored at once. In a stream of them, many share a commit.
_PAUSE_SECONDS = 0.1
_log = logging.getLogger(__name__)


class ReceiptBook:
    """The receipts and offers that this process has given and the database has yet to take."""

    def __init__(self, store: Store, folder: Path) -> None:
        self._store, self._spool = store, ReceiptSpool(folder)
        self._waiting: list[Receipt | FixOffer] = []
        self._changed = threading.Condition()
        self._hurry = threading.Event()
        self._is_writing = False

    def __len__(self) -> int:
        return len(self._waiting)

    def keep(self, *records: Receipt | FixOffer) -> None:
        """Take records to be stored. It never waits for the database."""
        with self._changed:
            if len(self._waiting) >= MAX_WAITING:
                _log.error("A receipt was dropped, as %d already wait for the database.", MAX_WAITING)
                return
            self._waiting += records
            self._spool.add(it for it in records if isinstance(it, Receipt))
            if any(isinstance(it, FixOffer) or it.arm == CHECK for it in records):
                self._hurry.set()  # No goal names these, so none waits for them.
            if records and not self._is_writing:
                self._is_writing = True
                threading.Thread(target=self._write_all, name="receipts", daemon=True).start()

    def told_to(self, namespace: str, session: str, *, warnings_only: bool = False) -> set[int]:
        """Return the ids of the lessons that a session has been told since it last lost its context."""
        with self._changed:  # Read before the database, so that one which is stored meanwhile is not missed.
            waiting = [it for it in self._waiting if it.session == session and it.namespace == namespace]
        told: set[int] = set()
        for receipt in (it for it in reversed(waiting) if isinstance(it, Receipt)):
            told.update(receipt.lesson_ids if receipt.arm == CHECK or not warnings_only else ())
            if receipt.is_new_context:
                return told
        with self._store.read() as connection:
            return told | told_to(connection, namespace, session, warnings_only=warnings_only)

    def adopt_orphans(self) -> None:
        """Take over the receipts that a process left behind as it ended."""
        for receipt in self._spool.orphans():
            self.keep(receipt)

    def flush(self, *, seconds: float) -> bool:
        """Wait until all is stored, and return whether it is."""
        with self._changed:
            if self._waiting:
                self._hurry.set()
            return self._changed.wait_for(lambda: not self._waiting, seconds)

    def _write_all(self) -> None:
        while True:
            with self._changed:
                self._hurry.clear()
                some = self._waiting[:_PER_COMMIT]
                if not some:
                    self._is_writing = False
                    return
            self._write(some)
            with self._changed:
                del self._waiting[: len(some)]
                self._spool.keep_only(it for it in self._waiting if isinstance(it, Receipt))
                self._changed.notify_all()
            self._hurry.wait(0 if len(some) == _PER_COMMIT else _PAUSE_SECONDS)

    def _write(self, records: list[Receipt | FixOffer], *, is_retry: bool = False) -> None:
        def commit() -> None:
            with self._store.write() as connection:
                store_receipts(connection, records)

        try:
            outlasting_outages(commit)
        except Exception as error:
            if is_retry:
                _log.error("A receipt could not be stored: %s", describe_error(error))
                return
            for record in records:  # A lesson may have been forgotten at that very moment.
                self._write([record], is_retry=True)
