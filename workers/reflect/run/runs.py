"""Each agent's cadence, and the record of its runs."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo

from sqlalchemy import ColumnElement, Connection, Table, delete, exists, func, insert, select, update

from hotwash.errors import NotFound
from workers.activity.tables import active_agents
from workers.agents.journal import JournalLine, write_journal
from workers.delivery.job_args import ReflectArgs
from workers.delivery.jobs import NewJob, enqueue
from workers.delivery.kinds import REFLECT
from workers.delivery.tables import JobState, jobs
from workers.reflect.candidates import Candidate
from workers.reflect.detect import health
from workers.reflect.proposals import proposals
from workers.reflect.responses import (
    QUICK_TRIGGERS,
    Phase,
    ProposalStatus,
    ReflectionCounters,
    Run,
    RunDetails,
    Trigger,
)
from workers.reflect.rows import RunRow, StateRow
from workers.reflect.run.cadence import age_of, due_phases
from workers.reflect.run.progress import counts_of, progress_line
from workers.reflect.tables import proposals as proposals_table
from workers.reflect.tables import runs, states
from workers.store.declarations import fixed_age_limit
from workers.store.paging import WHOLE, Window
from workers.store.rows import all_of, first_of, one_of
from workers.store.sql import in_pages, upsert
from workers.store.transactions import Change

KEPT_FOR = fixed_age_limit(runs)
JOURNAL_EVENT = "reflect"


def _same_agent(table: Table, other: Table) -> ColumnElement[bool]:
    return (table.c.namespace == other.c.namespace) & (table.c.agent == other.c.agent)


IS_NOT_ENROLLED = ~exists().where(_same_agent(states, active_agents))
LAST_TURN_AT = func.coalesce(states.c.last_run_at, states.c.enrolled_at)


def enrol(change: Change, agents: Iterable[str] = ()) -> None:
    """Start keeping reflection's state for these agents, and for all that have been active."""
    unknown = select(active_agents.c.agent).where(active_agents.c.namespace == change.namespace, IS_NOT_ENROLLED)
    shared = {"namespace": change.namespace, "enrolled_at": change.now, "counters": {}}
    if rows := [{**shared, "agent": agent} for agent in [*agents, *change.connection.scalars(unknown)]]:
        change.connection.execute(upsert(change.connection, states).on_conflict_do_nothing(), rows)


def load_states(
    connection: Connection,
    namespace: str,
    *,
    agent: str | None = None,
    not_run_since: datetime | None = None,
    page: Window = WHOLE,
) -> list[StateRow]:
    """Return the state of a namespace's agents, by name.

    With `not_run_since`, only of those that have not had a full run, or been enrolled, since then.
    """
    accepted = select(proposals_table.c.agent).filter_by(namespace=namespace, status=ProposalStatus.ACCEPTED)
    latest_id = func.coalesce(active_agents.c.latest_id, 0).label("latest_id")
    statement = (
        select(states, latest_id, states.c.agent.in_(accepted).label("has_accepted"))
        .outerjoin_from(states, active_agents, _same_agent(states, active_agents))
        .where(states.c.namespace == namespace)
    )
    if agent is not None:
        statement = statement.where(states.c.agent == agent)
    if not_run_since is not None:
        statement = statement.where(not_run_since > LAST_TURN_AT)
    return all_of(StateRow, connection.execute(page.of(statement.order_by(states.c.agent))))


def phases_due(state: StateRow, *, now: datetime, since: datetime | None, has_spike: bool = False) -> list[Phase]:
    """Return the phases that are due for an agent whose first activity was at `since`."""
    return due_phases(
        now=now,
        age=age_of(since=since, now=now),
        has_news=state.latest_id > state.reflected_id or state.is_holding,
        has_accepted=state.has_accepted,
        has_spike=has_spike,
        last_run_at=state.last_run_at,
        last_checked_at=state.last_checked_at,
        last_digest_at=state.last_digest_at,
    )


def amend_state(change: Change, agent: str, **values: object) -> None:
    """Set these columns of an agent's state."""
    change.connection.execute(update(states).filter_by(namespace=change.namespace, agent=agent).values(values))


def record_empty(change: Change, idle: Sequence[StateRow], *, zone: tzinfo) -> None:
    """Record a finished EMPTY run for each idle agent, all at once and with no job for any of them."""
    if not idle:
        return
    shared = {
        "namespace": change.namespace,
        "trigger": "schedule",
        "state": "done",
        "at": change.now,
        "verdict": "EMPTY",
    }
    rows = []
    for state in idle:
        age = age_of(since=state.since, now=change.now)
        line = progress_line(RunDetails(), local_time=change.now.astimezone(zone), age=age, trigger="schedule")
        rows.append({**shared, "agent": state.agent, "age": age, "line": line, "details": {}})
    change.connection.execute(insert(runs), rows)
    write_journal(
        change, (JournalLine(str(it["agent"]), None, change.now, JOURNAL_EVENT, str(it["line"])) for it in rows)
    )
    advanced = {"last_run_at": change.now, "runs": states.c.runs + 1, "empty_runs": states.c.empty_runs + 1}
    for page in in_pages(state.agent for state in idle):
        these = update(states).where(states.c.namespace == change.namespace, states.c.agent.in_(page))
        change.connection.execute(these.values(advanced))


def start(change: Change, agent: str, trigger: Trigger) -> RunRow:
    """Create a run for an agent, and queue its first job."""
    row = {"namespace": change.namespace, "agent": agent, "trigger": trigger, "at": change.now, "details": {}}
    run = one_of(RunRow, change.connection.execute(insert(runs).values(**row, state="queued").returning(runs)))
    queue(change, run)
    return run


def queue(change: Change, run: RunRow, *, up_to: int | None = None) -> None:
    """Queue the next job of a run."""
    enqueue(
        change.connection, REFLECT, [NewJob(change.namespace, None, run.agent, ReflectArgs(run=run.id, up_to=up_to))]
    )


def request(change: Change, agent: str | None, *, quick: bool) -> list[Run]:
    """Start a run for a known agent at an operator's request, or with no agent for each of them."""
    enrol(change)
    known = load_states(change.connection, change.namespace, agent=agent)
    return [as_report(start(change, it.agent, "quick" if quick else "request")) for it in known]


def save(
    change: Change, run: RunRow, details: RunDetails, *, held: Sequence[Candidate] | None = None, zone: tzinfo
) -> None:
    """Store a run's verdict, age and time, with its details and the candidates that it holds.

    With `held`, even an empty one, the run waits for the language model. Otherwise it is over: it gets its journal
    line, and unless it was quick it is counted.
    """
    age, local_time = run.age or "adult", run.at.astimezone(zone)
    line = progress_line(details, local_time=local_time, age=age, trigger=run.trigger, held=len(held or ()))
    result = {"details": details.model_dump(), "line": line, "verdict": run.verdict, "age": run.age, "at": run.at}
    candidates = None if held is None else [it.model_dump(mode="json") for it in held]
    this = update(runs).where(runs.c.id == run.id)
    change.connection.execute(this.values(**result, held=candidates, state="done" if held is None else "holding"))
    if held is not None:
        return
    write_journal(
        change, (JournalLine(run.agent, None, change.now, JOURNAL_EVENT, it) for it in [*details.notes, line])
    )
    if run.trigger not in QUICK_TRIGGERS:
        [state] = load_states(change.connection, change.namespace, agent=run.agent)
        amend_state(
            change,
            run.agent,
            runs=state.runs + 1,
            empty_runs=state.empty_runs + (not details.phases),
            counters=dict(Counter(state.counters) + counts_of(details)),
        )


def prune(change: Change) -> None:
    """Delete the finished runs that are older than `KEPT_FOR`."""
    old = delete(runs).where(runs.c.namespace == change.namespace, runs.c.at < change.now - KEPT_FOR)
    change.connection.execute(old.where(runs.c.state == "done"))


def find(connection: Connection, namespace: str, run_id: int) -> RunRow:
    """Return the run with this id, or raise `NotFound`."""
    run = first_of(RunRow, connection.execute(select(runs).filter_by(namespace=namespace, id=run_id)))
    if run is None:
        raise NotFound(f"Namespace '{namespace}' has no reflection {run_id}.")
    return run


def latest(connection: Connection, namespace: str, *, agent: str | None, page: Window) -> list[RunRow]:
    """Return the latest runs of one agent or of all, the latest first."""
    statement = select(runs).filter_by(namespace=namespace, **({"agent": agent} if agent else {}))
    return all_of(RunRow, connection.execute(page.of(statement.order_by(runs.c.id.desc()))))


def as_report(run: RunRow) -> Run:
    """Describe a run for operators."""
    return Run.model_validate({**run._asdict(), **run.details})


def with_its_jobs(connection: Connection, run: RunRow) -> Run:
    """Describe a run for operators, adding what an unfinished one waits for, or why it died."""
    if run.state == "done":
        return as_report(run)
    unfinished = select(jobs).where(
        jobs.c.state.in_((JobState.DEAD, JobState.WAITING)),
        jobs.c.namespace == run.namespace,
        jobs.c.label == run.agent,
    )
    job = next((it for it in connection.execute(unfinished) if REFLECT.read_args(it.argument).run == run.id), None)
    if job and job.state == JobState.DEAD:
        return as_report(run).model_copy(update={"state": "failed", "error": job.last_error})
    return as_report(run).model_copy(update={"error": job and job.waits_for and f"It waits for {job.waits_for}."})


def flags(connection: Connection, state: StateRow) -> list[str]:
    """Return warnings about an agent's reflection: a gate may be too strict, or procedure capture is off."""
    recent = latest(connection, state.namespace, agent=state.agent, page=Window(limit=health.TAIL))
    tail = [it["triage"] for run in reversed(recent) for it in run.details.get("rulings", [])]
    capture = health.why_capture_is_off(state.counters, proposals.load(connection, state.namespace, agent=state.agent))
    return [*health.gate_flags(state.counters, tail), *filter(None, [capture])]


def describe_counters(connection: Connection, state: StateRow, *, now: datetime) -> ReflectionCounters:
    """Describe how reflection is going for an agent."""
    return ReflectionCounters(
        **{name: getattr(state, name) for name in ("agent", "since", "last_run_at")},
        age=state.since and age_of(since=state.since, now=now),
        counters={"runs": state.runs, "empty_runs": state.empty_runs, **state.counters},
        flags=flags(connection, state),
    )
