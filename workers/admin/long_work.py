"""Export, import and forget for the API: in its own thread where there is little to do, or else in another process."""

import os
from collections.abc import Callable
from functools import partial
from typing import IO, TypeVar

from sqlalchemy import select

from workers.admin.fence import Fence
from workers.admin.forget.forgetting import forget
from workers.admin.forget.scope import Scope
from workers.admin.long_files import follow_in_steps
from workers.admin.own_process import in_own_process
from workers.admin.responses import Forgotten, Transferred
from workers.admin.takeover import finish_abandoned
from workers.admin.transfer.exporting import export_namespace
from workers.admin.transfer.importing import import_namespace
from workers.beliefs.tables import entries
from workers.claims.tables import claims
from workers.delivery.backend import Backend
from workers.delivery.tables import messages
from workers.lessons.files.importing import import_files
from workers.lessons.files.requests import ImportReport, ImportRequest
from workers.lessons.tables import briefings

T = TypeVar("T")
# Below these, the work is over in about the time that a process takes to start.
MANY_ROWS, MANY_BYTES = 2000, 4_000_000
_MANY_CHARACTERS_OF_RULES = 100_000
_SOURCES = (messages, briefings, entries, claims)
"""The rest of a namespace grows with these."""


def run_export(backend: Backend, namespace: str, file: IO[bytes]) -> Transferred:
    """Write a namespace to an empty file on disk."""
    work = partial(_export, namespace=namespace, descriptor=file.fileno())
    return _run(backend, work, file, is_long=_is_large(backend, namespace))


def run_import(backend: Backend, namespace: str | None, file: IO[bytes]) -> Transferred:
    """Read an export from a file on disk."""
    file.flush()
    work = partial(_import, namespace=namespace, descriptor=file.fileno())
    return _run(backend, work, file, is_long=os.fstat(file.fileno()).st_size > MANY_BYTES)


def run_forget(backend: Backend, scope: Scope) -> Forgotten:
    """Forget what is in scope. Even for one goal, that reads the whole namespace."""
    return _run(backend, partial(forget, scope=scope), is_long=_is_large(backend, scope.namespace))


def run_lessons_import(backend: Backend, namespace: str, request: ImportRequest) -> ImportReport:
    """Import files of lessons."""
    work = partial(_import_lessons, namespace=namespace, request=request)
    return _run(backend, work, is_long=sum(len(it.text) for it in request.files) > _MANY_CHARACTERS_OF_RULES)


def _run(backend: Backend, work: Callable[[Backend], T], *files: IO[bytes], is_long: bool) -> T:
    return in_own_process(backend, work, files=files) if is_long else work(backend)


def _is_large(backend: Backend, namespace: str) -> bool:
    with backend.store.read() as connection:
        rows = (select(it.c.namespace).filter_by(namespace=namespace) for it in _SOURCES)
        return any(connection.scalar(it.offset(MANY_ROWS).limit(1)) for it in rows)


def _export(backend: Backend, *, namespace: str, descriptor: int) -> Transferred:
    with open(descriptor, "wb", closefd=False) as file:
        return export_namespace(backend.store, namespace, file)


def _import(backend: Backend, *, namespace: str | None, descriptor: int) -> Transferred:
    with open(descriptor, "rb", closefd=False) as file:
        return import_namespace(backend.store, file, namespace=namespace)


def _import_lessons(backend: Backend, *, namespace: str, request: ImportRequest) -> ImportReport:
    if not request.dry_run:
        with Fence(backend.store, namespace) as fence:
            finish_abandoned(fence)
    return import_files(backend, namespace, request, follow_in_steps)
