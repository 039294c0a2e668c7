"""Put what a spark predicts through the formation gates."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select

from hotwash.experience import project_of
from hotwash.findings import Prediction
from hotwash.hypotheses import Hypothesis
from hotwash.messages import GoalCompleted, HypothesisFormed
from workers.delivery.inbox import Stored
from workers.hypotheses.create.record import OPEN_TWINS, new_row, store
from workers.hypotheses.queries import as_hypothesis, by_name, current_fit, project_behind
from workers.hypotheses.rules import confidence_gates
from workers.hypotheses.rules.stages import OPEN_STAGES, Stage
from workers.hypotheses.tables import hypotheses
from workers.judgement.meaning import Meaning
from workers.knowledge.records import load_records
from workers.knowledge.tree import TrackRecord
from workers.lessons.bank.usefulness import briefed_lessons
from workers.store.transactions import Change

PREFIX = "hw-hyp"
MICRO_CONFIDENCE = 0.40


class Formed(NamedTuple):
    """What became of a spark's prediction: a hypothesis, or none where a gate refused it."""

    hypothesis: Hypothesis | None
    detail: str
    """Why it was refused, or what the gates did to it."""
    twin: str | None = None
    """The open one that it would repeat."""


def saturated_categories(connection: Connection, namespace: str) -> list[str]:
    """Return the categories with so many open hypotheses that the next prediction is steered elsewhere."""
    crowded = (
        select(hypotheses.c.category)
        .where(hypotheses.c.namespace == namespace, hypotheses.c.stage.in_(OPEN_STAGES))
        .group_by(hypotheses.c.category)
        .having(func.count() >= confidence_gates.SATURATED_AT)
    )
    return sorted(connection.scalars(crowded))


def _twins(change: Change, meaning: Meaning, stages: tuple[str, ...], goal: GoalCompleted) -> Iterator[tuple[str, str]]:
    """Yield the name and gist of each open hypothesis that means the same and is no other project's, latest first."""
    alive = select(*hypotheses.c["id", "name", "message_id", "gist", "embedded_by", "vector"]).where(
        (hypotheses.c.stage + "").in_(stages), hypotheses.c.outcome.is_(None)
    )
    alike, here = reversed(OPEN_TWINS.of(change, meaning, alive)), (None, project_of(goal))
    return ((row.name, row.gist) for row in alike if project_behind(change.connection, row.message_id) in here)


def _cap(change: Change, agent: str, category: str) -> float:
    """Return the highest confidence that the agent's record allows in a category."""
    records = load_records(change.connection, change.namespace, agent)
    overall = TrackRecord(sum(it.hits for it in records.values()), sum(it.total for it in records.values()))
    return confidence_gates.confidence_cap(in_category=records.get(category, TrackRecord()), overall=overall)


def _consulted(change: Change, goal: GoalCompleted) -> dict[str, str]:
    """Say why each lesson stood behind a goal's prediction. This outlasts the briefing, and quotes no lesson."""
    [told] = briefed_lessons(change.connection, change.namespace, [goal])
    applied = [name.lower() for name in goal.applied or ()]
    reasons = dict.fromkeys(told, "it was in the goal's briefing")
    return reasons | {it: f"the goal {'was briefed on it and ' * (it in told)}applied it" for it in applied}


def form(
    change: Change,
    prediction: Prediction,
    meaning: Meaning,
    cause: Stored[GoalCompleted],
    *,
    category: str,
    judged_by: str,
) -> Formed:
    """Store a spark's prediction as a hypothesis, if it passes the gates. They may lower its confidence."""
    for twin, _ in _twins(change, meaning, OPEN_STAGES, cause.message):
        return Formed(None, f"{twin} already predicts this", twin)
    if confidence_gates.cannot_discriminate(prediction):
        return Formed(None, "it claims a change, but has no rate or comparison to test that by")
    gated = confidence_gates.gate_confidence(prediction, cap=_cap(change, cause.message.agent, category))
    given = prediction.model_dump(include={"horizon", "resolution_criteria", "reasoning"})
    given |= {"claim": prediction.text, "confidence": gated.confidence, "category": category}
    as_stated = {"stated_confidence": prediction.confidence, "adjustments": gated.adjustments}
    stored = _store(change, given, meaning, cause, **as_stated, premortem=prediction.premortem, judged_by=judged_by)
    return Formed(stored, "; ".join([f"stated confidence {prediction.confidence:.2f}", *gated.adjustments]))


def form_micro(
    change: Change,
    claim: str,
    meaning: Meaning,
    cause: Stored[GoalCompleted],
    *,
    resolves_when: str,
    consumer: str,
    judged_by: str,
    is_same: Callable[[str], bool],
) -> str:
    """Store a micro-hypothesis and return its id, or that of a waiting one like it whose gist `is_same` accepts.

    These stay out of the pipeline, and so out of its gates.
    """
    for twin, gist in _twins(change, meaning, (Stage.MICRO,), cause.message):
        if is_same(gist):
            return twin
    given = {"claim": claim, "confidence": MICRO_CONFIDENCE, "horizon": "micro", "category": cause.message.category}
    return _store(
        change, given | {"resolves_when": resolves_when, "consumer": consumer}, meaning, cause, judged_by=judged_by
    ).id


def _store(
    change: Change, given: dict[str, Any], meaning: Meaning, cause: Stored[GoalCompleted], **columns: Any
) -> Hypothesis:
    goal, name = cause.message, change.next_name(PREFIX)
    while by_name(change.connection, change.namespace, [name]):  # An agent may have taken it.
        name = change.next_name(PREFIX)
    formed = HypothesisFormed(
        hypothesis_id=name, **given, **goal.model_dump(include={"agent", "session_id", "briefing_id"})
    )
    calibrated = current_fit(change.connection, change.namespace, goal.agent).of(formed.confidence)
    columns["consulted"] = _consulted(change, goal)
    columns |= {"message_id": cause.id, "source_goal": goal.goal_id, "calibrated_confidence": calibrated}
    return as_hypothesis(store(change, new_row(change, formed, meaning, formed_at=cause.at) | columns))
