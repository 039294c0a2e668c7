"""Each completion of a goal: its fate, what came of it, and why."""

import json
from collections import defaultdict
from types import SimpleNamespace
from typing import Any

from sqlalchemy import Connection, RowMapping, Select, select

from hotwash.errors import NotFound
from hotwash.experience import conversation_of, project_of, steps_of
from hotwash.messages import MESSAGE_TYPES
from workers.admin.responses import CompletionReport, ConflictReport, DecisionReport, Explanation, JobReport
from workers.delivery.dead_letters import list_letters
from workers.delivery.tables import conflicts, jobs, messages, trail
from workers.lessons.tables import lessons
from workers.spark.check import answer_reports, load_runs
from workers.spark.questions import load_questions

MAX_COMPLETIONS = 200


def explain(connection: Connection, namespace: str, goal_id: str, *, agent: str | None = None) -> Explanation:
    """Return a goal's latest completions in the order in which they happened, with what came of each.

    Raises `NotFound` where it has neither a completion nor a dead letter.
    """
    latest = select(messages).where(messages.c.namespace == namespace, messages.c.subject == goal_id)
    if agent is not None:
        latest = latest.where(messages.c.agent == agent)
    rows = connection.execute(latest.order_by(messages.c.at.desc(), messages.c.id.desc()).limit(MAX_COMPLETIONS)).all()
    letters = list_letters(connection, namespace, subject=goal_id, limit=MAX_COMPLETIONS)
    if not rows and not letters:
        raise NotFound(
            f"Namespace '{namespace}' has no completion of goal '{goal_id}'. "
            "`hotwash status` shows what is still unread, and `hotwash dead list` what was refused."
        )

    def by_message(statement: Select[Any]) -> dict[int, list[RowMapping]]:
        grouped = defaultdict(list)
        of_these = statement.selected_columns.message_id.in_([row.id for row in rows])
        for found in connection.execute(statement.where(of_these)).mappings():
            grouped[found["message_id"]].append(found)
        return grouped

    is_its_lesson = (lessons.c.namespace == namespace) & (lessons.c.name == trail.c.record_id)
    decided = by_message(
        select(trail, lessons.c.text).outerjoin_from(trail, lessons, is_its_lesson).order_by(trail.c.id)
    )
    questions = load_questions(connection, namespace)
    ran = by_message(select(jobs).order_by(jobs.c.id))
    repeated = by_message(select(conflicts).order_by(conflicts.c.received_at))
    completions = [
        CompletionReport(
            **row._mapping,
            **_message_and_experience(row.type, row.body),
            questions=answer_reports(load_runs(connection, [row.id])[row.id], questions),
            jobs=[JobReport(**job) for job in ran[row.id]],
            decisions=[DecisionReport(**decision) for decision in decided[row.id]],
            conflicts=[ConflictReport(**it, message=json.loads(it["body"])) for it in repeated[row.id]],
        )
        for row in reversed(rows)
    ]
    return Explanation(goal_id=goal_id, completions=completions, dead_letters=letters)


def _message_and_experience(message_type: str, body: str) -> dict[str, Any]:
    """Return a stored message, and the project, conversation and steps that were read from it."""
    message, model = json.loads(body), MESSAGE_TYPES.get(message_type)
    known = SimpleNamespace(**{name: it for name, it in message.items() if model and name in model.model_fields})
    read = {"project": project_of(known), "conversation": conversation_of(known), "steps": steps_of(known)}
    return {"message": message, **read}
