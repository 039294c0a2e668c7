"""Keep what sources say, and queue the resolving that it calls for."""

import re
from collections.abc import Iterable, Sequence

from sqlalchemy import insert, select

from hotwash.messages import EvidenceObserved, GoalCompleted
from workers.delivery.inbox import Stored
from workers.delivery.jobs import NewJob, enqueue
from workers.delivery.kinds import SETTLE_HYPOTHESIS
from workers.delivery.notices import notify
from workers.delivery.tables import messages
from workers.delivery.trail import Decision
from workers.goals.records import filed_goal
from workers.hypotheses.create.record import STEP
from workers.hypotheses.queries import by_name
from workers.hypotheses.rows import HypothesisRow
from workers.hypotheses.rules.stages import CONFIRMED, CORRECTED
from workers.hypotheses.rules.tally import GOAL, NO, PUBLISHED, UNCLEAR, YES, Observation, find_pointer, snippet
from workers.hypotheses.tables import evidence
from workers.hypotheses.transitions import amend
from workers.settings import Settings
from workers.store.transactions import Change

_OPPOSED = {(CONFIRMED, NO), (CORRECTED, YES)}
_ID_LIKE = re.compile(r"\w[\w./:-]*\w")


def keep(change: Change, name: str, observations: Iterable[Observation]) -> None:
    """Store evidence about a hypothesis, which need not exist yet."""
    if rows := [vars(it) for it in observations]:
        about = insert(evidence).values(namespace=change.namespace, hypothesis=name, stored_at=change.now)
        change.connection.execute(about, rows)


def queue_settling(change: Change, settings: Settings, names: Iterable[str]) -> None:
    """Queue the resolving of hypotheses, after a wait that lets other sources be heard first."""
    jobs = [NewJob(change.namespace, None, name) for name in dict.fromkeys(names)]
    enqueue(change.connection, SETTLE_HYPOTHESIS, jobs, delay=settings.settle_seconds, waits_for="further evidence")


def record_published(
    change: Change, settings: Settings, published: Sequence[Stored[EvidenceObserved]]
) -> list[Decision]:
    """Store the evidence of `evidence.observed` messages, and say what became of each."""
    observed = []
    for stored in published:
        given, detail = stored.message, stored.message.detail or ""
        pointer = find_pointer(detail, given.source) or _goal_named_in(change, f"{given.source} {detail}")
        said = Observation(
            given.source, PUBLISHED, given.verdict, detail, stored.at, pointer, given.evidence_override, stored.id
        )
        observed.append((given.hypothesis_id, said))
    return _record(change, settings, observed)


def record_goal_verdicts(
    change: Change, settings: Settings, completions: Sequence[Stored[GoalCompleted]]
) -> list[Decision]:
    """Store the verdicts that completed goals give on hypotheses, and say what became of each."""
    observed, unused = [], []
    for stored in completions:
        goal = stored.message
        if not (goal.verdict or goal.hypothesis_id):
            continue
        filed = filed_goal(change, goal.goal_id)
        name = goal.hypothesis_id or (filed.hypothesis_id if filed else None)
        if not (name and goal.verdict):
            why = "A goal counts as evidence only if it has both a hypothesis_id and a verdict."
            unused.append(Decision(stored.id, STEP, "no evidence", why))
            continue
        # A lesson quotes its evidence, so outside text is left out.
        detail = (goal.summary or goal.title) if goal.origin == "own-work" else "It read external content."
        said = Observation(f"goal {goal.goal_id}", GOAL, goal.verdict, detail, stored.at, goal.goal_id, None, stored.id)
        observed.append((name, said))
    return [*unused, *_record(change, settings, observed)] if observed else unused


def _goal_named_in(change: Change, text: str) -> str | None:
    """Return a completed goal's id that a text holds. Ids take any form, so likely words are looked up."""
    words = [word for word in _ID_LIKE.findall(text[:5000]) if not word.isalpha()]
    known = select(messages.c.subject).filter_by(namespace=change.namespace, type="goal.completed")
    return change.connection.scalar(known.where(messages.c.subject.in_(words)).limit(1)) if words else None


def _record(change: Change, settings: Settings, observed: Sequence[tuple[str, Observation]]) -> list[Decision]:
    known = by_name(change.connection, change.namespace, (name for name, _ in observed))
    decisions, to_settle = [], []
    for name, said in observed:
        keep(change, name, [said])
        if (row := known.get(name)) is None:
            detail = "No hypothesis has that id yet. The evidence is kept, and counts once one does."
        elif row.outcome:
            detail = _after_the_outcome(change, row, said)
        elif row.resolves_no_earlier_than > change.now and said.source_type != GOAL:
            detail = f"It counts once the hypothesis is due, at {row.resolves_no_earlier_than:%Y-%m-%d %H:%M} UTC."
        else:
            detail = "It counts after a short wait for other sources."
            to_settle.append(name)
        if not (said.pointer or said.override or said.verdict == UNCLEAR):
            detail += " It cannot decide by itself, as it cites nothing to verify and has no evidence_override."
        decisions.append(Decision(said.message_id or 0, STEP, f"{said.verdict} for", detail, name))
    queue_settling(change, settings, to_settle)
    return decisions


def _after_the_outcome(change: Change, row: HypothesisRow, said: Observation) -> str:
    """Flag late evidence that goes against the outcome, and return the words for the trail."""
    if (row.outcome, said.verdict) not in _OPPOSED:
        return f"The hypothesis is already {row.outcome}, so this evidence is kept and changes nothing."
    dissent = f"{said.source} says {said.verdict}: {snippet(said.detail) or 'no detail'}"
    amend(change, row, dissent=dissent)
    text = f"{row.name} is {row.outcome}, but {dissent}"
    notify(change, "hypothesis.dissent", agent=row.agent, subject_id=row.name, text=text)
    return f"The hypothesis is already {row.outcome}. That stands, and the operator is told that this disagrees."
