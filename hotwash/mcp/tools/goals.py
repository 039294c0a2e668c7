"""Tools for an agent's standing, and for the queue of goals."""

from typing import Annotated, Literal

from pydantic import Field

from hotwash.goal_input import read_goals
from hotwash.goals import MAX_WAIT_SECONDS
from hotwash.mcp.arguments import about
from hotwash.mcp.calls import Json, call, project_or_default
from hotwash.mcp.offering import tool
from hotwash.mcp.tools.common import MAX_LISTED, GivenGoal, Project, in_brief

_DEFAULT_WAIT_SECONDS = 5


@tool(read_only=True)
async def standing(
    notices_after: Annotated[int, Field(ge=0, description="The id of the last notice that you have seen.")] = 0,
    project: Project = None,
) -> Json:
    """Get where you stand: your purpose, stage and calibration, open predictions, ready goals, aspirations, notices,
    and the open questions that `report_goal` can answer under `findings`. Call it before you choose what to do."""
    return dict(await call("GET", "agents/standing", notices_after=notices_after, project=project_or_default(project)))


@tool(read_only=True)
async def list_goals(
    which: Annotated[
        Literal["ready", "queued", "all"],
        about(
            "`ready` is those that you could claim now. `queued` adds the blocked and claimed ones, and `all` adds "
            "the closed ones too."
        ),
    ] = "ready",
    aspiration_id: Annotated[str | None, about("Only this aspiration's goals.")] = None,
    offset: Annotated[int, Field(ge=0, description="How many to skip, when an answer says there are more.")] = 0,
    project: Project = None,
) -> Json:
    """List the goals in the queue, the most pressing first."""
    wanted = {"ready": which == "ready", "closed": which == "all", "aspiration_id": aspiration_id}
    page = {"offset": offset, "limit": MAX_LISTED + 1}
    return in_brief(await call("GET", "goals", **wanted, **page, project=project_or_default(project)))


@tool()
async def add_goals(
    goals: Annotated[
        list[GivenGoal],
        about(
            "Each may also have priority (HIGH, MEDIUM or LOW), blocked_by (the ids or titles of goals to be done "
            "first), outcomes (what will be true once it is done), handoff_to (an agent) and not_before (a time)."
        ),
    ],
    aspiration_id: Annotated[str | None, about("The aspiration that they are steps of.")] = None,
    project: Project = None,
) -> Json:
    """Add goals to the queue, for you or another agent to claim later. One that is there already is not added again."""
    read = read_goals(goals)
    where = {"aspiration_id": aspiration_id, "project": project_or_default(project)}
    return in_brief(await call("POST", "goals", goals=read.goals, **where)) | {"warnings": read.warnings}


@tool()
async def claim_goal(
    goal_id: Annotated[
        str | None, about("By default, the most pressing one. Name a goal that you hold to renew the claim.")
    ] = None,
    wait: Annotated[
        float, Field(ge=0, description="The most seconds to wait for your last report to open a goal.")
    ] = _DEFAULT_WAIT_SECONDS,
    project: Project = None,
) -> Json:
    """Take a goal from the queue; `goal` is null when none is ready. It is yours for an hour. Do what its description
    says, then close it with `report_goal` and its id, or give it up with `release_goal`."""
    claim = {"id": goal_id, "wait": min(wait, MAX_WAIT_SECONDS), "project": project_or_default(project)}
    claimed = await call("POST", "goals/claim", **claim)
    return {"goal": claimed[0] if claimed else None}


@tool()
async def release_goal(
    goal_id: Annotated[str, about("A goal that you have claimed.")],
    handoff_to: Annotated[str | None, about("The agent that should take it.")] = None,
) -> Json:
    """Give a claimed goal back untried, or hand it to another agent. If you tried and failed, use `report_goal`."""
    released = await call("POST", "goals/release", id=goal_id, handoff_to=handoff_to)
    return {"goal": in_brief(released)["goals"][0]}
