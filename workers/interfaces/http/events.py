"""Publish messages, and follow what becomes of them."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field, StringConstraints
from starlette.concurrency import run_in_threadpool

from hotwash.fields import Name
from hotwash.json_input import MAX_MESSAGES_IN_A_REQUEST
from hotwash.messages import DEFAULT_NAME
from workers.admin.explain import explain
from workers.admin.responses import Explanation, Fate, Status
from workers.admin.status import fates, status
from workers.delivery.direct import accept
from workers.delivery.responses import Accepted
from workers.interfaces.http.access import AGENT, allow
from workers.interfaces.http.context import Filter, Namespace, Reader, TheBackend, TheCaller, TheRecaller

router = APIRouter(tags=["messages"])

Key = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
_MESSAGE = {"$ref": "#/components/schemas/Message"}
_EVENTS_BODY = {
    "required": True,
    "content": {
        "application/json": {
            "schema": {
                "oneOf": [_MESSAGE, {"type": "array", "items": _MESSAGE, "maxItems": MAX_MESSAGES_IN_A_REQUEST}]
            },
            "example": {"goal_id": "g-1", "title": "Deploy the billing API", "summary": "Never deploy on a red build."},
        }
    },
}


@router.post("/events", dependencies=[allow(AGENT)], status_code=202, openapi_extra={"requestBody": _EVENTS_BODY})
async def publish(
    request: Request, backend: TheBackend, caller: TheCaller, namespace: Namespace = DEFAULT_NAME
) -> Accepted:
    """Store one message or an array, and answer after the commit. If one is invalid, none is stored."""
    body = await request.body()
    return await run_in_threadpool(accept, backend, body, namespace=namespace, admit=caller.require_namespace)


class FatesRequest(BaseModel):
    keys: Annotated[list[Key], Field(max_length=MAX_MESSAGES_IN_A_REQUEST)]
    content_hashes: dict[Key, Key] = {}


@router.post("/events/fates", dependencies=[allow(AGENT)])
def message_fates(request: FatesRequest, connection: Reader, caller: TheCaller) -> dict[str, Fate]:
    """Say, for each key that publishing returned, whether its lessons can be recalled yet.

    It is a `conflict` where a content hash is given, and the message that was applied has another.
    """
    return fates(connection, request.keys, request.content_hashes, namespace=caller.namespace)


@router.get("/status", dependencies=[allow(AGENT)])
def namespace_status(backend: TheBackend, recaller: TheRecaller, namespace: Namespace = DEFAULT_NAME) -> Status:
    """Count a namespace's messages, jobs and lessons, and say whether the models are ready."""
    found = status(backend, namespace)
    if found.embeddings.ready and (problem := recaller.model.problem):  # Only the process that recalls can know.
        found.embeddings.ready = False
        found.embeddings.detail = f"the last recall went by words alone, as {problem}. If that lasts, restart Hotwash"
    return found


@router.get("/explain", dependencies=[allow(AGENT)])
def explain_goal(
    goal_id: Annotated[Name, Query()], connection: Reader, namespace: Namespace = DEFAULT_NAME, agent: Filter = None
) -> Explanation:
    """Return each completion of a goal, and what came of it."""
    return explain(connection, namespace, goal_id, agent=agent)
