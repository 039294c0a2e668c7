"""Each completion of a goal: its fate, what came of it, and why."""

import json
from collections import defaultdict
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from sqlalchemy import Connection, Row, RowMapping, Select, select

from hotwash.errors import NotFound
from hotwash.experience import conversation_of, project_of, steps_of
from hotwash.messages import MESSAGE_TYPES
from workers.admin.responses import CompletionReport, ConflictReport, DecisionReport, Explanation, JobReport
from workers.delivery.dead_letters import list_letters
from workers.delivery.tables import conflicts, jobs, messages, trail
from workers.lessons.responses import LessonStatus
from workers.lessons.tables import lessons
from workers.spark.check import answer_reports, load_runs
from workers.spark.questions import load_questions

MAX_COMPLETIONS = 200


def explain(connection: Connection, namespace: str, goal_id: str, *, agent: str | None = None) -> Explanation:
    """Return a goal's latest completions in the order in which they happened, with what came of each.

    Raises `NotFound` where it has neither a completion nor a dead letter.
    """
    rows = connection.execute(messages_about(namespace, goal_id, agent).limit(MAX_COMPLETIONS)).all()
    letters = list_letters(connection, namespace, subject=goal_id, limit=MAX_COMPLETIONS)
    if not rows and not letters:
        raise NotFound(
            f"Namespace '{namespace}' has no completion of goal '{goal_id}'. "
            "`hotwash status` shows what is still unread, and `hotwash dead list` what was refused."
        )
    completions = completion_reports(connection, namespace, rows[::-1])
    return Explanation(goal_id=goal_id, completions=completions, dead_letters=letters)


def messages_about(namespace: str, goal_id: str, agent: str | None) -> Select[*tuple[Any, ...]]:
    """Build the query for the messages about a goal, from one agent or from all, the latest first."""
    about = select(messages).where(messages.c.namespace == namespace, messages.c.subject == goal_id)
    if agent is not None:
        about = about.where(messages.c.agent == agent)
    return about.order_by(messages.c.at.desc(), messages.c.id.desc())


def completion_reports(
    connection: Connection, namespace: str, rows: Sequence[Row[*tuple[Any, ...]]]
) -> list[CompletionReport]:
    """Report what came of each of these stored messages."""

    def by_message(statement: Select[Any]) -> dict[int, list[RowMapping]]:
        grouped = defaultdict(list)
        of_these = statement.selected_columns.message_id.in_([row.id for row in rows])
        for found in connection.execute(statement.where(of_these)).mappings():
            grouped[found["message_id"]].append(found)
        return grouped

    is_its_lesson = (lessons.c.namespace == namespace) & (lessons.c.name == trail.c.record_id)
    survivor = lessons.alias("survivor")
    is_merged_into = (survivor.c.id == lessons.c.yields_to) & (lessons.c.status == LessonStatus.MERGED)
    decided = by_message(
        select(trail, *lessons.c["text", "status", "status_reason", "edited_at"], survivor.c.name.label("merged_into"))
        .select_from(trail.outerjoin(lessons, is_its_lesson).outerjoin(survivor, is_merged_into))
        .order_by(trail.c.id)
    )
    questions = load_questions(connection, namespace)
    ran = by_message(select(jobs).order_by(jobs.c.id))
    repeated = by_message(select(conflicts).order_by(conflicts.c.received_at))
    return [
        CompletionReport(
            **row._mapping,
            **_message_and_experience(row.type, row.body),
            questions=answer_reports(load_runs(connection, [row.id])[row.id], questions),
            jobs=[JobReport(**job) for job in ran[row.id]],
            decisions=[DecisionReport(**it, since=_what_became_of_its_lesson(it)) for it in decided[row.id]],
            conflicts=[ConflictReport(**it, message=json.loads(it["body"])) for it in repeated[row.id]],
        )
        for row in rows
    ]


def _what_became_of_its_lesson(decision: RowMapping) -> str | None:
    """Say how the lesson that a decision names is no longer as the decision left it. None where it is."""
    status, outcome, changes = decision["status"], decision["outcome"], []
    was = outcome if outcome in list(LessonStatus) else LessonStatus.ACTIVE
    if status not in (None, was):
        reason = f", as {decision['status_reason']}" if decision["status_reason"] else ""
        changes.append(f"This lesson is now {status}{reason}.")
    if decision["edited_at"]:
        changes.append("It has been edited, and these are its latest words.")
    return " ".join(changes) or None


def _message_and_experience(message_type: str, body: str) -> dict[str, Any]:
    """Return a stored message, and the project, conversation and steps that were read from it."""
    message, model = json.loads(body), MESSAGE_TYPES.get(message_type)
    known = SimpleNamespace(**{name: it for name, it in message.items() if model and name in model.model_fields})
    read = {"project": project_of(known), "conversation": conversation_of(known), "steps": steps_of(known)}
    return {"message": message, **read}
