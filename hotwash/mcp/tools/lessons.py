"""Tools that tell lessons, and that state or doubt one."""

import re
from typing import Annotated, Any

from pydantic import Field

from hotwash.briefing import DEFAULT_LIMIT, MAX_LIMIT
from hotwash.errors import InvalidMessage
from hotwash.experience import failed_call
from hotwash.mcp.arguments import MAY_BE_JSON_TEXT, about
from hotwash.mcp.calls import Json, call, project_or_default
from hotwash.mcp.offering import tool
from hotwash.mcp.tools.common import Category, FromOutside, Project, SessionId, origin_of
from hotwash.redaction import redact, redact_json


@tool(read_only=True)
async def recall(
    query: Annotated[str, about("The task that you are about to start, in a sentence or two.")],
    limit: Annotated[int, Field(ge=1, le=MAX_LIMIT, description="The most lessons to give.")] = DEFAULT_LIMIT,
    category: Category = None,
    project: Project = None,
    session_id: SessionId = None,
) -> Json:
    """Get the few lessons from earlier work that apply to a task. Call it before you start. The list is empty when
    none applies. Pass the briefing_id to `report_goal` afterwards."""
    asker = {"project": project_or_default(project), "session_id": session_id}
    briefing: Json = await call("POST", "recall", query=redact(query), limit=limit, category=category, **asker)
    del briefing["markdown"]  # It would say everything twice.
    briefing.pop("debrief", None)  # Only the hook asks for that.
    return briefing


@tool(read_only=True)
async def check(
    action: Annotated[str, about("The command or step that you are about to take.")],
    tool: Annotated[str | None, about("The tool whose input the action is, if any. A shell is bash.")] = None,
    project: Project = None,
    session_id: SessionId = None,
) -> Json:
    """Check an action against the guardrails before you take it. The verdict is allow, warn (read the guardrails
    first) or block (an operator forbids it)."""
    asker = {"project": project_or_default(project), "session_id": session_id}
    return dict(await call("POST", "check", action=redact(action), tool=tool, **asker))


@tool(read_only=True)
async def remedy(
    input: Annotated[Any, MAY_BE_JSON_TEXT, about("The command that failed, or the tool's arguments.")],
    output: Annotated[Any, about("What it printed, or its error.")],
    tool: Annotated[str, about("The tool that was called. A shell is bash.")] = "bash",
    project: Project = None,
    session_id: SessionId = None,
) -> Json:
    """After a call fails, get what fixed the same error in earlier work. The list is empty when nothing is known."""
    asker = {"project": project_or_default(project), "session_id": session_id}
    return dict(await call("POST", "remedy", **failed_call(tool, input, output), **asker))


@tool()
async def remember(
    text: Annotated[str, about("The lesson, with its exact values and its reason. It must make sense alone.")],
    when: Annotated[str | None, about("The kind of task that it applies to.")] = None,
    project: Project = None,
    everywhere: Annotated[bool, about("True if it holds in every project.")] = False,
    pin: Annotated[bool, about("True only if the user wants it told as every session starts.")] = False,
    from_outside: FromOutside = False,
) -> Json:
    """Keep one lesson for later sessions, such as a correction, a convention or a decision of the user's. It can be
    recalled at once, unless the answer's status is quarantined or retired."""
    if project and everywhere:
        raise InvalidMessage("Give a project or everywhere, not both.")
    texts = redact_json({"text": text, "when_to_use": when})
    fields = {
        "project": None if everywhere else project_or_default(project),
        "pin": pin,
        "origin": origin_of(from_outside),
    }
    lesson = await call("POST", "remember", **texts, **fields)
    return {name: lesson[name] for name in ("id", "status", "status_reason", "project", "pinned")}


@tool()
async def wrong(
    lesson_id: Annotated[str, about("The lesson's id, such as guard-3.")],
    reason: Annotated[str | None, about("What is wrong with it.")] = None,
    by_user: Annotated[bool, about("True only if the user said that this very lesson is wrong.")] = False,
) -> Json:
    """Report a lesson that is wrong or misled you. If the user said so, it is retired. Otherwise it is told with a
    warning until it has been rechecked."""
    if not re.fullmatch(r"(?i)(?:rb|guard)-\d+", lesson_id := lesson_id.strip()):
        raise InvalidMessage("lesson_id must be an id from `recall`, such as guard-3 or rb-12.")
    said = {"reason": redact(reason) if reason else None, "said_by": "user" if by_user else "agent"}
    lesson = await call("POST", f"lessons/{lesson_id}/wrong", **said)
    return {name: lesson[name] for name in ("id", "status", "status_reason", "flags")}
