"""The route to the MCP server."""

from importlib import import_module

from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from workers.interfaces.http.access import AGENT, declare
from workers.interfaces.http.at_once import at_once


class _Endpoint:
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The SDK takes over a second to import, so it is loaded on first use, and off the event loop.
        server = await at_once(import_module, "workers.interfaces.http.mcp_transport")
        await server.answer(scope, receive, send)


# Each tool calls the API with the same token, so that route's own declaration holds too.
route = declare(Route("/mcp", _Endpoint(), methods=["POST"]), AGENT)
