"""Call an MCP tool on a bench, with no socket."""

from hotwash import HotwashError


def call_tool(bench, name, /, *, as_agent="default", **arguments):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
    headers = {"Accept": "application/json, text/event-stream"}
    result = bench.http.post("/mcp", params={"agent": as_agent}, json=request, headers=headers).json()["result"]
    if result.get("isError"):
        raise HotwashError(result["content"][0]["text"])
    return result["structuredContent"]
