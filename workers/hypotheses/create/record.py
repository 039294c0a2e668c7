"""Store new hypotheses. One that an agent publishes keeps its stated confidence."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import insert, select, update

from hotwash.messages import HypothesisFormed
from workers.activity.tables import sessions
from workers.agents.profiles import register
from workers.delivery.inbox import Stored
from workers.delivery.notices import notify
from workers.delivery.trail import Decision
from workers.hypotheses.queries import by_name, current_fit
from workers.hypotheses.rows import HypothesisRow
from workers.hypotheses.rules.stages import MIN_CLAIM_LENGTH, OPEN_STAGES, Stage, dates, first_stage
from workers.hypotheses.tables import hypotheses
from workers.hypotheses.transitions import move
from workers.judgement.meaning import Meaning
from workers.judgement.twins import Twins
from workers.judgement.words import normalise
from workers.store.rows import one_of
from workers.store.transactions import Change

STEP = "hypotheses"
OPEN_TWINS = Twins(hypotheses, hypotheses.c.outcome.is_(None))
TOO_VAGUE = f"a claim of at least {MIN_CLAIM_LENGTH} characters, with resolution_criteria, a check or evidence"
_METHOD = ("claim", "resolution_criteria", "check", "resolution_url")
_AS_GIVEN = {
    *_METHOD,
    *("agent", "horizon", "category", "confidence", "session_id", "briefing_id", "applied", "sources", "impact"),
    *("reasoning", "hypothesis_type", "evaluation_method", "research_depth", "resolves_when", "consumer"),
}


def new_row(change: Change, given: HypothesisFormed, meaning: Meaning, *, formed_at: datetime) -> dict[str, Any]:
    """Return the column values of a new hypothesis, with its first stage and dates. The caller calibrates it."""
    earliest, deadline = dates(
        given.horizon, formed_at, earliest=given.resolves_no_earlier_than, deadline=given.resolves_by
    )
    ends_with_session = given.horizon == "session" and bool(given.session_id) and not given.resolves_by
    if ends_with_session:
        closed = select(sessions.c.closed_at).filter_by(
            namespace=change.namespace, agent=given.agent, name=given.session_id
        )
        deadline = min(deadline, change.connection.scalar(closed) or deadline)
    has_method = bool(given.resolution_criteria or given.check or given.resolution_url)
    stage = first_stage(claim=given.claim, horizon=given.horizon, has_method=has_method)
    return {
        **given.model_dump(include=_AS_GIVEN),
        **meaning.as_columns(),
        "check": given.check and given.check.model_dump(exclude_defaults=True),
        "namespace": change.namespace,
        "name": given.hypothesis_id,
        "stage": stage,
        "waits_for": TOO_VAGUE if stage is Stage.DISCOVERED else None,
        "stated_confidence": given.confidence,
        "formed_at": formed_at,
        "resolves_no_earlier_than": earliest,
        "resolves_by": deadline,
        "stored_at": change.now,
        "ends_with_session": ends_with_session,
        "judged_by": "agent",
        "awaits_learning": False,
        "replay_count": 0,
    }


def store(change: Change, row: dict[str, Any]) -> HypothesisRow:
    """Insert a hypothesis, and return it as it was stored."""
    return one_of(HypothesisRow, change.connection.execute(insert(hypotheses).returning(hypotheses), row))


def store_published(change: Change, published: Sequence[tuple[Stored[HypothesisFormed], Meaning]]) -> list[Decision]:
    """Store the hypotheses that agents published, and say what became of each.

    One whose id is taken is refused, unless it only makes a vague one resolvable.
    """
    known = by_name(change.connection, change.namespace, (it.message.hypothesis_id for it, _ in published))
    agents = {it.message.agent for it, _ in published}
    fits = {agent: current_fit(change.connection, change.namespace, agent) for agent in agents}
    for agent in sorted(agents):
        register(change, agent)
    decisions = []
    for stored, meaning in published:
        given, name = stored.message, stored.message.hypothesis_id
        row = new_row(change, given, meaning, formed_at=stored.at)
        if (same := known.get(name)) is None:
            calibrated = fits[given.agent].of(given.confidence)
            known[name] = store(change, {**row, "message_id": stored.id, "calibrated_confidence": calibrated})
            needs = f" To be resolved, it needs {TOO_VAGUE}." if row["waits_for"] else ""
            worth = f"Going by the agent's record, its chance is {calibrated:.0%}."
            outcome, detail = "formed", f"It is in the stage '{row['stage']}'. {worth}{needs}"
        elif row["stage"] is Stage.ACTIVE and _only_clarifies(given, same):
            clarified = {key: row[key] for key in (*_METHOD, "waits_for")}
            known[name] = move(change, same, Stage.ACTIVE, **clarified, **meaning.as_columns())
            OPEN_TWINS.note_rewrite(change)
            outcome, detail = "activated", "It can now be resolved. It keeps its first confidence and dates."
        else:
            outcome, detail = "refused", f"{same.agent} already formed '{name}', and a forecast is never rewritten."
            notify(change, "hypothesis.refused", agent=given.agent, subject_id=name, text=f"{detail} Use a new id.")
        decisions.append(Decision(stored.id, STEP, outcome, detail, name))
    return decisions


def _only_clarifies(given: HypothesisFormed, row: HypothesisRow) -> bool:
    is_the_same_forecast = given.agent == row.agent and given.confidence in (row.confidence, row.stated_confidence)
    keeps_its_claim = len(row.claim) < MIN_CLAIM_LENGTH or normalise(given.claim) == normalise(row.claim)
    return row.stage == Stage.DISCOVERED and is_the_same_forecast and keeps_its_claim


def end_session(change: Change, agent: str, session_id: str, *, at: datetime) -> None:
    """Make a session's close the deadline of the hypotheses that were to resolve in it."""
    theirs = update(hypotheses).filter_by(
        namespace=change.namespace, agent=agent, session_id=session_id, ends_with_session=True
    )
    change.connection.execute(theirs.where(hypotheses.c.stage.in_(OPEN_STAGES)).values(resolves_by=at))
