"""The tool for aspirations."""

import uuid
from typing import Annotated, Literal

from hotwash.errors import InvalidMessage, Refused
from hotwash.fields import LongText
from hotwash.goal_input import read_goals
from hotwash.mcp.arguments import about
from hotwash.mcp.calls import Json, call, project_or_default, publish
from hotwash.mcp.offering import tool
from hotwash.mcp.tools.common import MAX_LISTED, Category, GivenFindings, GivenGoal, Project, first_page, in_brief
from hotwash.redaction import redact_json

Action = Literal["list", "show", "add", "drop", "review"]
_TAKES: dict[Action, tuple[str, ...]] = {
    "list": ("closed", "offset", "project"),
    "show": ("aspiration_id",),
    "add": ("title", "motivation", "goals", "category", "project"),
    "drop": ("aspiration_id",),
    "review": ("aspiration_id", "summary", "findings"),
}
_NEEDED = ("aspiration_id", "title")


@tool(destructive=True)
async def aspirations(
    action: Annotated[
        Action, about("`drop` gives one up with its open goals. `review` says what a completed one taught you.")
    ] = "list",
    aspiration_id: Annotated[str | None, about("For show, drop and review.")] = None,
    closed: Annotated[bool, about("For list: also the completed and dropped ones.")] = False,
    offset: Annotated[int, about("For list: how many to skip, when an answer says there are more.")] = 0,
    title: Annotated[str | None, about("For add: what is to be achieved.")] = None,
    motivation: Annotated[str | None, about("For add: why it matters.")] = None,
    goals: Annotated[
        list[GivenGoal] | None, about("For add: its steps, as in `add_goals`. With none, it gets a goal to plan it.")
    ] = None,
    summary: Annotated[LongText | None, about("For review: how it went.")] = None,
    findings: Annotated[
        GivenFindings,
        about(
            "For review, lists of texts: aspirations (the new direction that it opens), competence (what it shows of "
            "your abilities), improvements (what it teaches about choosing initiatives) and lessons."
        ),
    ] = None,
    category: Category = None,
    project: Project = None,
) -> Json:
    """List, show, add, drop or review aspirations: initiatives of several goals. One completes by itself when its
    last goal is done."""
    given: Json = {"aspiration_id": aspiration_id, "closed": closed, "title": title, "motivation": motivation}
    given |= {"summary": summary, "category": category, "project": project, "offset": offset}
    warnings = _check(action, {**given, "goals": goals, "findings": findings})
    if action == "list":
        page = {"offset": offset, "limit": MAX_LISTED + 1}
        listed = await call("GET", "aspirations", closed=closed, **page, project=project_or_default(project))
        return {**first_page("aspirations", listed), "warnings": warnings}
    if action == "add":
        read = read_goals(goals or ())
        texts = redact_json({"title": title, "motivation": motivation, "category": category})
        shown = await call("POST", "aspirations", **texts, goals=read.goals, project=project_or_default(project))
        warnings += read.warnings
    elif action == "drop":
        shown = await call("POST", "aspirations/drop", id=aspiration_id)
    else:
        shown = await call("GET", "aspiration", id=aspiration_id)
    if action == "review":
        return {"aspiration_id": shown["id"], "warnings": warnings + await _review(shown, summary, findings)}
    return {**shown, **in_brief(shown["goals"]), "warnings": warnings}


def _check(action: Action, given: Json) -> list[str]:
    """Refuse an action that lacks an argument, and return a warning for each that it has no use for."""
    for name in _NEEDED:
        if name in _TAKES[action] and not given[name]:
            raise InvalidMessage(f"{name} is required for the action '{action}'")
    unused = (name for name, value in given.items() if value and name not in _TAKES[action])
    return [f"'{name}' was left out, as the action '{action}' does not take it" for name in unused]


async def _review(aspiration: Json, summary: str | None, findings: object) -> list[str]:
    # The message would complete an active one, with its work undone.
    if aspiration["status"] != "completed":
        raise Refused(
            f"{aspiration['id']} is {aspiration['status']}, with {aspiration['goals_open']} goals open. Review it once "
            "it is completed, which follows a moment after the report on its last goal."
        )
    its = {name: aspiration[name] for name in ("title", "category", "project")}
    said = {"summary": summary, "findings": findings}
    return await publish("aspiration.completed", aspiration_id=aspiration["id"], id=uuid.uuid4().hex, **its, **said)
