"""Store and read hypotheses."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, case, func, insert, select

from hotwash.findings import Prediction
from hotwash.messages import GoalCompleted
from workers.delivery.inbox import Stored
from workers.hypotheses import formation
from workers.hypotheses.formation import Record
from workers.hypotheses.tables import MICRO, OPEN_STAGES, hypotheses
from workers.judgement.meaning import Meaning
from workers.reports import HypothesisReport
from workers.store.transactions import Change

MICRO_CONFIDENCE = 0.40


class Formed(NamedTuple):
    hypothesis: HypothesisReport | None
    detail: str
    """Why it was refused, or what the gates did to it."""


def saturated_categories(connection: Connection, namespace: str) -> list[str]:
    crowded = (
        select(hypotheses.c.category)
        .where(hypotheses.c.namespace == namespace, hypotheses.c.stage.in_(OPEN_STAGES))
        .group_by(hypotheses.c.category)
        .having(func.count() >= formation.SATURATED_AT)
    )
    return sorted(connection.scalars(crowded))


def _twin(change: Change, meaning: Meaning, stages: tuple[str, ...]) -> str | None:
    alive = select(*hypotheses.c["name", "gist", "embedded_by", "vector"]).where(
        hypotheses.c.namespace == change.namespace, hypotheses.c.stage.in_(stages)
    )
    return next(
        (row.name for row in change.connection.execute(alive).all() if meaning.is_same_as(Meaning.from_row(row))), None
    )


def _record(change: Change, agent: str, *conditions: Any) -> Record:
    """A forecast was right if the side that it favoured happened."""
    favoured = case((hypotheses.c.confidence >= 0.5, "CONFIRMED"), else_="CORRECTED")
    counts = select(func.count(case((hypotheses.c.outcome == favoured, 1))), func.count()).where(
        hypotheses.c.namespace == change.namespace, hypotheses.c.stage == "resolved", hypotheses.c.agent == agent
    )
    return Record(*change.connection.execute(counts.where(*conditions)).one())


def form(
    change: Change,
    prediction: Prediction,
    meaning: Meaning,
    cause: Stored[GoalCompleted],
    *,
    category: str,
    judged_by: str,
) -> Formed:
    if twin := _twin(change, meaning, OPEN_STAGES):
        return Formed(None, f"{twin} already predicts this")
    if category in saturated_categories(change.connection, change.namespace):
        return Formed(None, f"'{category}' is saturated with open hypotheses; predict what users will notice instead")
    if formation.cannot_discriminate(prediction):
        return Formed(None, "it claims a change, but has no rate or comparison that could come out the other way")
    agent, criteria = cause.message.agent, prediction.resolution_criteria
    cap = formation.confidence_cap(
        in_category=_record(change, agent, hypotheses.c.category == category), overall=_record(change, agent)
    )
    priced = formation.price(prediction, cap=cap)
    stored = _store(
        change,
        prediction,
        meaning,
        cause,
        stage=formation.first_stage(claim=prediction.text, horizon=prediction.horizon, criteria=criteria),
        category=category,
        judged_by=judged_by,
        **priced._asdict(),
    )
    return Formed(stored, "; ".join([f"stated confidence {prediction.confidence:.2f}", *priced.adjustments]))


def form_micro(
    change: Change,
    claim: str,
    meaning: Meaning,
    cause: Stored[GoalCompleted],
    *,
    resolves_when: str,
    consumer: str,
    judged_by: str,
) -> HypothesisReport | None:
    """These stay out of the pipeline, and so out of its gates. None where one like it is waiting."""
    if _twin(change, meaning, (MICRO,)):
        return None
    prediction = Prediction(text=claim, confidence=MICRO_CONFIDENCE, horizon="session")
    fields = {"stage": MICRO, "category": cause.message.category, "confidence": MICRO_CONFIDENCE, "adjustments": []}
    return _store(
        change,
        prediction,
        meaning,
        cause,
        **fields,
        resolves_when=resolves_when,
        consumer=consumer,
        judged_by=judged_by,
    )


def _store(
    change: Change, prediction: Prediction, meaning: Meaning, cause: Stored[GoalCompleted], **fields: Any
) -> HypothesisReport:
    earliest, deadline = formation.WINDOWS[prediction.horizon]
    row = fields | {
        "name": change.next_name("hyp"),
        "agent": cause.message.agent,
        "horizon": prediction.horizon,
        "stated_confidence": prediction.confidence,
        "formed_at": cause.at,
        "resolves_no_earlier_than": cause.at + earliest,
        "resolves_by": cause.at + deadline,
        "message_id": cause.id,
        "source_goal": cause.message.goal_id,
        "session_id": cause.message.session_id,
        "briefing_id": cause.message.briefing_id,
        "claim": prediction.text,
        "resolution_criteria": prediction.resolution_criteria,
        "premortem": prediction.premortem,
    }
    change.connection.execute(insert(hypotheses).values(namespace=change.namespace, **row, **meaning.as_columns()))
    return HypothesisReport(**row, id=row["name"], outcome=None)


def list_hypotheses(
    connection: Connection, namespace: str, *, agent: str | None, after: str | None, limit: int
) -> list[HypothesisReport]:
    in_namespace = hypotheses.c.namespace == namespace
    last = connection.scalar(select(hypotheses.c.id).where(in_namespace, hypotheses.c.name == after)) or 0
    statement = select(hypotheses).where(in_namespace, hypotheses.c.id > last).order_by(hypotheses.c.id).limit(limit)
    if agent is not None:
        statement = statement.where(hypotheses.c.agent == agent)
    return [
        HypothesisReport.model_validate({**row, "id": row["name"]}) for row in connection.execute(statement).mappings()
    ]
