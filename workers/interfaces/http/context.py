"""What routes share: the process's connections, and common parameters."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, TypeVar

from fastapi import Depends, Path, Query, Request
from sqlalchemy import Connection

from hotwash.briefing import CheckRequest, RecallRequest, RemedyRequest
from hotwash.experience import ProjectName
from hotwash.fields import Name, Owner
from hotwash.json_input import storable
from hotwash.messages import DEFAULT_NAME, LessonStated
from workers.delivery.backend import Backend
from workers.delivery.wake import wake_dispatch
from workers.interfaces.http.callers import Caller
from workers.lessons.recall.recaller import Recaller
from workers.store.fences import require_shown
from workers.store.paging import Window
from workers.store.transactions import Change

PAGE_SIZE = 1000
R = TypeVar("R", RecallRequest, CheckRequest, RemedyRequest, LessonStated)


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


async def _recaller(request: Request) -> Recaller:
    recaller: Recaller = request.app.state.recaller
    return recaller


async def _caller(request: Request) -> Caller:
    caller: Caller = request.scope["user"]
    return caller


TheCaller = Annotated[Caller, Depends(_caller)]
TheBackend = Annotated[Backend, Depends(_backend)]
TheRecaller = Annotated[Recaller, Depends(_recaller)]


def _reader(request: Request, backend: TheBackend) -> Iterator[Connection]:
    with backend.store.read() as connection:
        if request.method == "GET" and request.url.path.startswith("/v1/"):  # A page finds its namespace by itself.
            require_shown(connection, storable(request.query_params.get("namespace", "")).strip() or DEFAULT_NAME)
        yield connection


@contextmanager
def changing(backend: Backend, namespace: str) -> Iterator[Change]:
    """Open a change to a namespace, and wake dispatch after it, as it may have queued jobs."""
    with backend.store.change(namespace) as change:
        yield change
    wake_dispatch(backend.redis)


_ID_LIMIT = 2**53  # The most that JSON carries exactly.
RecordId = Annotated[int, Path(ge=0, lt=_ID_LIMIT)]
LetterId = Annotated[int, Path(ge=1, lt=_ID_LIMIT)]
After = Annotated[int, Query(ge=0, lt=_ID_LIMIT)]
Reader = Annotated[Connection, Depends(_reader, scope="function")]
Namespace = Annotated[Owner, Query()]
Agent = Annotated[Owner, Query()]
Filter = Annotated[Name | None, Query()]
Project = Annotated[ProjectName, Query()]
Limit = Annotated[int, Query(ge=1, le=PAGE_SIZE)]
Offset = Annotated[int, Query(ge=0, lt=2**31, description="How many items to skip.")]


@dataclass(frozen=True)
class Paging(Window):
    """The `offset` and `limit` of a list whose order is not that of its ids."""

    offset: Offset = 0
    limit: Limit = PAGE_SIZE


Page = Annotated[Paging, Depends()]


def in_namespace(request: R, namespace: str, caller: Caller) -> R:
    """Return the request with a namespace that the caller may reach, or refuse it.

    A body that names no namespace gets the query's, which the guard has checked.
    """
    if "namespace" not in request.model_fields_set:
        return request.model_copy(update={"namespace": namespace})
    caller.require_namespace(request.namespace)
    return request
