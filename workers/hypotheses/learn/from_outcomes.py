"""Learn from each outcome, once. Resolving never does this, so that either can run without the other."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from sqlalchemy import Connection, select, true

from hotwash.envelope import seal
from hotwash.findings import LessonFinding
from hotwash.messages import GoalCompleted, HypothesisFormed
from workers.agents.journal import JournalLine, write_journal
from workers.deeds import Deed
from workers.delivery import kinds
from workers.delivery.inbox import Stored, store_applied
from workers.delivery.jobs import NewJob, enqueue, enqueue_once
from workers.delivery.kinds import EXPLAIN_MISS
from workers.delivery.trail import record_decisions
from workers.hypotheses.queries import by_name, count_where
from workers.hypotheses.rows import ScoredRow
from workers.hypotheses.rules import lesson_templates, scoring
from workers.hypotheses.tables import causes, hypotheses
from workers.hypotheses.transitions import amend
from workers.judgement.embeddings import Embedder
from workers.judgement.judge import Judge
from workers.lessons.bank import deposits
from workers.lessons.extract.drafts import from_finding
from workers.lessons.recall import patterns
from workers.settings import Settings
from workers.store.rows import all_of, select_for
from workers.store.sql import upsert
from workers.store.transactions import Change

# For a hypothesis that states none.
IMPACT_OF_A_MISS, IMPACT_OF_A_HIT = 1.0, 0.5
# A sweep leaves this long for the `--learn` that may follow a review's `--resolve`.
_LEARNS_UNASKED_AFTER = timedelta(minutes=5)


@dataclass(frozen=True)
class Reflection:
    """The lessons from one outcome, embedded and ready to be stored."""

    name: str
    candidates: list[deposits.PreparedLesson]


def awaiting_learning(connection: Connection, namespace: str, *, limit: int) -> list[ScoredRow]:
    """Return the hypotheses that wait to be learned from, the most surprising first."""
    waiting = select_for(ScoredRow, hypotheses).filter_by(namespace=namespace, awaits_learning=True)
    return all_of(ScoredRow, connection.execute(waiting.order_by(hypotheses.c.surprise.desc()).limit(limit)))


def _is_hit(row: ScoredRow) -> bool:
    return scoring.is_hit(confidence=row.confidence, outcome=row.outcome)


def as_candidates(
    row: ScoredRow, findings: Sequence[LessonFinding], judge: Judge, embedder: Embedder | None, *, project: str | None
) -> list[deposits.PreparedLesson]:
    """Prepare an outcome's lessons for the bank, which takes a hypothesis as a goal that completed or failed."""
    status = "completed" if _is_hit(row) else "failed"
    goal = GoalCompleted(
        goal_id=row.name, title=row.claim, agent=row.agent, category=row.category, status=status, project=project
    )
    source = Stored(row.message_id or 0, "", "", row.outcome_at, "hypothesis.formed", goal)
    basis = f"from the outcome of {row.name}"
    drafts = [replace(from_finding(it, goal, judge), is_templated=judge is Judge.LOCAL, basis=basis) for it in findings]
    return [deposits.prepare(source, draft, embedder) for draft in drafts]


def reflect(row: ScoredRow, embedder: Embedder | None, *, project: str | None) -> Reflection:
    """Draw lessons from an outcome by template. This is the slow part, so it runs outside the transaction."""
    return Reflection(
        row.name, as_candidates(row, lesson_templates.lessons_from(row), Judge.LOCAL, embedder, project=project)
    )


def record_reflections(change: Change, settings: Settings, reflections: Sequence[Reflection]) -> None:
    """Store the lessons, cause and journal line of each outcome that still waits for them.

    With a language model, a job to explain each miss is queued too.
    """
    current = by_name(change.connection, change.namespace, (it.name for it in reflections))
    waiting = {name: row.as_scored() for name, row in current.items() if row.awaits_learning}
    due = [(row, it) for it in reflections if (row := waiting.get(it.name))]
    sources = {row.name: row.message_id or _as_message(change, row) for row, _ in due}
    candidates = [
        replace(candidate, completion=replace(candidate.completion, id=sources[row.name]))
        for row, reflection in due
        for candidate in reflection.candidates
    ]
    decisions = deposits.deposit(change, candidates)
    record_decisions(change.connection, decisions)
    lesson_ids, journal = (decision.record_id for decision in decisions), []
    for row, reflection in due:
        was_misled = (row.context or {}).get("usefulness") == "misleading"
        cause = None if _is_hit(row) else scoring.cause_of_miss(confidence=row.confidence, was_misled=was_misled)
        done = {"awaits_learning": False, "reflected_at": change.now, "message_id": sources[row.name], "cause": cause}
        lessons = [next(lesson_ids) for _ in reflection.candidates]
        amend(change, row, **done, lessons=lessons, encoding_score=_encoding_score(change, row, cause))
        count_cause(change, row, cause, message_id=sources[row.name])
        _test_signatures(change, row)
        text = f"{row.name} is {row.outcome} at {row.confidence:.0%}, with surprise {row.surprise}."
        journal.append(
            JournalLine(row.agent, sources[row.name], change.now, "violation" if cause else "reflection", text)
        )
    change.count(Deed.OUTCOME_STUDIED, len(due))
    write_journal(change, journal)
    if settings.llm:
        misses = [NewJob(change.namespace, None, row.name) for row, it in due if it.candidates and not _is_hit(row)]
        enqueue(change.connection, EXPLAIN_MISS, misses)


def _as_message(change: Change, row: ScoredRow) -> int:
    """Store a message for an imported hypothesis, which has none for its lessons to rest on, and return its id."""
    fields = {name: getattr(row, name) for name in ("namespace", "agent", "claim", "confidence", "category")}
    formed = HypothesisFormed(hypothesis_id=row.name, id="imported", at=row.formed_at, **fields)
    return store_applied(change.connection, seal(formed))


def _encoding_score(change: Change, row: ScoredRow, cause: str | None) -> float:
    counts = select(causes.c.cause, causes.c.reflections).filter_by(
        namespace=change.namespace, agent=row.agent, category=row.category
    )
    earlier = Counter({it.cause: it.reflections for it in change.connection.execute(counts)})
    return scoring.encoding_score(
        earlier_in_category=earlier.total(),
        impact=row.impact if row.impact is not None else IMPACT_OF_A_MISS if cause else IMPACT_OF_A_HIT,
        surprise=row.surprise,
        has_open_goal=bool(row.had_open_goal),
        earlier_alike=earlier[cause or ""],
    )


def count_cause(change: Change, row: ScoredRow, cause: str | None, *, message_id: int | None, by: int = 1) -> None:
    """Add to the count of a cause in the agent's category. A hit has no cause, and is counted as the empty one."""
    key = {"namespace": change.namespace, "agent": row.agent, "category": row.category, "cause": cause or ""}
    counting = upsert(change.connection, causes).on_conflict_do_update(
        index_elements=list(key), set_={"reflections": causes.c.reflections + by, "message_id": message_id}
    )
    change.connection.execute(counting, {**key, "reflections": by, "message_id": message_id})


def _test_signatures(change: Change, row: ScoredRow) -> None:
    """Record for each applied signature that it held, if the forecast was right, or that it did not.

    Only this tests a pattern about predictions.
    """
    for name in {name.lower() for name in row.applied or ()}:
        if signature := patterns.signature_named(change.connection, change.namespace, name):
            patterns.record_outcome(change, signature, held=_is_hit(row))


def queue_learning(change: Change) -> None:
    """Queue the learning job, if any outcome waits for it."""
    if awaiting_learning(change.connection, change.namespace, limit=1):
        enqueue_once(change.connection, kinds.LEARN_FROM_HYPOTHESES, namespace=change.namespace, label="learn")


def is_time_to_learn(change: Change) -> bool:
    """Tell whether a sweep should start learning. What a review has just resolved is left for its `--learn`."""
    closed_at = hypotheses.c.closed_at
    is_ours_or_left = (closed_at == change.now) | (closed_at < change.now - _LEARNS_UNASKED_AFTER) | closed_at.is_(None)
    return count_where(change.connection, change.namespace, hypotheses.c.awaits_learning == true(), is_ours_or_left) > 0
