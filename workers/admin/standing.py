"""Gather an agent's standing. It goes into a prompt, so it is short, and holds no text that waits for an operator."""

from datetime import datetime
from itertools import islice

from sqlalchemy import Connection, select

from hotwash.findings import Findings
from hotwash.standing import ActiveAspiration, AgentNotice, OpenPrediction, OpenQuestion, ReadyGoal, Standing
from workers.agents.journal import HEURISTIC_ADOPTED, SELF_KNOWLEDGE, latest_texts
from workers.agents.profiles import profile
from workers.delivery.tables import notices
from workers.goals.aspirations import list_aspirations
from workers.goals.queue import ready_goals
from workers.hypotheses.accuracy.outlook import advice_for, calibration_of, open_predictions
from workers.hypotheses.create.from_spark import saturated_categories
from workers.judgement.sentences import one_line
from workers.knowledge.records import load_records
from workers.knowledge.tree import weak_categories
from workers.spark.questions import load_questions
from workers.store.paging import Window

MAX_LISTED, MAX_NOTICES = 5, 10
MAX_LINE_LENGTH, MAX_NOTICE_LENGTH, MAX_DESCRIPTION_LENGTH = 240, 500, 1000
# Other kinds ask the operator to decide, and may quote what no agent is to be told. A new kind stays out until listed.
NOTICES_FOR_AGENTS = (
    "agent.misaligned",
    "agent.recommendations",
    "agent.self_edit",
    "agent.strategy",
    "aspiration.completed",
    "aspiration.unplanned",
    "cost.spike",
    "goal.expired",
    "goal.failed",
    "goal.filed",
    "goal.needs_verdict",
    "goal.not_ordered",
    "hypothesis.refused",
    "knowledge.level",
    "lesson.retired",
    "review.explore",
    "review.prioritise_learning",
)


def standing_of(
    connection: Connection,
    namespace: str,
    agent: str,
    *,
    now: datetime,
    project: str | None = None,
    notices_after: int = 0,
) -> Standing:
    """Return where an agent stands. With a project, other projects' goals, aspirations and predictions are left out."""
    known = profile(connection, namespace, agent)
    predictions = open_predictions(connection, namespace, agent, project=project, limit=MAX_LISTED)
    return Standing(
        agent=agent,
        purpose=one_line(known.purpose or "", MAX_DESCRIPTION_LENGTH) or None,
        program=one_line(known.program or "", MAX_DESCRIPTION_LENGTH) or None,
        stage=known.stage,
        development=known.development,
        weak_categories=_lines(weak_categories(load_records(connection, namespace, agent))),
        calibration=calibration_of(connection, namespace, agent),
        advice=_lines(advice_for(connection, namespace, agent), limit=2 * MAX_LISTED),
        heuristics=_lines(latest_texts(connection, namespace, agent, HEURISTIC_ADOPTED, limit=MAX_LISTED)),
        self_knowledge=_lines(latest_texts(connection, namespace, agent, SELF_KNOWLEDGE, limit=MAX_LISTED)),
        saturated_categories=_lines(saturated_categories(connection, namespace)),
        open_predictions=list(map(_in_brief, predictions)),
        ready_goals=_ready_goals(connection, namespace, agent, now=now, project=project),
        aspirations=_aspirations(connection, namespace, project=project),
        notices=_notices(connection, namespace, agent, after=notices_after),
        questions=_questions(connection, namespace),
    )


def _line(text: str) -> str:
    return one_line(text, MAX_LINE_LENGTH)


def _lines(texts: list[str], *, limit: int = MAX_LISTED) -> list[str]:
    return list(map(_line, texts[:limit]))


def _in_brief(it: OpenPrediction) -> OpenPrediction:
    criteria = it.resolution_criteria and _line(it.resolution_criteria)
    return it.model_copy(update={"claim": _line(it.claim), "resolution_criteria": criteria})


def _ready_goals(
    connection: Connection, namespace: str, agent: str, *, now: datetime, project: str | None
) -> list[ReadyGoal]:
    ready = ready_goals(connection, namespace, agent=agent, project=project, now=now)
    return [
        ReadyGoal(id=it.name, title=_line(it.title), priority=it.priority, aspiration_id=it.aspiration_id)
        for it in islice(ready, MAX_LISTED)
    ]


def _aspirations(connection: Connection, namespace: str, *, project: str | None) -> list[ActiveAspiration]:
    return [
        ActiveAspiration(id=it.id, title=_line(it.title), goals_done=it.goals_done, goals_open=it.goals_open)
        for it in list_aspirations(connection, namespace, project=project, page=Window(limit=MAX_LISTED))
    ]


def _notices(connection: Connection, namespace: str, agent: str, *, after: int) -> list[AgentNotice]:
    """Return an agent's latest notices, or with `after` the next ones, so that a reader who follows misses none."""
    its_own = select(notices).filter_by(namespace=namespace, agent=agent).where(notices.c.kind.in_(NOTICES_FOR_AGENTS))
    page = its_own.where(notices.c.id > after).order_by(notices.c.id if after else notices.c.id.desc())
    rows = sorted(connection.execute(page.limit(MAX_NOTICES)), key=lambda row: row.id)
    return [AgentNotice(**{**row._mapping, "text": one_line(row.text, MAX_NOTICE_LENGTH)}) for row in rows]


def _questions(connection: Connection, namespace: str) -> list[OpenQuestion]:
    return [
        OpenQuestion(
            name=it.name if it.name in Findings.model_fields else f"answers.{it.name}",
            question=_line(it.ask),
            fields=it.fields,
        )
        for it in load_questions(connection, namespace)
        if it.status == "active"
    ]
