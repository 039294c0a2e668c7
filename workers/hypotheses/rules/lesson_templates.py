"""What an outcome teaches, in the record's own facts."""

from hotwash.findings import LessonFinding
from workers.hypotheses.responses import Chain
from workers.hypotheses.rows import ScoredRow
from workers.hypotheses.rules import scoring
from workers.hypotheses.rules.stages import CONFIRMED
from workers.hypotheses.rules.tally import snippet

TAG, TENTATIVE = "prediction", "tentative"


def _sentence(text: str) -> str:
    return f"{snippet(text).rstrip('.')}."


def chain(row: ScoredRow) -> Chain:
    """Tell a prediction in three steps: what it drew on, what it said, and what came of it."""
    known = [*(row.sources or ()), *(row.context or {}).get("consulted", ())]
    reasoning = f" Reasoning: {row.reasoning}" if row.reasoning else ""
    return Chain(
        antecedents=f"It drew on {', '.join(known)}." if known else "It named no source or briefing.",
        behaviour=f'It gave {row.confidence:.0%} to "{row.claim}".{reasoning}',
        consequence=f"{row.outcome}, with surprise {row.surprise}. {row.outcome_detail}",
    )


def lessons_from(row: ScoredRow) -> list[LessonFinding]:
    """Word the lesson of an outcome, if it has one: a guardrail for a miss, or a tentative entry for a lucky hit.

    A firm forecast that held teaches nothing new. Nor does a session prediction, unless it was a high surprise.
    """
    if row.horizon == "session" and row.surprise < scoring.HIGH_SURPRISE:
        return []
    claim, came_true = f'"{snippet(row.claim).rstrip(".")}"', row.outcome == CONFIRMED
    fate, detail = "came true" if came_true else "proved false", _sentence(row.outcome_detail)
    shared = {"when_to_use": row.claim, "poignancy": min(max(row.surprise, 1), 10), "tags": [TAG]}
    shared["cites"] = [row.claim] if came_true else []
    if scoring.is_hit(confidence=row.confidence, outcome=row.outcome):
        if scoring.conviction(row.confidence) >= scoring.FIRM_FROM:
            return []
        story = f"{claim} was given {row.confidence:.0%}, and {fate}. {detail}"
        text = f"{story} That was near a toss-up, so this is tentative."
        return [LessonFinding(text=text, kind="reasoning", **shared | {"tags": [TAG, TENTATIVE]})]
    failed = f" The reasoning that failed: {_sentence(row.reasoning)}" if row.reasoning else ""
    check = f" Check first: {_sentence(row.resolution_criteria)}" if row.resolution_criteria else ""
    verb = "rule out" if came_true else "count on"
    rule = f"Do not {verb} {claim} without checking: at {row.confidence:.0%}, it {fate}. {detail}{failed}{check}"
    return [LessonFinding(text=rule, kind="guardrail", **shared)]
