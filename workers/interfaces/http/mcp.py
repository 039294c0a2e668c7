"""The route to the MCP server."""

from importlib import import_module
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from hotwash.errors import Forbidden
from workers.fetching import DEFAULT_PORTS
from workers.interfaces.http.access import AGENT, declare
from workers.interfaces.http.at_once import at_once
from workers.interfaces.http.errors import refusal_for

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


def _is_foreign(origin: str, own_url: str | None) -> bool:
    """Whether a browser's page is from neither this machine nor the service's public address.

    The request's `Host` proves nothing, as a page whose name was pointed at this machine sends that name in both.
    """
    try:
        scheme, host, _ = page = _origin_of(origin)
        return scheme not in DEFAULT_PORTS or not (host in _THIS_MACHINE or page == _origin_of(own_url or ""))
    except ValueError:
        return True


def _origin_of(url: str) -> tuple[str, str | None, int | None]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or DEFAULT_PORTS.get(parts.scheme)


class _Endpoint:
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        own_url = scope["app"].state.backend.settings.url
        if any(_is_foreign(origin, own_url) for origin in Headers(scope=scope).getlist("origin")):
            refusal = Forbidden("This Origin may not use MCP. Send none, or that of this machine or of HOTWASH_URL.")
            await refusal_for(refusal)(scope, receive, send)
            return
        # The SDK takes over a second to import, so it is loaded on first use, and off the event loop.
        server = await at_once(import_module, "workers.interfaces.http.mcp_transport")
        await server.answer(scope, receive, send)


# Each tool calls the API with the same token, so that route's own declaration holds too.
route = declare(Route("/mcp", _Endpoint(), methods=["POST"]), AGENT)
