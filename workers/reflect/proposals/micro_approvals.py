"""Micro-approvals: a yes or a no, one reminder, and then they expire."""

from datetime import datetime, timedelta, tzinfo

from sqlalchemy import ColumnElement

from hotwash.errors import NotFound, Refused
from hotwash.redaction import redact
from workers.deeds import Deed
from workers.delivery.due_work import has_rows
from workers.delivery.notices import notify
from workers.judgement.meaning import Meaning
from workers.reflect.candidates import Candidate
from workers.reflect.proposals import proposals
from workers.reflect.responses import Action, ProposalStatus
from workers.reflect.rows import ProposalRow
from workers.reflect.tables import proposals as proposals_table
from workers.store.sql import add_to_counter
from workers.store.transactions import Change

REMIND_AFTER, EXPIRES_AFTER = timedelta(days=1), timedelta(days=3)
_STATUS_AFTER: dict[Action, ProposalStatus] = {
    "accept": ProposalStatus.ACCEPTED,
    "defer": ProposalStatus.DEFERRED,
    "dismiss": ProposalStatus.DISMISSED,
    "resolve": ProposalStatus.RESOLVED,
}


def _tell(change: Change, kind: str, row: ProposalRow) -> None:
    candidate = proposals.candidate_of(row)
    next_step = f"Reply with `hotwash answer {row.name} yes` or `no`."
    text = f"{row.name} (tier {candidate.tier}): {proposals.question_text(candidate)}. {next_step}"
    notify(change, kind, agent=row.agent, subject_id=row.name, text=text)


def ask(change: Change, agent: str, candidate: Candidate, meaning: Meaning, *, zone: tzinfo) -> ProposalRow:
    """Store a candidate as a question for the operator, and send it as a notice."""
    day = f"{proposals.QUESTION_PREFIX}-{change.now.astimezone(zone):%Y%m%d}"
    name = f"{day}-{add_to_counter(change.connection, change.namespace, day) - 1}"
    row = proposals.store(change, agent, name, ProposalStatus.PENDING, candidate, meaning)
    _tell(change, "question.asked", row)
    return row


def needs_following_up(now: datetime) -> ColumnElement[bool]:
    """Build the sign that a namespace has a question whose reminder is due, or whose time is up."""
    it = proposals_table.c
    is_due = (it.created_at <= now - EXPIRES_AFTER) | (it.created_at <= now - REMIND_AFTER) & it.reminded_at.is_(None)
    return has_rows(proposals_table, it.status == ProposalStatus.PENDING, is_due)


def follow_up(change: Change) -> None:
    """Remind the operator once of each question that is a day old, and expire those that are three days old."""
    for row in proposals.load(change.connection, change.namespace, status=ProposalStatus.PENDING):
        if change.now - row.created_at >= EXPIRES_AFTER:
            change.count(Deed.PROPOSAL_EXPIRED)
            proposals.amend(change, row, status=ProposalStatus.EXPIRED, decided_at=change.now)
        elif change.now - row.created_at >= REMIND_AFTER and row.reminded_at is None:
            change.count(Deed.REMINDER_SENT)
            _tell(change, "question.reminder", proposals.amend(change, row, reminded_at=change.now))


def only_pending(change: Change, agent: str | None) -> ProposalRow:
    """Return the one question that waits for an answer, and raise where there is none or more than one."""
    pending = proposals.load(change.connection, change.namespace, agent=agent, status=ProposalStatus.PENDING)
    pending = [it for it in pending if change.now - it.created_at < EXPIRES_AFTER]
    if not pending:
        raise NotFound("No question is waiting for an answer.")
    if len(pending) > 1:
        names = ", ".join(it.name for it in pending[:10])
        raise Refused(f"{len(pending)} questions are waiting, so name the one that you mean: {names}.")
    return pending[0]


def answer(change: Change, row: ProposalRow, *, yes: bool, note: str | None = None) -> ProposalRow:
    """Record the operator's answer. A yes carries out a tier 1 change, and makes any other a proposal.

    The first answer stands: giving it again changes nothing, and the other one is refused.
    """
    status = ProposalStatus.APPROVED if yes else ProposalStatus.REJECTED
    if not proposals.is_question(row):
        raise Refused(f"{row.name} is a proposal, not a question. Use `hotwash proposals accept` or `dismiss`.")
    if row.status == status:
        return row
    if row.status in (ProposalStatus.APPROVED, ProposalStatus.REJECTED):
        raise Refused(f"{row.name} was already {row.status}, and that answer stands.")
    if row.status == ProposalStatus.EXPIRED or change.now - row.created_at >= EXPIRES_AFTER:
        raise Refused(f"{row.name} expired after {EXPIRES_AFTER.days} days. `hotwash proposals create` raises it anew.")
    candidate = proposals.candidate_of(row)
    if yes and candidate.tier == 1:
        row = proposals.amend(change, row, goal=proposals.carry_out(change, row))
    elif yes:
        created = proposals.propose(change, row.agent, candidate, Meaning.from_row(row))
        row = proposals.amend(change, row, became=created.name)
    return proposals.amend(change, row, status=status, status_note=note, decided_at=change.now)


def act(
    change: Change, name: str, action: Action, *, note: str | None = None, session: str | None = None
) -> ProposalRow:
    """Accept, defer, dismiss or resolve a proposal or a question, by its name.

    Accepting a question is a yes to it, and to the proposal that it creates. Dismissing one is a no.
    """
    status, note = _STATUS_AFTER[action], note and redact(note)
    row = proposals.find(change.connection, change.namespace, name)
    if proposals.is_question(row) and not row.became:
        if status not in (ProposalStatus.ACCEPTED, ProposalStatus.DISMISSED):
            raise Refused(
                f"{row.name} is a question, so it cannot be {status}. Use `hotwash answer {row.name} yes` or `no`."
            )
        row = answer(change, row, yes=status is ProposalStatus.ACCEPTED, note=note)
        if not row.became:
            return row
    if row.became:
        row = proposals.find(change.connection, change.namespace, row.became)
    return proposals.decide(change, row, status, note=note, session=session)
