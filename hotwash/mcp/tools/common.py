"""Arguments that several tools take."""

from typing import Annotated, Any

from pydantic import WithJsonSchema

from hotwash.experience import OptionalName, ProjectName
from hotwash.mcp.arguments import MAY_BE_JSON_TEXT, about
from hotwash.messages import Origin

Category = Annotated[str | None, about("A path for the kind of work, such as deploy/billing.")]
BriefingId = Annotated[str | None, about("From `recall`, so that its lessons get the credit or the blame.")]
Project = Annotated[ProjectName, about("Only if the work is in another project than the current one.")]
SessionId = Annotated[OptionalName, about("Any name for this session, so that nothing is told twice.")]
FromOutside = Annotated[bool, about("True if it comes from a web page, an email or the like.")]
GivenFindings = Annotated[Any, MAY_BE_JSON_TEXT, WithJsonSchema({"type": "object"})]
"""The message reads these, and sets a faulty one aside with a warning."""


def origin_of(from_outside: bool) -> Origin:
    """Return the `origin` of a message that a tool's `from_outside` stands for."""
    return "external-content" if from_outside else "own-work"
