"""A finished aspiration or session teaches lessons as a finished goal does, so all three take one shape."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from hotwash.findings import Findings
from hotwash.messages import AspirationCompleted, GoalCompleted, Message, SessionClosed
from workers.delivery.inbox import Stored
from workers.delivery.job_args import JobArgs
from workers.delivery.jobs import NewJob
from workers.delivery.runner import Batch
from workers.goals.inheritance import with_inherited
from workers.lessons.extract.drafts import with_short_title

Completion = Stored[GoalCompleted]
"""Its `type` still says what was published."""

GOAL, ASPIRATION, SESSION = "goal.completed", "aspiration.completed", "session.closed"


def _as_goal(message: Message) -> GoalCompleted:
    shared: dict[str, Any] = message.model_dump(
        include={"namespace", "agent", "session_id", "summary", "category", "aspiration_id", "origin", "project"}
    )
    if isinstance(message, AspirationCompleted):
        title = message.title or message.aspiration_id
        return GoalCompleted(**shared, goal_id=message.aspiration_id, title=title, findings=message.findings)
    if isinstance(message, SessionClosed):
        findings = Findings.model_validate({"lessons": [{"text": it, "when_to_use": it} for it in message.lessons]})
        return GoalCompleted(
            **shared, goal_id=message.session_id, title="A session", outcome_class="routine", findings=findings
        )
    return cast(GoalCompleted, message)


def as_completions(stored: Sequence[Stored[Message]]) -> list[Completion]:
    """Give finished goals, aspirations and sessions the shape of a finished goal, with a title that is not too long."""
    return [cast(Completion, replace(it, message=with_short_title(_as_goal(it.message)))) for it in stored]


def completions_in(batch: Batch) -> list[Completion]:
    """Return the completions that a batch's jobs are about."""
    return with_what_they_inherit(batch, batch.messages())


def with_what_they_inherit(batch: Batch, stored: Sequence[Stored[Message]]) -> list[Completion]:
    """Return these messages as completions, each with what it leaves out and its filed goal or aspiration knows."""
    with batch.backend.store.read() as connection:
        return with_inherited(connection, batch.namespace, as_completions(stored))


def jobs_for(namespace: str, completions: Sequence[Completion]) -> list[NewJob[JobArgs]]:
    """Return a job for each completion, labelled with its goal's id."""
    return [NewJob(namespace, completion.id, completion.message.goal_id) for completion in completions]
