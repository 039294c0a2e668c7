"""Tools that record a prediction and its outcome."""

import uuid
from typing import Annotated

from hotwash.errors import NotFound
from hotwash.fields import Chance
from hotwash.findings import Horizon
from hotwash.mcp.arguments import about
from hotwash.mcp.calls import Json, call, publish
from hotwash.mcp.offering import tool
from hotwash.mcp.tools.common import BriefingId, Category
from hotwash.messages import Verdict


@tool()
async def predict(
    claim: Annotated[str, about("What you expect to happen. It must be able to turn out false.")],
    confidence: Annotated[Chance, about("The chance that it comes true, from 0 to 1.")],
    resolution_criteria: Annotated[str | None, about("How to tell whether it came true.")] = None,
    resolves_by: Annotated[str | None, about("When it will be known, such as 2027-01-31.")] = None,
    horizon: Annotated[
        Horizon, about("When it will be known: in this session, in days (short), or in weeks or more (long).")
    ] = "short",
    category: Category = None,
    briefing_id: BriefingId = None,
    hypothesis_id: Annotated[str | None, about("An id of your own. By default, a new one.")] = None,
) -> Json:
    """Record a prediction, to be scored once its outcome is known. The answer gives its id for `add_evidence`, and
    how often you have been right at this confidence."""
    hypothesis_id = hypothesis_id or f"hyp-{uuid.uuid4().hex[:12]}"
    texts = {"claim": claim, "resolution_criteria": resolution_criteria}
    fields = {"resolves_by": resolves_by, "horizon": horizon, "category": category, "briefing_id": briefing_id}
    calibration = await call("GET", "calibration", confidence=confidence)
    warnings = await publish("hypothesis.formed", hypothesis_id=hypothesis_id, confidence=confidence, **texts, **fields)
    return {"hypothesis_id": hypothesis_id, "calibration": calibration, "warnings": warnings}


@tool()
async def add_evidence(
    hypothesis_id: Annotated[str, about("The prediction's id, from `predict`.")],
    verdict: Annotated[Verdict, about("Did the claim come true?")],
    source: Annotated[str, about("Who or what says so, such as ci or grafana. Each source's latest verdict counts.")],
    detail: Annotated[str, about("What you saw, with a pointer: a URL, a commit, file:line or a measurement.")],
) -> Json:
    """Say whether a prediction came true. For research claims about a company, use `save_hypothesis`."""
    fields = {"hypothesis_id": hypothesis_id, "verdict": verdict, "source": source, "detail": detail}
    # With an id, a source can go back to a verdict that it gave before.
    warnings = await publish("evidence.observed", id=uuid.uuid4().hex, **fields)
    try:
        await call("GET", "hypothesis", id=hypothesis_id)
    except NotFound:
        warnings.append(
            "No prediction has this id yet. Check the id. The evidence is kept in case the prediction arrives later."
        )
    return {"hypothesis_id": hypothesis_id, "warnings": warnings}
