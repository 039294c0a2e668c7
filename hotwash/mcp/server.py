"""The tools on the MCP SDK's server, which the full install has."""

from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult, Tool

from hotwash import __version__
from hotwash.mcp.calls import Json
from hotwash.mcp.tools import INSTRUCTIONS, OFFERED, call_tool


class _Server(MCPServer[Any]):
    """Leaves the arguments to our own reader, as the SDK is strict about types and drops unknown ones in silence."""

    async def list_tools(self) -> list[Tool]:
        return [offered.listing for offered in OFFERED.values()]

    async def call_tool(self, name: str, arguments: Json, context: Any = None) -> CallToolResult:
        return await call_tool(name, arguments)


server = _Server("hotwash", version=__version__, log_level=None, subscriptions=False, instructions=INSTRUCTIONS)
