"""The tools at `/mcp`. No session is kept, so any API process can answer any request."""

from typing import Any

import httpx2
from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from hotwash.api import read_answer
from hotwash.mcp import calls
from hotwash.mcp.server import server

# The SDK's check would refuse every host but loopback. The route checks the token and the Origin.
_ANY_HOST = TransportSecuritySettings(enable_dns_rebinding_protection=False)


async def answer(scope: Scope, receive: Receive, send: Send) -> None:
    """Answer one MCP request, whose tools call the API with the caller's token."""
    asked = Request(scope)
    who = {name: value for name, value in asked.query_params.items() if name in ("namespace", "agent")}
    transport = httpx2.ASGITransport(scope["app"], raise_app_exceptions=False)
    headers = {"Authorization": asked.headers["authorization"]}
    async with httpx2.AsyncClient(
        transport=transport, base_url="http://hotwash", headers=headers, trust_env=False
    ) as api:

        async def request(method: str, path: str, fields: dict[str, Any]) -> Any:
            return read_answer(await api.request(method, path, **calls.as_http(method, path, fields, who)), "The API")

        # A manager for each request: its tasks then see this caller, and end with the request.
        calls.request.set(request)
        calls.default_project.set(asked.query_params.get("project"))
        server.streamable_http_app(json_response=True, stateless_http=True, transport_security=_ANY_HOST)
        manager = server.session_manager
        async with manager.run():
            await manager.handle_request(scope, receive, send)
