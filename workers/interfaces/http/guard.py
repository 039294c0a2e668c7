"""Check the token, the namespace and the size of a request before any of its body is parsed."""

import json
from collections.abc import Sequence
from urllib.parse import parse_qsl, urlencode

from sqlalchemy.exc import SQLAlchemyError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hotwash.discovery import TOKEN_PREFIX
from hotwash.errors import HotwashError, NotSignedIn
from hotwash.json_input import MAX_MESSAGE_BYTES, MAX_VALUES, has_too_many_values
from workers.admin.tokens import digest_of
from workers.delivery.backend import Backend
from workers.interfaces.http.at_once import at_once
from workers.interfaces.http.callers import THE_SERVICE, Access, Caller, identify, is_the_services_token
from workers.interfaces.http.errors import refusal_for
from workers.interfaces.http.route_table import read_rules, token_needed

_IMPORT = "/v1/import"
_MIB_ALLOWED = {"/v1/events": 32, "/v1/beliefs/run": 32, "/v1/lesson-files": 64, _IMPORT: 64 * 1024, "/mcp": 2}


class Guard:
    """Middleware that holds each request to what its route declares, before the route reads anything."""

    def __init__(self, app: ASGIApp, routes: Sequence[BaseRoute]) -> None:
        self._app, self._rules = app, read_rules(routes)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        if (access := token_needed(self._rules, scope["method"], scope["path"])) is not Access.ANYONE:
            try:
                await _admit(scope, access)
            except (HotwashError, SQLAlchemyError) as error:
                await refusal_for(error)(scope, receive, send)
                return
        mib = _MIB_ALLOWED.get(scope["path"], 1)
        receive = _within_limit(receive, mib=mib)
        if mib * MAX_MESSAGE_BYTES > MAX_VALUES and scope["path"] != _IMPORT:  # An import is parsed line by line.
            receive = _with_few_enough_values(receive)
        await self._app(scope, receive, send)


async def _admit(scope: Scope, access: Access) -> None:
    caller = await _caller(scope["app"].state.backend, Headers(scope=scope).get("authorization", ""))
    caller.require_access(access)
    if caller.namespace is not None:
        # Done here, so that no route can forget it.
        query = parse_qsl(scope["query_string"].decode("latin-1"), keep_blank_values=True)
        for name, value in query:
            if name == "namespace":
                caller.require_namespace(value.strip())
        scope["query_string"] = urlencode([*query, ("namespace", caller.namespace)]).encode()
    scope["user"] = caller
    # `curl -d` sends another type. Requiring this one guards against CSRF, which the token already does.
    MutableHeaders(scope=scope)["content-type"] = "application/json"


async def _caller(backend: Backend, authorization: str) -> Caller:
    scheme, _, given = authorization.partition(" ")
    if scheme.lower() == "bearer":
        digest = digest_of(given.strip())
        if is_the_services_token(backend, digest):
            return THE_SERVICE
        if given.strip().startswith(TOKEN_PREFIX) and (caller := await at_once(identify, backend, digest)):
            return caller
    raise NotSignedIn(
        "The token is missing, wrong or revoked. Send `Authorization: Bearer TOKEN`, or check HOTWASH_TOKEN."
    )


def _within_limit(receive: Receive, *, mib: int) -> Receive:
    received = 0

    async def receive_within_limit() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > mib * MAX_MESSAGE_BYTES:
            raise HTTPException(413, f"The request is too large: the size limit is {mib} MiB.")
        return message

    return receive_within_limit


def _with_few_enough_values(receive: Receive) -> Receive:
    body = bytearray()

    def is_too_full() -> bool:
        return has_too_many_values(body.decode(json.detect_encoding(bytes(body[:4])), errors="replace"))

    async def receive_and_count() -> Message:
        message = await receive()
        body.extend(message.get("body", b""))
        if not message.get("more_body"):
            if len(body) > MAX_VALUES and await run_in_threadpool(is_too_full):
                raise HTTPException(
                    413, f"The request has over {MAX_VALUES:,} JSON values, which is the limit. Split it."
                )
            body.clear()
        return message

    return receive_and_count
