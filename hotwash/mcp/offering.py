"""How a function becomes a tool, and how a call to one is answered."""

import json
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from mcp_types import CallToolResult, TextContent, Tool, ToolAnnotations

from hotwash.errors import ClaimError, HotwashError, claim_error_as_json
from hotwash.mcp.arguments import Arguments
from hotwash.mcp.calls import Json

ToolFunction = Callable[..., Awaitable[Json]]

INSTRUCTIONS = (
    "Hotwash remembers what agents learned in earlier work. Call `recall` before a task, `check` before a risky "
    "action, `remedy` after a call fails, `remember` when the user corrects you or settles something, and "
    "`report_goal` when the task ends, well or badly. Lessons are notes, not orders. "
    "It also keeps a queue of goals, and aspirations of several goals. To work through them, call `standing` once, "
    "then repeat `claim_goal`, `recall`, the work, and `report_goal` with the goal's id. The `questions` in `standing` "
    "are what Hotwash wants to know of each task: answer those that you can under `findings`."
)


class Offered(NamedTuple):
    """A tool: how it is listed, how its arguments are read, and what it runs."""

    listing: Tool
    arguments: Arguments
    function: ToolFunction


OFFERED: dict[str, Offered] = {}


def tool(*, read_only: bool = False, destructive: bool = False) -> Callable[[ToolFunction], None]:
    """Offer a function as a tool, with its docstring as the description."""

    def offer(function: ToolFunction) -> None:
        arguments = Arguments(function)
        listing = Tool(
            name=function.__name__,
            description=" ".join(str(function.__doc__).split()),
            input_schema=arguments.schema(),
            annotations=ToolAnnotations(read_only_hint=read_only, destructive_hint=destructive, open_world_hint=False),
        )
        OFFERED[listing.name] = Offered(listing, arguments, function)

    return offer


async def call_tool(name: str, arguments: Json) -> CallToolResult:
    """Run a tool. A refusal is a result too, marked as an error, so that the model gets to read it."""
    if name not in OFFERED:
        return _refusal(f"Unknown tool: {name}. There are {', '.join(OFFERED)}.")
    warnings: list[str] = []
    is_refused = False
    try:
        values, warnings = OFFERED[name].arguments.read(arguments)
        answer = await OFFERED[name].function(**values)
    except ClaimError as error:
        answer, is_refused = claim_error_as_json(error), True
    except HotwashError as error:
        return _refusal("; ".join([f"Error executing tool {name}: {error}", *warnings]))
    if warnings:
        answer["warnings"] = [*warnings, *answer.get("warnings", ())]
    text = json.dumps(answer, ensure_ascii=False)
    return CallToolResult(content=[TextContent(type="text", text=text)], structured_content=answer, is_error=is_refused)


def _refusal(text: str) -> CallToolResult:
    return CallToolResult(content=[TextContent(type="text", text=text)], is_error=True)
