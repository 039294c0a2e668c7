"""End a candidate in a lesson, where telling the agent is all that it takes."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection, select

from hotwash.findings import LessonFinding
from hotwash.messages import GoalCompleted, Message
from workers.activity.tables import activity
from workers.delivery.inbox import Stored, load_messages
from workers.delivery.tables import trail
from workers.delivery.trail import record_decisions
from workers.judgement.embeddings import Embedder
from workers.judgement.judge import Judge
from workers.lessons.bank import deposits
from workers.lessons.bank.deposits import PreparedLesson
from workers.lessons.extract.drafts import from_finding
from workers.lessons.extract.quarantine import is_tainted
from workers.reflect.candidates import Candidate, is_critical
from workers.reflect.tables import observations
from workers.store.transactions import Change

STEP = "reflection"
"""In the trail of each message that such a lesson rests on, which is how `forget` finds it."""
NEW_LESSON = {"created": "learned", "quarantined": "quarantined"}
"""The bank's outcomes for a lesson that it did not have, with the word for each in a run's log."""


def sources_of(connection: Connection, candidate: Candidate) -> list[Stored[Message]]:
    """Return the messages behind the records that a candidate cites."""
    table = observations if candidate.artifact == "ledger" else activity
    ids = connection.scalars(select(table.c.message_id).where(table.c.id.in_(candidate.records))).all()
    return load_messages(connection, set(ids) - {None})


def have_taught(connection: Connection, sources: Sequence[Stored[Message]]) -> bool:
    """Whether reflection has already drawn a lesson from most of these messages.

    Otherwise a lesson that an operator retired could come back in other words.
    """
    theirs = trail.c.message_id.in_([it.id for it in sources])
    drawn = connection.scalars(select(trail.c.message_id).where(theirs, trail.c.step == STEP))
    return 2 * len(set(drawn)) > len(sources)


def prepare_lesson(
    candidate: Candidate, sources: Sequence[Stored[Message]], embedder: Embedder | None
) -> list[PreparedLesson]:
    """Draft a candidate's lesson once for each of its sources, as evidence for it in that source's project."""
    is_external = candidate.origin == "external-content" or any(
        isinstance(it.message, GoalCompleted) and is_tainted(it.message) for it in sources
    )
    prepared: list[PreparedLesson] = []
    for source in sources:
        goal = GoalCompleted(
            **source.message.model_dump(include={"namespace", "agent", "session_id", "category", "project"}),
            goal_id=source.message.agent,
            title=candidate.lesson,
            origin="external-content" if is_external else "own-work",
        )
        draft = replace(
            from_finding(LessonFinding(text=candidate.lesson), goal, Judge(candidate.judged_by)),
            basis=f"by a reflection on {len(candidate.sessions)} sessions",
            risk="it bears on safety" if is_critical(candidate.lesson) else None,
        )
        prepared.append(deposits.prepare(Stored(**{**vars(source), "message": goal}), draft, embedder))
    return prepared


def bank(change: Change, prepared: Sequence[PreparedLesson]) -> list[str]:
    """Put a lesson through the bank's gates, and return the outcome in each project, for the run's log."""
    decisions = deposits.deposit(change, prepared)
    record_decisions(change.connection, (it._replace(step=STEP) for it in decisions))
    verbs = {it.record_id: NEW_LESSON.get(it.outcome, "repeated") for it in reversed(decisions)}
    return [f"{verb} {name}" for name, verb in reversed(verbs.items())]
