"""Tools for research claims about a company."""

from typing import Annotated

from hotwash.mcp.arguments import about
from hotwash.mcp.calls import Json, call
from hotwash.mcp.offering import tool
from hotwash.redaction import redact_json

Company = Annotated[str, about("The company, or other subject, that the research is about.")]
Level = Annotated[str | None, about("untested, validated, confirmed or invalidated.")]


@tool(read_only=True)
async def get_hypotheses(
    company: Company,
    confidence: Level = None,
    topic: Annotated[str | None, about("Any part of a topic, such as pricing.")] = None,
    include_expired: Annotated[bool, about("Also those that are too old to rely on.")] = False,
) -> Json:
    """Get the research claims that are known about a company, with their evidence. Call it before you research one."""
    query = {"confidence": confidence, "topic": topic, "include_expired": include_expired}
    return dict(await call("GET", "claims", company=company, **query))


@tool()
async def save_hypothesis(
    company: Company,
    hypothesis_id: Annotated[str, about("A short id, such as h_001. An id that exists updates that claim.")],
    claim: Annotated[str | None, about("A statement that can be tested. A new id needs it.")] = None,
    confidence: Level = None,
    evidence: Annotated[str | None, about("What you found, and where. A change of confidence needs it.")] = None,
    topic: Annotated[str | None, about("Such as technology or financials. It sets when the claim expires.")] = None,
) -> Json:
    """Save a research claim about a company, or add evidence to one. For a forecast with a probability, use
    `predict`. A refusal has `error`, `error_type` and `message`."""
    texts = redact_json({"claim": claim, "evidence": evidence})
    return dict(
        await call("POST", "claims", company=company, id=hypothesis_id, confidence=confidence, topic=topic, **texts)
    )
