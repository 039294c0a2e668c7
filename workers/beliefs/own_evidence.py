"""What the service itself knows: resolved hypotheses, research claims, and the contradictions that sparks find."""

from collections import defaultdict
from datetime import datetime
from typing import cast

from sqlalchemy import ColumnElement, select, union, update

from hotwash.claims import Level
from hotwash.messages import TruthValue
from workers.beliefs import feeds
from workers.beliefs.entries import Entry
from workers.beliefs.tables import beliefs
from workers.claims.register import with_trails
from workers.claims.tables import BELIEVED, CHANGED, WITHDRAWN, claims
from workers.hypotheses.queries import observations
from workers.hypotheses.rules.stages import CONFIRMED
from workers.hypotheses.rules.tally import NO, YES, count_up
from workers.hypotheses.tables import hypotheses
from workers.judgement.words import cited_belief
from workers.store.sql import in_pages
from workers.store.transactions import Change

OUTCOME_CONFIDENCE, SPARK_CONFIDENCE = 0.90, 0.70
HYPOTHESES_PER_JOB = 1000
_AS_BELIEF: dict[Level, tuple[TruthValue, float]] = {
    "untested": ("U", 0.50),
    "validated": ("P", 0.70),
    "confirmed": ("T", 0.90),
    "invalidated": ("F", 0.90),
}


def place_of_outcome(name: str) -> str:
    """Return the `place` of the entries that come from a hypothesis's outcome."""
    return f"hypothesis {name}"


def take_in_outcomes(change: Change) -> None:
    """Add entries for newly resolved hypotheses, one for each source that decided the outcome."""
    connection = change.connection
    waiting = select(hypotheses).filter_by(namespace=change.namespace, awaits_belief=True)
    rows = connection.execute(waiting.limit(HYPOTHESES_PER_JOB)).all()
    said = observations(connection, change.namespace, (row.name for row in rows))
    for row in rows:
        value, verdict = ("T", YES) if row.outcome == CONFIRMED else ("F", NO)
        sources = {it.source: it.pointer for it in count_up(said[row.name]).counted if it.verdict == verdict}
        new = [
            Entry(row.claim, cast(TruthValue, value), OUTCOME_CONFIDENCE, source, pointer, place_of_outcome(row.name))
            for source, pointer in (sources or {"import": None}).items()
        ]
        feeds.add_entries(change, feeds.HYPOTHESES, new, message_id=row.message_id)
    connection.execute(
        update(hypotheses).where(hypotheses.c.id.in_([row.id for row in rows])).values(awaits_belief=False)
    )
    if len(rows) == HYPOTHESES_PER_JOB:
        feeds.queue_revision(change)


def awaiting_belief(now: datetime) -> list[ColumnElement[bool]]:
    """Build the two conditions on which the beliefs have to look at a research claim: it changed, or it expired."""
    return [claims.c.in_beliefs == CHANGED, (claims.c.in_beliefs == BELIEVED) & (claims.c.expires_at <= now)]


def take_in_research_claims(change: Change) -> None:
    """Make the research claims' feed match the register, for each subject that has a changed or expired claim.

    Each is keyed with its subject; an expired one is withdrawn.
    """
    connection, ours = change.connection, select(claims).filter_by(namespace=change.namespace)
    due = union(*(ours.with_only_columns(claims.c.subject_key).where(it) for it in awaiting_belief(change.now)))
    for keys in in_pages(connection.scalars(due).all()):
        theirs = ours.where(claims.c.subject_key.in_(keys))
        new, subjects, ids_by_state = [], {}, defaultdict(list)
        for row, it in sorted(with_trails(connection, theirs, now=change.now), key=lambda found: found[0].id):
            evidence = it.evidence[-1] if it.evidence else None
            entry = Entry(f"{row.subject}: {it.claim}", *_AS_BELIEF[it.confidence], feeds.CLAIMS, evidence, it.id)
            new += [] if it.expired else [entry]
            subjects[entry.node_id] = row.subject_key
            ids_by_state[WITHDRAWN if it.expired else BELIEVED].append(row.id)
        feeds.replace_feed(change, feeds.CLAIMS, new, at=None, only=subjects.keys(), subjects=subjects)
        for state, ids in ids_by_state.items():
            for some in in_pages(ids):
                connection.execute(update(claims).where(claims.c.id.in_(some)).values(in_beliefs=state))


def known_claim(change: Change, text: str) -> str | None:
    """Return the claim of the belief that a text names by its id or its words, if there is one."""
    named = select(beliefs.c.claim).filter_by(namespace=change.namespace, node_id=cited_belief(text))
    return cast(str | None, change.connection.scalar(named))


def record_contradiction(change: Change, claim: str, *, agent: str, reason: str, goal_id: str, message_id: int) -> str:
    """Add an agent's doubt of a claim as an entry, queue a revision, and return the belief's id."""
    entry = Entry(claim, "D", SPARK_CONFIDENCE, agent, reason, f"goal {goal_id}")
    feeds.add_entries(change, feeds.SPARKS, [entry], message_id=message_id)
    feeds.queue_revision(change)
    return entry.node_id
