"""What routes share: the process's connections, and common parameters."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, Query, Request
from sqlalchemy import Connection

from hotwash.fields import Name
from workers.delivery.backend import Backend
from workers.delivery.wake import wake_dispatch
from workers.lessons.recall import Recaller
from workers.store.transactions import Change

PAGE_SIZE = 1000


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


async def _recaller(request: Request) -> Recaller:
    recaller: Recaller = request.app.state.recaller
    return recaller


TheBackend = Annotated[Backend, Depends(_backend)]
TheRecaller = Annotated[Recaller, Depends(_recaller)]


def _reader(backend: TheBackend) -> Iterator[Connection]:
    with backend.store.read() as connection:
        yield connection


@contextmanager
def changing(backend: Backend, namespace: str) -> Iterator[Change]:
    """A change may queue jobs, so dispatch is woken after it."""
    with backend.store.change(namespace) as change:
        yield change
    wake_dispatch(backend.redis)


After = Annotated[int, Query(ge=0, lt=2**53)]
Reader = Annotated[Connection, Depends(_reader, scope="function")]
Namespace = Annotated[Name, Query()]
Agent = Annotated[Name, Query()]
Filter = Annotated[Name | None, Query()]
Limit = Annotated[int, Query(ge=1, le=PAGE_SIZE)]
