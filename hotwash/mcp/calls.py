"""How a tool reaches the HTTP API. The transport sets `request` and `default_project` for each caller."""

import json
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

from hotwash.envelope import seal
from hotwash.experience import name_in

Json = dict[str, Any]
Request = Callable[[str, str, Json], Awaitable[Any]]
"""Takes a method, a path and the fields: a GET's query, or a POST's body. It adds the agent and the namespace."""

request: ContextVar[Request] = ContextVar("request")
default_project: ContextVar[str | None] = ContextVar("default_project", default=None)

_NAMED_IN_THE_BODY = ("/v1/events", "/v1/recall", "/v1/check", "/v1/remember")


def as_http(method: str, path: str, fields: Json, who: dict[str, str]) -> Json:
    """Return the arguments for an HTTP client's `request`."""
    if method == "GET":
        return {"params": fields | who}
    return {"params": who, "content": json.dumps(fields | who if path in _NAMED_IN_THE_BODY else fields)}


async def call(method: str, path: str, /, **fields: Any) -> Any:
    """Call a route under `/v1`, without the fields that are None."""
    return await request.get()(method, f"/v1/{path}", {name: it for name, it in fields.items() if it is not None})


async def publish(message_type: str, **fields: Any) -> list[str]:
    """Mask and publish a message, and return the warnings about it."""
    envelope = seal({"type": message_type, **fields})
    accepted = await call("POST", "events", **json.loads(envelope.body))
    repeated = ["It had been sent before, and is not applied again."] if accepted["duplicate"] else []
    return [*envelope.warnings, *repeated]


def project_or_default(given: str | None = None) -> str | None:
    """Return the project that a call names, or else the server's."""
    return given or name_in(default_project.get())
