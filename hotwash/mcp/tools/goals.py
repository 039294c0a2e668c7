"""Tools for the queue of goals."""

from typing import Annotated

from hotwash.mcp.arguments import about
from hotwash.mcp.calls import Json, call, project_or_default
from hotwash.mcp.server import tool


@tool()
async def claim_goal(goal_id: Annotated[str | None, about("By default, the most pressing one.")] = None) -> Json:
    """Take a follow-up goal that Hotwash has filed; `goal` is null when there is none. It is yours for an hour. Close
    it with `report_goal` and its id."""
    claimed = await call("POST", "goals/claim", id=goal_id, project=project_or_default())
    return {"goal": claimed[0] if claimed else None}
