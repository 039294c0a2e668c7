"""Whether an accepted proposal has done its job."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from hotwash.messages import Message
from workers.activity.history import History, Session
from workers.activity.recording import FIRE, GOAL, day_session
from workers.delivery.notices import notify
from workers.judgement.meaning import Meaning
from workers.judgement.words import terms
from workers.reflect.candidates import PROCEDURE_TAG, SKILL_PREFIX, Candidate
from workers.reflect.ledger.ledger import SPIKE_LABEL, ObservedPattern
from workers.reflect.problems import is_same_problem
from workers.reflect.proposals import proposals
from workers.reflect.responses import ProposalStatus
from workers.reflect.rows import ProposalRow
from workers.reflect.signals import parse_signal
from workers.store.transactions import Change

CHECKED_PER_RUN = 5
SESSIONS_CHECKED = 3
FREQUENT_UP_TO_DAYS = 14
RESOLVES_AFTER = timedelta(days=14)
SPARSE_FACTOR = 2
NUDGE_EVERY = timedelta(days=7)
_TITLE_FILLER = frozenset(terms("fix make skill routine improve find failed"))

Reader = Callable[[Sequence[Session]], Sequence[Message]]
Measurer = Callable[[datetime], Sequence[Candidate]]
"""Returns what the rules find in the work since a moment."""


class AcceptedProposal(NamedTuple):
    """What a follow-up needs of a proposal that was accepted at some time."""

    id: int
    name: str
    status: str
    label: str
    accepted_at: datetime
    accepted_in: str | None
    candidate: dict[str, Any]
    """The `Candidate` that it was raised from, as JSON."""
    meaning: Meaning


class FollowUpResult(NamedTuple):
    """What a follow-up concluded about a proposal, with a sentence that says why."""

    row: AcceptedProposal
    is_resolved: bool
    """If not, it is for the operator to judge."""
    text: str


def ever_accepted(rows: Sequence[ProposalRow]) -> list[AcceptedProposal]:
    """Return the proposals that have been accepted, with those that were resolved or dismissed since."""
    return [
        AcceptedProposal(
            it.id, it.name, it.status, it.label, it.accepted_at, it.accepted_in, it.candidate, Meaning.from_row(it)
        )
        for it in rows
        if it.accepted_at is not None
    ]


def next_in_turn(accepted: Sequence[AcceptedProposal], *, after: AcceptedProposal | None) -> list[AcceptedProposal]:
    """Return the next few proposals to check, going round in the order in which they were accepted.

    `after` is the one checked last, which may have been resolved since.
    """
    ordered = sorted(accepted, key=lambda it: (it.accepted_at, it.id))
    start = sum((it.accepted_at, it.id) <= (after.accepted_at, after.id) for it in ordered) if after else 0
    return [*ordered[start:], *ordered[:start]][:CHECKED_PER_RUN]


def check(
    row: AcceptedProposal, history: History, patterns: Sequence[ObservedPattern], read: Reader, measure: Measurer
) -> FollowUpResult | None:
    """Judge whether a proposal has worked, by its success signal or else by the absence of its pattern.

    Returns None where it is too early to say.
    """
    candidate = Candidate.model_validate(row.candidate)
    left_out = (row.accepted_in, day_session(history.day_of(row.accepted_at)))
    later = [it for it in history.closed if it.started_at > row.accepted_at and it.name not in left_out]
    if candidate.success_signal:
        signal = parse_signal(candidate.success_signal)
        if (observed := signal.observed(sorted(later, key=lambda it: it.started_at))) is None:
            is_unheard_of = len(later) >= signal.sessions and not signal.values(history.sessions)
            missing = f"Its success signal cannot be checked, as no session has a value for {signal.metric}."
            return FollowUpResult(row, False, missing) if is_unheard_of else None
        if signal.is_met_by(observed):
            return FollowUpResult(row, True, f"Its success signal is met: {signal.report(observed)}.")
        return FollowUpResult(row, False, f"Its success signal is not met: {signal.report(observed)}.")
    if candidate.purpose:
        return FollowUpResult(row, True, "The agent's description was changed.")
    if candidate.topic:
        is_time = len(later) >= SESSIONS_CHECKED and history.now - row.accepted_at >= RESOLVES_AFTER
        return _measured_again(row, measure(row.accepted_at)) if is_time else None
    checked = later[-SESSIONS_CHECKED:]
    if len(checked) < SESSIONS_CHECKED or _is_present(row, checked, history, patterns):
        return None
    if not _is_same_area(candidate, checked, history, read):
        return None
    return absence(row, cadence_days=candidate.cadence_days, now=history.now)


def _measured_again(row: AcceptedProposal, found: Sequence[Candidate]) -> FollowUpResult:
    """Say whether the rules still find it. If not, the work may only have been too little, so the operator judges."""
    if again := next((it for it in found if it.label == row.label), None):
        return FollowUpResult(row, False, f"It has gone on since it was accepted. {again.consequence}")
    text = "No rule finds it in the work since it was accepted, but that work may be too little to tell."
    return FollowUpResult(row, False, text)


def absence(row: AcceptedProposal, *, cadence_days: int | None, now: datetime) -> FollowUpResult | None:
    """Decide what a pattern's absence shows: resolved, for the operator to judge, or nothing yet.

    Three quiet sessions prove little of what was always rare, or whose cadence is unknown.
    """
    elapsed, absent = now - row.accepted_at, f"absent from the last {SESSIONS_CHECKED} sessions"
    if cadence_days is not None and cadence_days <= FREQUENT_UP_TO_DAYS:
        return FollowUpResult(row, True, f"The trouble is {absent}.") if elapsed >= RESOLVES_AFTER else None
    if elapsed < (RESOLVES_AFTER if cadence_days is None else timedelta(days=SPARSE_FACTOR * cadence_days)):
        return None
    seen = f"It appears resolved: {elapsed.days} days after it was accepted, it is {absent}."
    rarity = "How often it came up is unknown" if cadence_days is None else f"Its sightings spanned {cadence_days} days"
    return FollowUpResult(row, False, f"{seen} {rarity}, so that may be chance.")


def _is_present(
    row: AcceptedProposal, checked: Sequence[Session], history: History, patterns: Sequence[ObservedPattern]
) -> bool:
    """Whether the trouble has shown since the first of these sessions began, in an open session too."""
    since = min(it.started_at for it in checked)
    if row.label.startswith(SKILL_PREFIX):
        skill = row.label.removeprefix(SKILL_PREFIX)
        return any(it.type == GOAL and it.failed and it.name == skill and it.at >= since for it in history.events)
    return any(
        it.label == row.label or (bool(row.meaning.text) and is_same_problem(row.meaning, it.meaning))
        for it in patterns
        if it.rows[-1].at >= since
    )


def _is_same_area(candidate: Candidate, checked: Sequence[Session], history: History, read: Reader) -> bool:
    """Whether these sessions did the kind of work that the proposal is about.

    Absence means nothing where the work has moved elsewhere.
    """
    since = min(it.started_at for it in checked)
    if (routine := candidate.routine) and routine.enabled:
        return any(it.type == FIRE and it.name == routine.id and it.at >= since for it in history.events)
    if candidate.label.startswith(SKILL_PREFIX):
        return any(f"{SKILL_PREFIX}{event.name}" == candidate.label for it in checked for event in it.events)
    if candidate.routine or candidate.label == SPIKE_LABEL:
        return True
    if pool := {tag.lower() for tag in candidate.tags} - {PROCEDURE_TAG}:
        return any(pool & it.tags for it in checked)
    keywords = set(terms(candidate.title)) - _TITLE_FILLER
    said = {"title", "summary", "observations", "blockers", "lessons"}
    bodies = (" ".join(map(str, filter(None, it.model_dump(include=said).values()))) for it in read(checked))
    return any(keywords.intersection(terms(body[:5000])) for body in bodies)


def apply(change: Change, result: FollowUpResult) -> str | None:
    """Resolve the proposal, or nudge the operator about it at most once a week.

    Returns the outcome for the run's log, or None where nothing was done.
    """
    row = proposals.find(change.connection, change.namespace, result.row.name)
    if row.status != ProposalStatus.ACCEPTED:
        return None
    if result.is_resolved:
        proposals.decide(change, row, ProposalStatus.RESOLVED, note=result.text)
        text = f"{row.name} is resolved. {result.text}"
        notify(change, "proposal.resolved", agent=row.agent, subject_id=row.name, text=text)
        return f"resolved {row.name}"
    if row.reminded_at and change.now - row.reminded_at < NUDGE_EVERY:
        return None
    proposals.amend(change, row, reminded_at=change.now, status_note=result.text)
    text = f"{row.name}: {result.text} Decide with `hotwash proposals resolve {row.name}` or `dismiss`."
    notify(change, "proposal.nudge", agent=row.agent, subject_id=row.name, text=text)
    return f"nudged {row.name}"
