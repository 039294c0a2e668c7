"""Read hypotheses and their evidence."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, func, select

from hotwash.errors import NotFound
from hotwash.experience import name_in
from hotwash.hypotheses import Hypothesis
from workers.delivery.tables import messages
from workers.hypotheses.responses import EvidenceReport, HypothesisDetail, ProcessScore
from workers.hypotheses.rows import HypothesisRow, ScoredRow
from workers.hypotheses.rules import lesson_templates, scoring
from workers.hypotheses.rules.calibration import Fit, fit
from workers.hypotheses.rules.calibration_verdict import Stated
from workers.hypotheses.rules.scoring import FAVOURED_FROM
from workers.hypotheses.rules.stages import CONFIRMED, Stage
from workers.hypotheses.rules.tally import Observation, count_up
from workers.hypotheses.tables import evidence, hypotheses
from workers.store.rows import each

IS_HIT = (hypotheses.c.outcome == CONFIRMED) == (hypotheses.c.confidence >= FAVOURED_FROM)
_OBSERVED = [field.name for field in fields(Observation)]


def as_hypothesis(row: HypothesisRow) -> Hypothesis:
    """Turn a stored hypothesis into the public model."""
    return Hypothesis.model_validate(_public(row))


def _public(row: HypothesisRow) -> dict[str, Any]:
    """Return a row's fields as the public models name them."""
    return {**row._asdict(), "id": row.name, "reflected": row.reflected_at is not None}


def by_name(connection: Connection, namespace: str, names: Iterable[str]) -> dict[str, HypothesisRow]:
    """Return the hypotheses that have these names. Unknown names are left out."""
    these = select(hypotheses).where(hypotheses.c.namespace == namespace, hypotheses.c.name.in_(set(names)))
    return {row.name: row for row in each(HypothesisRow, connection.execute(these))}


def find_hypothesis(connection: Connection, namespace: str, name: str) -> HypothesisRow:
    """Return the hypothesis with this name, or raise `NotFound`."""
    if (row := by_name(connection, namespace, [name]).get(name)) is None:
        raise NotFound(f"Namespace '{namespace}' has no hypothesis '{name}'. `hotwash hypotheses list` shows them.")
    return row


def count_where(connection: Connection, namespace: str, *conditions: ColumnElement[bool]) -> int:
    """Count a namespace's hypotheses that meet all the conditions."""
    return connection.execute(select(func.count()).where(hypotheses.c.namespace == namespace, *conditions)).scalar_one()


def observations(connection: Connection, namespace: str, names: Iterable[str]) -> dict[str, list[Observation]]:
    """Return the evidence about each hypothesis, in the order in which it was published."""
    about = select(evidence.c.hypothesis, *(evidence.c[name] for name in _OBSERVED)).where(
        evidence.c.namespace == namespace, evidence.c.hypothesis.in_(set(names))
    )
    found = defaultdict(list)
    for name, *columns in connection.execute(about.order_by(evidence.c.message_id.nulls_last(), evidence.c.id)):
        found[name].append(Observation(*columns))
    return found


def record_by_confidence(connection: Connection, namespace: str, agent: str) -> list[Stated]:
    """Count an agent's resolved hypotheses, and those that came true, for each confidence that it has stated."""
    came_true = func.count(case((hypotheses.c.outcome == CONFIRMED, 1)))
    counts = select(hypotheses.c.confidence, came_true, func.count()).where(
        hypotheses.c.namespace == namespace, hypotheses.c.agent == agent, hypotheses.c.stage == Stage.RESOLVED
    )
    return [Stated(*row) for row in connection.execute(counts.group_by(hypotheses.c.confidence))]


def current_fit(connection: Connection, namespace: str, agent: str) -> Fit:
    """Fit an agent's calibration to all its resolved hypotheses."""
    record = record_by_confidence(connection, namespace, agent)
    return fit(*zip(*record, strict=True)) if record else Fit()


def list_hypotheses(
    connection: Connection, namespace: str, *, after: str | None, limit: int, **wanted: str | None
) -> list[Hypothesis]:
    """Return a page of hypotheses, the oldest first. `wanted` filters by column."""
    last = find_hypothesis(connection, namespace, after).id if after else 0
    filters = (hypotheses.c[column] == value for column, value in wanted.items() if value is not None)
    statement = select(hypotheses).where(hypotheses.c.namespace == namespace, hypotheses.c.id > last, *filters)
    page = connection.execute(statement.order_by(hypotheses.c.id).limit(limit))
    return list(map(as_hypothesis, each(HypothesisRow, page)))


def show_hypothesis(connection: Connection, namespace: str, name: str) -> HypothesisDetail:
    """Return all that is known of a hypothesis, with its evidence and which of that counted."""
    row = find_hypothesis(connection, namespace, name)
    about = select(evidence).where(evidence.c.namespace == namespace, evidence.c.hypothesis == name)
    stored = connection.execute(about.order_by(evidence.c.message_id.nulls_last(), evidence.c.id)).all()
    in_time = {
        it.id: Observation(*(it._mapping[name] for name in _OBSERVED))
        for it in stored
        if row.outcome is None or (row.closed_at and it.stored_at <= row.closed_at)
    }
    counted = count_up(in_time.values()).counted
    scored = row.as_scored()
    return HypothesisDetail(
        **_public(row),
        evidence=[EvidenceReport(**it._mapping, counted=in_time.get(it.id) in counted) for it in stored],
        process_score=_process_score(scored) if scored and scored.horizon in ("short", "long") else None,
        chain=lesson_templates.chain(scored) if scored and scored.reflected_at else None,
        violation_type=scoring.violation_type(row.confidence) if row.cause else None,
    )


def _process_score(row: ScoredRow) -> ProcessScore:
    return ProcessScore(
        dual_classification=scoring.process_class(confidence=row.confidence, outcome=row.outcome),
        process_quality=scoring.process_quality(confidence=row.confidence, outcome=row.outcome),
    )


def project_behind(connection: Connection, message_id: int | None) -> str | None:
    """Return the project of the goal in which a prediction was made, given the hypothesis's `message_id`."""
    its_goal = select(messages.c.body).where(messages.c.id == message_id, messages.c.type != "hypothesis.formed")
    body = connection.scalar(its_goal)
    return name_in(json.loads(body).get("project")) if body else None
