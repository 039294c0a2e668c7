"""A tool's request, as the HTTP API takes it."""

import json
from typing import Any

_NAMED_IN_THE_BODY = ("/v1/events", "/v1/recall", "/v1/check", "/v1/remember")


def as_http(method: str, path: str, fields: dict[str, Any], who: dict[str, str]) -> dict[str, Any]:
    """Return the arguments for an HTTP client's `request`."""
    if method == "GET":
        return {"params": fields | who}
    return {"params": who, "content": json.dumps(fields | who if path in _NAMED_IN_THE_BODY else fields)}
