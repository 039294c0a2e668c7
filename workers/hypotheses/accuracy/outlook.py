"""What an agent's predictions say to the agent itself: its calibration, its open ones, and what reviews advise."""

from itertools import islice

from sqlalchemy import Connection, case, func, select

from hotwash.standing import OpenPrediction
from workers.hypotheses.accuracy.advice import current_advice
from workers.hypotheses.queries import project_behind, record_by_confidence
from workers.hypotheses.rules.calibration_verdict import YOU, assess
from workers.hypotheses.rules.scoring import FAVOURED_FROM
from workers.hypotheses.rules.stages import CONFIRMED, OPEN_STAGES, Stage
from workers.hypotheses.tables import POSSIBLE_STRENGTH, UNDERCONFIDENCE, hypotheses, triggered_reviews
from workers.knowledge.records import load_records
from workers.knowledge.tree import ENOUGH_OUTCOMES

MIN_DOUBTED_CLAIMS = 3
_MAX_OF_A_KIND = 2
_OPEN_ONES_READ = 200


def calibration_of(connection: Connection, namespace: str, agent: str) -> str:
    """Say in a sentence what an agent's confidence has been worth."""
    return assess(record_by_confidence(connection, namespace, agent), YOU).text


def open_predictions(
    connection: Connection, namespace: str, agent: str, *, project: str | None, limit: int
) -> list[OpenPrediction]:
    """Return an agent's open predictions, the earliest deadline first, without those of other projects."""
    wanted = [hypotheses.c[name] for name in OpenPrediction.model_fields if name != "id"]
    its_own = select(hypotheses.c.name.label("id"), hypotheses.c.message_id, *wanted).where(
        hypotheses.c.namespace == namespace, hypotheses.c.agent == agent, hypotheses.c.stage.in_(OPEN_STAGES)
    )
    rows = connection.execute(its_own.order_by(hypotheses.c.resolves_by, hypotheses.c.id).limit(_OPEN_ONES_READ)).all()
    here = (it for it in rows if project is None or project_behind(connection, it.message_id) in (None, project))
    return [OpenPrediction(**row._mapping) for row in islice(here, limit)]


def advice_for(connection: Connection, namespace: str, agent: str) -> list[str]:
    """Return what the triggered reviews that file no goal advise an agent, and then the last full cycle's advice."""
    return [
        *_underconfidence(connection, namespace, agent)[:_MAX_OF_A_KIND],
        *_possible_strengths(connection, namespace, agent)[:_MAX_OF_A_KIND],
        *current_advice(connection, namespace, agent),
    ]


def _raised(connection: Connection, namespace: str, agent: str, kind: str) -> list[tuple[str, int]]:
    """Return the categories in which a kind of review was triggered, with how often, the latest first."""
    raised = select(triggered_reviews.c.category, func.count()).filter_by(namespace=namespace, agent=agent, kind=kind)
    latest_first = raised.group_by(triggered_reviews.c.category).order_by(func.max(triggered_reviews.c.id).desc())
    return list(connection.execute(latest_first))


def _underconfidence(connection: Connection, namespace: str, agent: str) -> list[str]:
    """Advise higher chances where most of the claims given under 50% came true. Some of them are bound to."""
    often = [it for it, times in _raised(connection, namespace, agent, UNDERCONFIDENCE) if times >= MIN_DOUBTED_CLAIMS]
    if not often:
        return []
    came_true = func.count(case((hypotheses.c.outcome == CONFIRMED, 1)))
    doubted = (
        select(hypotheses.c.category, came_true, func.count())
        .filter_by(namespace=namespace, agent=agent, stage=Stage.RESOLVED)
        .where(hypotheses.c.category.in_(often), hypotheses.c.confidence < FAVOURED_FROM)
    )
    return [
        f"Give claims in '{category}' higher chances: {true} of the {total} that you gave under 50% came true."
        for category, true, total in connection.execute(doubted.group_by("category").order_by("category"))
        if 2 * true > total
    ]


def _possible_strengths(connection: Connection, namespace: str, agent: str) -> list[str]:
    """Advise more predictions where none has missed, until there are enough to judge by."""
    records = load_records(connection, namespace, agent)
    return [
        f"Predict more in '{category}' to learn whether it is a strength: you were right in {it.hits} of {it.total}."
        for category, _ in _raised(connection, namespace, agent, POSSIBLE_STRENGTH)
        if (it := records.get(category)) and it.hits == it.total < ENOUGH_OUTCOMES
    ]
