"""Proposals: raising them, the operator's decisions, and what accepting one sets in motion."""

import sys

from sqlalchemy import Connection, insert, select, update

from hotwash.errors import NotFound, Refused
from workers.activity.routines import decide_routine
from workers.activity.tables import activity
from workers.agents.journal import JournalLine, write_journal
from workers.agents.profiles import OPERATOR, purpose_versions, revise_purpose
from workers.delivery.notices import notify
from workers.goals.filing import NewGoal, Origin, file_goal
from workers.goals.records import drop_goal
from workers.goals.rules import PROPOSAL_SIGNAL
from workers.judgement.meaning import Meaning
from workers.reflect.candidates import Candidate, PurposeEdit
from workers.reflect.ledger import ledger
from workers.reflect.responses import Proposal, ProposalStatus
from workers.reflect.rows import ProposalRow
from workers.reflect.tables import proposals
from workers.store.paging import Window
from workers.store.rows import all_of, first_of, one_of
from workers.store.sql import add_to_counter
from workers.store.transactions import Change

PREFIX, QUESTION_PREFIX = "PROP", "MP"
TRANSITIONS: dict[str, tuple[ProposalStatus, ...]] = {
    ProposalStatus.PROPOSED: (ProposalStatus.ACCEPTED, ProposalStatus.DEFERRED, ProposalStatus.DISMISSED),
    ProposalStatus.DEFERRED: (ProposalStatus.ACCEPTED, ProposalStatus.DISMISSED),
    ProposalStatus.ACCEPTED: (ProposalStatus.RESOLVED, ProposalStatus.DISMISSED),
}


def is_question(row: ProposalRow) -> bool:
    """Whether a row is a micro-approval, which takes a yes or a no, and not a full proposal."""
    return row.name.startswith(QUESTION_PREFIX)


def candidate_of(row: ProposalRow) -> Candidate:
    """Return the candidate that a proposal was raised from."""
    return Candidate.model_validate(row.candidate)


def question_text(candidate: Candidate) -> str:
    """Word a candidate as a question that takes a yes or a no."""
    return f"{candidate.problem} {candidate.consequence} Proposed: {candidate.change} Yes / No"


def as_report(row: ProposalRow) -> Proposal:
    """Describe a proposal or a question for operators."""
    question = question_text(candidate_of(row)) if is_question(row) else None
    return Proposal.model_validate({**row.candidate, **row._asdict(), "id": row.name, "question": question})


def find(connection: Connection, namespace: str, name: str) -> ProposalRow:
    """Return the proposal or question with this name, in any letter case, or raise `NotFound`."""
    row = first_of(ProposalRow, connection.execute(select(proposals).filter_by(namespace=namespace, name=name.upper())))
    if row is None:
        raise NotFound(f"Namespace '{namespace}' has no proposal or question '{name}'. See `hotwash proposals list`.")
    return row


def load(
    connection: Connection,
    namespace: str,
    *,
    agent: str | None = None,
    status: ProposalStatus | None = None,
    after: str | None = None,
    limit: int | None = None,
) -> list[ProposalRow]:
    """Return a namespace's proposals and questions, the oldest first.

    `after` is the name of the last one on the previous page.
    """
    wanted = {name: value for name, value in {"agent": agent, "status": status}.items() if value is not None}
    statement = select(proposals).filter_by(namespace=namespace, **wanted)
    if after:
        statement = statement.where(proposals.c.id > find(connection, namespace, after).id)
    return all_of(ProposalRow, connection.execute(statement.order_by(proposals.c.id).limit(limit)))


def store(
    change: Change, agent: str, name: str, status: ProposalStatus, candidate: Candidate, meaning: Meaning
) -> ProposalRow:
    """Insert a candidate as a proposal or a question, and return its row."""
    row = {"namespace": change.namespace, "agent": agent, "name": name, "status": status, "created_at": change.now}
    fields = {"label": candidate.label, "candidate": candidate.model_dump(mode="json"), **meaning.as_columns()}
    return one_of(
        ProposalRow, change.connection.execute(insert(proposals).values(**row, **fields).returning(proposals))
    )


def amend(change: Change, row: ProposalRow, **values: object) -> ProposalRow:
    """Set these columns of a proposal, and return it as it now is."""
    this = update(proposals).where(proposals.c.id == row.id)
    return one_of(ProposalRow, change.connection.execute(this.values(values).returning(proposals)))


def propose(change: Change, agent: str, candidate: Candidate, meaning: Meaning) -> ProposalRow:
    """Raise a candidate as a full proposal, and notify the operator."""
    name = f"{PREFIX}-{add_to_counter(change.connection, change.namespace, PREFIX):03}"
    # Agents read notices too, so words from outside stay out of them.
    is_external = candidate.origin == "external-content"
    summary = "It rests on external content, so read it with care." if is_external else f"{candidate.title}."
    text = f"{name} (tier {candidate.tier}): {summary} See `hotwash proposals show {name}`."
    notify(change, "proposal.created", agent=agent, subject_id=name, text=text)
    return store(change, agent, name, ProposalStatus.PROPOSED, candidate, meaning)


def decide(
    change: Change, row: ProposalRow, status: ProposalStatus, *, note: str | None = None, session: str | None = None
) -> ProposalRow:
    """Move a proposal to a status: accepting it carries it out, and dismissing it drops its goal.

    Deciding the same again changes nothing. `session` is the one in which it was accepted.
    """
    if row.status == status:
        return row
    if status not in (allowed := TRANSITIONS.get(row.status, ())):
        next_step = f"It can be {', '.join(allowed[:-1])} or {allowed[-1]}." if allowed else "That is final."
        raise Refused(f"{row.name} is {row.status}, so it cannot be {status}. {next_step}")
    if status is ProposalStatus.ACCEPTED:
        row = amend(change, row, accepted_at=change.now, accepted_in=session, goal=carry_out(change, row))
    elif status is ProposalStatus.DISMISSED and row.goal:
        drop_goal(change, row.goal)
    line = f"{row.name} is {status}. {note or ''}".strip()
    write_journal(change, [JournalLine(row.agent, None, change.now, f"proposal_{status}", line, is_evolution=True)])
    return amend(change, row, status=status, status_note=note, decided_at=change.now)


def _edit_purpose(change: Change, row: ProposalRow, edit: PurposeEdit, record: int) -> None:
    """Give an agent the description that `record` suggested, unless it has had another since."""
    versions = purpose_versions(change.connection, change.namespace, row.agent, page=Window(limit=1))
    if versions and versions[0].version != edit.replaces:
        raise Refused(f"{row.agent}'s description has changed since {row.name} was drafted. Dismiss it.")
    source = change.connection.scalar(select(activity.c.message_id).filter_by(id=record))
    reason = f"An operator accepted {row.name}."
    revise_purpose(change, row.agent, edit.text, reason=reason, judged_by=OPERATOR, message_id=source)


def carry_out(change: Change, row: ProposalRow) -> str | None:
    """File a goal for an approved change, and store its routine's new config if it has one.

    Returns the goal's name, or None where a cap refused it or the change was to the agent's purpose, which is made at
    once. The agent's own files are never touched.
    """
    candidate = candidate_of(row)
    if candidate.purpose:
        _edit_purpose(change, row, candidate.purpose, candidate.records[-1])
        return None
    if candidate.routine:
        decide_routine(change, row.agent, candidate.routine, by=row.name)
    ledger.mark_offered(change, row.agent, [row.label])  # Only what comes after the fix can reopen it.
    brief = [f"{heading.capitalize()}: {'; '.join(lines)}" for heading, lines in candidate.brief.items()]
    goal = NewGoal(
        candidate.title,
        "\n".join([candidate.change, f"{candidate.problem} {candidate.consequence}", *brief]),
        f"{PROPOSAL_SIGNAL}{row.name}",
        "HIGH" if candidate.tier == 3 else "MEDIUM",
        participants=["user" if candidate.is_for_operator else row.agent],
        outcomes=[candidate.success_signal] if candidate.success_signal else [],
    )
    # The daily cap is for goals that no person has approved.
    return file_goal(change, goal, Origin(row.name, row.agent), judged_by="operator", per_day=sys.maxsize).name
