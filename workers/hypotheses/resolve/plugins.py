"""Ask the plug-in that is registered for a hypothesis's category."""

from datetime import datetime
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from pydantic import ValidationError

from hotwash.envelope import describe_errors
from hotwash.messages import EvidenceObserved
from workers.errors import describe_error
from workers.fetching import within_time
from workers.hypotheses.queries import as_hypothesis
from workers.hypotheses.resolve.checks import OTHER, SESSION_EMPTY, Gap, Reading, clean
from workers.hypotheses.rows import HypothesisRow
from workers.hypotheses.rules.tally import Observation, find_pointer

GROUP = "hotwash.resolvers"
TIMEOUT_SECONDS = 30.0


@cache
def installed() -> dict[str, EntryPoint]:
    """Return the resolver plug-ins, by their category."""
    return {entry.name.lower(): entry for entry in entry_points(group=GROUP)}


def resolver_for(category: str) -> EntryPoint | None:
    """Return the plug-in for a category: its own, else its nearest parent's."""
    while category and category not in installed():
        category = category.rpartition("/")[0]
    return installed().get(category)


def ask_resolver(resolver: EntryPoint, row: HypothesisRow, *, now: datetime) -> Reading:
    """Ask a plug-in for its verdict. One that fails, hangs or has no usable answer gives a gap."""
    name = f"the resolver for '{resolver.name}'"
    try:
        answer = within_time(lambda: resolver.load()(as_hypothesis(row)), seconds=TIMEOUT_SECONDS)
    except Exception as error:
        return Gap(OTHER, f"an answer from {name}, which failed ({describe_error(error)})", is_outage=True)
    if answer is None:
        return Gap(SESSION_EMPTY, f"an answer from {name}, which has none yet")
    try:
        given = EvidenceObserved.model_validate({"source": resolver.name, **dict(answer), "hypothesis_id": row.name})
    except (ValueError, TypeError) as error:
        problem = describe_errors(error.errors()) if isinstance(error, ValidationError) else "it is not a mapping"
        return Gap(OTHER, f"an answer from {name} that can be used: {problem}")
    source, detail = clean(given.source), clean(given.detail or "")
    override = given.evidence_override and clean(given.evidence_override)
    return [Observation(source, "resolver", given.verdict, detail, now, find_pointer(detail, source), override)]
