"""Routes that export, import and forget."""

import os
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import IO, Self

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, model_validator
from starlette.concurrency import run_in_threadpool

from hotwash.fields import Name
from hotwash.messages import DEFAULT_NAME
from workers.admin.forget.scope import Scope
from workers.admin.long_work import run_export, run_forget, run_import
from workers.admin.responses import Forgotten, Transferred
from workers.delivery.wake import wake_dispatch
from workers.interfaces.http.access import OPERATOR, SERVICE, allow
from workers.interfaces.http.context import Filter, Namespace, TheBackend, TheRecaller

router = APIRouter(tags=["data"])

_JSON_LINES = "application/x-ndjson"
_FILE = {"schema": {"type": "string", "format": "binary"}}
_CHUNK_BYTES = 1 << 16
_WAIT_FOR_RECEIPTS_SECONDS = 1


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
def export(backend: TheBackend, recaller: TheRecaller, namespace: Namespace = DEFAULT_NAME) -> StreamingResponse:
    """Export all that the namespace holds, as of one moment."""
    file = TemporaryFile()  # noqa: SIM115  A slow reader must not hold a transaction open.
    recaller.receipts.flush(seconds=_WAIT_FOR_RECEIPTS_SECONDS)
    run_export(backend, namespace, file)
    size = file.seek(0, os.SEEK_END)
    return StreamingResponse(_chunks(file), media_type=_JSON_LINES, headers={"Content-Length": str(size)})


@router.post(
    "/import",
    dependencies=[allow(SERVICE)],
    openapi_extra={"requestBody": {"required": True, "content": {"application/octet-stream": _FILE}}},
)
async def import_(request: Request, backend: TheBackend, namespace: Filter = None) -> Transferred:
    """Import an export into a namespace that holds nothing yet; by default, the one that was exported."""
    with TemporaryFile() as file:
        async for chunk in request.stream():
            await run_in_threadpool(file.write, chunk)  # A busy disk must not hold up the event loop.
        imported = await run_in_threadpool(run_import, backend, namespace, file)
    await run_in_threadpool(wake_dispatch, backend.redis)
    return imported


@router.post("/forget", dependencies=[allow(OPERATOR)])
def forget_some(
    what: WhatToForget, backend: TheBackend, recaller: TheRecaller, namespace: Namespace = DEFAULT_NAME
) -> Forgotten:
    """Remove a goal, an agent or a namespace, with all that rests only on it. It cannot be undone."""
    recaller.receipts.flush(seconds=_WAIT_FOR_RECEIPTS_SECONDS)  # One that comes later loses its query.
    return run_forget(backend, Scope(namespace, what.goal_id, what.agent))
