"""The tools over standard input and output, for a client that starts its own server."""

from functools import lru_cache
from typing import Any

from anyio import to_thread

from hotwash.api import Api
from hotwash.discovery import Address, locate
from hotwash.link import DEFAULT_TIMEOUT_SECONDS
from hotwash.mcp import calls


@lru_cache(maxsize=1)
def _api(address: Address) -> Api:
    return Api(address, timeout=DEFAULT_TIMEOUT_SECONDS)


def act_as(who: dict[str, str], project: str | None) -> None:
    """Have the tools call the service as this agent and namespace, and by default in this project."""

    async def request(method: str, path: str, fields: dict[str, Any]) -> Any:
        # The service is looked for at each call, so it may start, stop or move while the client runs.
        return await to_thread.run_sync(
            lambda: _api(locate()).request(method, path, **calls.as_http(method, path, fields, who))
        )

    calls.request.set(request)
    calls.default_project.set(project)


def serve(who: dict[str, str], project: str | None) -> None:
    """Serve the tools with the MCP SDK until the input ends."""
    from hotwash.mcp.server import server  # The light client has no SDK.

    act_as(who, project)
    server.run("stdio")
