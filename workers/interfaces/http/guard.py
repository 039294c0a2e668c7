"""Check the token and the size of a request before any of its body is parsed."""

import hmac

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hotwash.json_input import MAX_MESSAGE_BYTES

OPEN_PATHS = frozenset({"/", "/healthz", "/readyz", "/docs", "/openapi.json"})
MAX_EVENTS_BYTES = 32 * MAX_MESSAGE_BYTES


class Guard:
    """Every path is closed unless it is listed as open."""

    def __init__(self, app: ASGIApp, *, token: str) -> None:
        self._app = app
        self._token = token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in OPEN_PATHS:
            await self._app(scope, receive, send)
            return
        scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode(), self._token):
            detail = "The token is missing or wrong. Send `Authorization: Bearer TOKEN`, or check HOTWASH_TOKEN."
            await JSONResponse({"detail": detail}, 401, headers={"WWW-Authenticate": "Bearer"})(scope, receive, send)
            return
        # `curl -d` sends another type. Requiring this one guards against CSRF, which the token already does.
        MutableHeaders(scope=scope)["content-type"] = "application/json"
        limit = MAX_EVENTS_BYTES if scope["path"] in ("/v1/events", "/v1/beliefs/run") else MAX_MESSAGE_BYTES
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(
                    413, f"The request is too large: the size limit is {limit // MAX_MESSAGE_BYTES} MiB."
                )
            return message

        await self._app(scope, receive_within_limit, send)
