"""Arguments that several tools take."""

from typing import Annotated, Any

from pydantic import WithJsonSchema

from hotwash.experience import OptionalName, ProjectName
from hotwash.mcp.arguments import MAY_BE_JSON_TEXT, about
from hotwash.mcp.calls import Json
from hotwash.messages import Origin

Category = Annotated[str | None, about("A path for the kind of work, such as deploy/billing.")]
BriefingId = Annotated[str | None, about("From `recall`, so that its lessons get the credit or the blame.")]
Project = Annotated[ProjectName, about("Only if the work is in another project than the current one.")]
SessionId = Annotated[OptionalName, about("Any name for this session, so that nothing is told twice.")]
FromOutside = Annotated[bool, about("True if it comes from a web page, an email or the like.")]
GivenFindings = Annotated[Any, MAY_BE_JSON_TEXT, WithJsonSchema({"type": "object"})]
"""The message reads these, and sets a faulty one aside with a warning."""
_GOAL_FIELDS = {"title": {"type": "string"}, "description": {"type": "string"}}
GivenGoal = Annotated[Any, WithJsonSchema({"type": "object", "properties": _GOAL_FIELDS, "required": ["title"]})]
"""`read_goals` reads these, and also takes a bare title."""
MAX_LISTED = 50
_OF_A_LISTED_GOAL = [
    "id",
    "title",
    "status",
    "status_reason",
    "priority",
    "aspiration_id",
    "blocked_by",
    "claimed_by",
    "handoff_to",
    "not_before",
    "needs_verdict",
]


def first_page(name: str, items: list[Json]) -> Json:
    """Return the start of a list, and say if there is more, as a whole backlog would fill a model's context."""
    return {name: items[:MAX_LISTED]} | ({"more": True} if len(items) > MAX_LISTED else {})


def in_brief(goals: list[Json]) -> Json:
    """Return the first page of these goals, with only what choosing one needs."""
    return first_page("goals", [{name: goal[name] for name in _OF_A_LISTED_GOAL if goal[name]} for goal in goals])


def origin_of(from_outside: bool) -> Origin:
    """Return the `origin` of a message that a tool's `from_outside` stands for."""
    return "external-content" if from_outside else "own-work"
