"""Routes that export, import and forget."""

from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import IO, Self

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, model_validator
from starlette.concurrency import run_in_threadpool

from hotwash.fields import Name
from hotwash.messages import DEFAULT_NAME
from workers.admin.forget.forgetting import forget
from workers.admin.forget.scope import Scope
from workers.admin.responses import Forgotten, Transferred
from workers.admin.transfer.exporting import export_namespace
from workers.admin.transfer.importing import import_namespace
from workers.delivery.wake import wake_dispatch
from workers.interfaces.http.access import OPERATOR, SERVICE, allow
from workers.interfaces.http.context import Filter, Namespace, TheBackend

router = APIRouter(tags=["data"])

_JSON_LINES = "application/x-ndjson"
_FILE = {"schema": {"type": "string", "format": "binary"}}
_CHUNK_BYTES = 1 << 16


class WhatToForget(BaseModel, extra="forbid"):
    goal_id: Name | None = None
    agent: Name | None = None
    """The agent to forget. With a goal, only this agent's completions of it are forgotten."""
    everything: bool = False

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if self.everything == bool(self.goal_id or self.agent):
            raise ValueError("needs a 'goal_id' or an 'agent', or else 'everything'")
        return self


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk


@router.get(
    "/export",
    dependencies=[allow(OPERATOR)],
    response_class=StreamingResponse,
    responses={200: {"content": {_JSON_LINES: _FILE}}},
)
def export(backend: TheBackend, namespace: Namespace = DEFAULT_NAME) -> StreamingResponse:
    """Export all that the namespace holds, as of one moment."""
    file = TemporaryFile()  # noqa: SIM115  A slow reader must not hold a transaction open.
    export_namespace(backend.store, namespace, file)
    return StreamingResponse(_chunks(file), media_type=_JSON_LINES, headers={"Content-Length": str(file.tell())})


@router.post(
    "/import",
    dependencies=[allow(SERVICE)],
    openapi_extra={"requestBody": {"required": True, "content": {"application/octet-stream": _FILE}}},
)
async def import_(request: Request, backend: TheBackend, namespace: Filter = None) -> Transferred:
    """Import an export into a namespace that holds nothing yet; by default, the one that was exported."""
    with TemporaryFile() as file:
        async for chunk in request.stream():
            file.write(chunk)
        file.seek(0)
        imported = await run_in_threadpool(import_namespace, backend.store, file, namespace=namespace)
    await run_in_threadpool(wake_dispatch, backend.redis)
    return imported


@router.post("/forget", dependencies=[allow(OPERATOR)])
def forget_some(what: WhatToForget, backend: TheBackend, namespace: Namespace = DEFAULT_NAME) -> Forgotten:
    """Remove a goal, an agent or a namespace, with all that rests only on it. It cannot be undone."""
    return forget(backend, Scope(namespace, what.goal_id, what.agent))
