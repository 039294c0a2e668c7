"""Stop an import or a forget between two of its transactions."""

import io
import itertools
import multiprocessing
import os
import signal
from contextlib import contextmanager
from unittest.mock import patch

from sqlalchemy import update

from workers.admin.transfer.importing import import_namespace
from workers.delivery.backend import Backend
from workers.store.pacing import Pacer
from workers.store.schema import namespaces


class Cut(BaseException):
    """No `except Exception` cleans up after it, as none would after a kill."""


@contextmanager
def before_each_transaction(action):
    """Call `action` with the transaction's number, from 1. No lock is held then."""
    begin, numbers = Pacer.change, itertools.count(1)

    def change(pacer):
        action(next(numbers))
        return begin(pacer)

    with patch.object(Pacer, "change", change):
        yield


def cut_before(transaction):
    def cut(number):
        if number == transaction:
            raise Cut

    return before_each_transaction(cut)


def kill_before(transaction, work, backend):
    """Do the work in a process that gets SIGKILL on the way. It is forked from one that has the imports loaded."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "workers.admin.long_work"])
    process = context.Process(target=_work_until_killed, args=(transaction, work, backend.settings))
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL


def _work_until_killed(transaction, work, settings):
    with before_each_transaction(lambda number: number == transaction and os.kill(os.getpid(), signal.SIGKILL)):
        work(Backend.open(settings))


def import_into_copy(content, backend):
    return import_namespace(backend.store, io.BytesIO(content), namespace="copy")


def let_the_hold_run_out(store):
    with store.write() as connection:
        connection.execute(update(namespaces).where(namespaces.c.fenced_for.is_not(None)).values(fence_expires_at=0))
