"""Write all that a run found, in one transaction, so that a run which is killed has raised nothing."""

from collections.abc import Sequence
from datetime import datetime, time

from workers.activity.recording import day_session
from workers.deeds import Deed
from workers.delivery.job_args import ReflectArgs
from workers.delivery.jobs import NewJob, enqueue
from workers.delivery.kinds import JUDGE_CANDIDATES
from workers.delivery.notices import notify
from workers.judgement.meaning import Meaning
from workers.reflect import reasons
from workers.reflect.candidates import Candidate
from workers.reflect.ledger import ledger
from workers.reflect.ledger.extract import Kind, Note
from workers.reflect.ledger.ledger import LedgerEntry
from workers.reflect.proposals import follow_up, memory, proposals
from workers.reflect.proposals.model_review import ModelReview
from workers.reflect.proposals.submit import Gatekeeper, Prepared
from workers.reflect.responses import QUICK_TRIGGERS, Ruling, RunDetails
from workers.reflect.rows import RunRow, StateRow
from workers.reflect.run import runs
from workers.reflect.run.survey import Survey
from workers.reflect.tables import offers
from workers.settings import Settings
from workers.store.sql import upsert
from workers.store.transactions import Change

# The rest keep their evidence, and wait for the next run.
RAISED_PER_RUN = 3


def conclude(
    change: Change, settings: Settings, run: RunRow, state: StateRow, found: Survey, prepared: Sequence[Prepared]
) -> None:
    """Put a run's candidates through the gates, apply its follow-ups, and save it.

    With a language model, those that pass triage are held for a job that asks it, and asks the open questions too.
    """
    details = RunDetails(phases=found.phases, notes=list(found.notes))
    gatekeeper = Gatekeeper(change, run.agent, zone=settings.zone, run_id=run.id)
    passed: list[Prepared] = []
    held: list[Candidate] = []
    offered = 0
    for it in prepared:
        if len(passed) == RAISED_PER_RUN:
            break
        offered += 1
        if (ruling := gatekeeper.triage(it)).triage != "CREATE":
            _record(details, ruling)
        elif settings.llm and not it.candidate.lesson:
            passed.append(it)
            held.append(it.candidate)
        else:
            passed.append(it)
            _judge(change, details, gatekeeper, it, None)
    _note_offers(change, run.agent, prepared[:offered])
    details.outcomes += filter(None, [follow_up.apply(change, it) for it in found.follow_ups])
    details.notes += [f"{it.label} is deferred to the next full run." for it in found.deferred]
    details.outcomes += _note_inferences(change, settings, run, found)
    is_quick = run.trigger in QUICK_TRIGGERS
    if not is_quick:
        _advance(change, state, found, is_holding=found.is_waiting or offered < len(prepared) or bool(found.spikes))
    waits = bool(held) or found.has_questions
    if waits:
        enqueue(
            change.connection, JUDGE_CANDIDATES, [NewJob(change.namespace, None, run.agent, ReflectArgs(run=run.id))]
        )
    surveyed = run._replace(verdict="RUN" if found.phases or is_quick else "EMPTY", age=found.age, at=change.now)
    change.count(Deed.REFLECTION_RUN)
    runs.save(change, surveyed, details, held=held if waits else None, zone=settings.zone)


def conclude_held(
    change: Change,
    settings: Settings,
    run: RunRow,
    held: Sequence[tuple[Prepared, ModelReview | None]],
    answers: Sequence[Prepared],
    notes: Sequence[str],
) -> None:
    """Finish a run that waited for the language model: first its own candidates, and then the model's answers.

    Triage runs again, as the operator or a later run may have got there first.
    """
    details = RunDetails.model_validate(run.details)
    gatekeeper = Gatekeeper(change, run.agent, zone=settings.zone, run_id=run.id)

    def rule_on(it: Prepared, review: ModelReview | None) -> Ruling:
        if (ruling := gatekeeper.triage(it)).triage == "CREATE":
            return _judge(change, details, gatekeeper, it, review)
        _record(details, ruling)
        return ruling

    for it, review in held:
        rule_on(it, review)
    details.notes += notes
    for it in answers:
        if sum(past.has_passed for past in details.rulings) >= RAISED_PER_RUN:
            break
        if rule_on(it, None).has_passed:  # One that was badly cited must not keep a sound one away.
            _note_offers(change, run.agent, [it])
    change.count(Deed.CANDIDATE_JUDGED, len(held) + len(answers))
    runs.save(change, run, details, zone=settings.zone)


def _record(details: RunDetails, ruling: Ruling) -> None:
    """Add a ruling to the run's details, with a note where the operator may want one."""
    details.rulings.append(ruling)
    if ruling.triage == "DUPLICATE":
        details.notes.append(f"'{ruling.label}' was not raised again, as it repeats {ruling.reason}.")
    elif ruling.reason == reasons.COVERED_BY_SKILL:
        details.notes.append(f"{ruling.label} was done by hand, though an installed skill covers it.")
    elif ruling.reason == reasons.NO_SESSIONS:
        details.notes.append(f"{ruling.label} cites no session, and can be revisited.")


def _judge(
    change: Change, details: RunDetails, gatekeeper: Gatekeeper, it: Prepared, review: ModelReview | None
) -> Ruling:
    ruling, row = gatekeeper.judge(it, review)
    _record(details, ruling)
    if row is not None:
        change.count(Deed.PROPOSAL_RAISED)
        details.outcomes.append(f"{'asked' if proposals.is_question(row) else 'proposed'} {row.name}")
    elif ruling.judge != "SUPPRESS" and it.deposits:
        details.outcomes += memory.bank(change, it.deposits)
    return ruling


def _note_offers(change: Change, agent: str, offered: Sequence[Prepared]) -> None:
    """Record that these candidates were put to the gates, so that the next run does not repeat them.

    An open session's rows stay fresh, so that they can still graduate.
    """
    ledger.mark_offered(change, agent, (it.candidate.label for it in offered if it.candidate.is_graduate))
    owner = {"namespace": change.namespace, "agent": agent, "at": change.now}
    if rows := [{**owner, "label": it.candidate.label} for it in offered]:
        keys = ["namespace", "agent", "label"]
        statement = upsert(change.connection, offers).on_conflict_do_update(
            index_elements=keys, set_={"at": change.now}
        )
        change.connection.execute(statement, rows)


def _note_inferences(change: Change, settings: Settings, run: RunRow, found: Survey) -> list[str]:
    """Add the run's deferrals and cost spikes to the ledger, and announce the spikes.

    Returns an outcome for each spike.
    """
    entries = [
        LedgerEntry(
            it.label, it.meaning, Note(Kind.QUICK_DEFERRAL, it.label), it.rows[-1].session, it.rows[-1].at, None, run.id
        )
        for it in found.deferred
    ]
    for spike in found.spikes:
        at = min(datetime.combine(spike.day, time(12), settings.zone), change.now)
        note, meaning = Note(Kind.COST_SPIKE, str(spike)), Meaning("The daily cost spiked")
        entries.append(LedgerEntry(ledger.SPIKE_LABEL, meaning, note, day_session(spike.day), at, written_by=run.id))
    if found.spikes:
        text = f"{run.agent}: {'; '.join(map(str, found.spikes))}."
        notify(change, "cost.spike", agent=run.agent, subject_id=str(found.spikes[-1].day), text=text)
    ledger.append(change, run.agent, entries)
    return [f"cost spike on {it.day}" for it in found.spikes]


def _advance(change: Change, state: StateRow, found: Survey, *, is_holding: bool) -> None:
    """Move the agent's cursors past what this run covered, and prune its ledger."""
    values: dict[str, object] = {"since": found.since, "last_run_at": change.now}
    if "compute" in found.phases:
        values |= {"reflected_id": state.noted_id, "is_holding": is_holding}
    if "digest" in found.phases:
        values["last_digest_at"] = change.now
    if found.checked:
        values |= {"last_checked_at": change.now, "last_checked": found.checked[-1].name}
    runs.amend_state(change, state.agent, **values)
    ledger.prune(change, state.agent)
