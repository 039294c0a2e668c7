"""The tools over standard input and output with no MCP SDK, whose dependencies would double the light client's size.

It speaks the protocol's handshake revisions. A client of a later one falls back on those.
"""

import asyncio
import json
import logging
import sys

from mcp_types import INTERNAL_ERROR, INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND, PARSE_ERROR
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, LATEST_HANDSHAKE_VERSION
from pydantic import BaseModel

from hotwash import __version__
from hotwash.mcp.calls import Json
from hotwash.mcp.stdio import act_as
from hotwash.mcp.tools import INSTRUCTIONS, OFFERED, call_tool

_log = logging.getLogger("hotwash")


def _as_json(model: BaseModel) -> Json:
    return model.model_dump(mode="json", by_alias=True, exclude_unset=True)


def _error(code: int, message: str) -> Json:
    return {"error": {"code": code, "message": message}}


async def _outcome(method: object, params: Json) -> Json:
    """Return the `result` or the `error` of one request."""
    match method:
        case "initialize":
            asked = params.get("protocolVersion")
            version = asked if asked in HANDSHAKE_PROTOCOL_VERSIONS else LATEST_HANDSHAKE_VERSION
            about = {"serverInfo": {"name": "hotwash", "version": __version__}, "instructions": INSTRUCTIONS}
            return {"result": {"protocolVersion": version, "capabilities": {"tools": {}}, **about}}
        case "ping":
            return {"result": {}}
        case "tools/list":
            return {"result": {"tools": [_as_json(it.listing) for it in OFFERED.values()]}}
        case "tools/call":
            if not isinstance(arguments := params.get("arguments") or {}, dict):
                return _error(INVALID_PARAMS, "The arguments must be an object.")
            return {"result": _as_json(await call_tool(str(params.get("name")), arguments))}
    return _error(METHOD_NOT_FOUND, "Method not found")


async def answer(line: bytes) -> Json | None:
    """Return the response to one line of JSON-RPC, or None where it is no request."""
    try:
        request = json.loads(line)
    except (ValueError, RecursionError):
        return {"jsonrpc": "2.0", "id": None, **_error(PARSE_ERROR, "The line is not JSON.")}
    if not isinstance(request, dict) or not isinstance(params := request.get("params") or {}, dict):
        return {"jsonrpc": "2.0", "id": None, **_error(INVALID_REQUEST, "A request and its params must be objects.")}
    if "id" not in request or "method" not in request:
        return None
    try:
        outcome = await _outcome(request["method"], params)
    except Exception as error:  # One call's fault must not end the session.
        _log.exception("%s failed.", request["method"])
        outcome = _error(INTERNAL_ERROR, type(error).__name__)
    return {"jsonrpc": "2.0", "id": request["id"], **outcome}


async def _respond(line: bytes) -> None:
    if response := await answer(line):
        print(json.dumps(response), flush=True)


async def _serve() -> None:
    async with asyncio.TaskGroup() as calls:
        while line := await asyncio.to_thread(sys.stdin.buffer.readline):
            if line.strip():
                calls.create_task(_respond(line))


def serve(who: dict[str, str], project: str | None) -> None:
    """Serve the tools until the input ends, and every call has been answered."""
    act_as(who, project)
    asyncio.run(_serve())
