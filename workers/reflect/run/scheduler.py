"""Start the runs that nobody asked for: by the clock, or after a routine."""

from datetime import datetime

from workers.activity.tables import active_agents
from workers.deeds import Deed
from workers.delivery.due_work import Signs, has_rows
from workers.delivery.jobs import unfinished_labels
from workers.delivery.kinds import REFLECT
from workers.reflect.ledger import ledger
from workers.reflect.run import runs
from workers.reflect.run.cadence import turn_began
from workers.reflect.tables import states
from workers.settings import Settings
from workers.store.transactions import Change


def _this_turn(settings: Settings, now: datetime) -> datetime:
    return turn_began(now=now, every_days=settings.reflect_days, hour=settings.reflect_hour, zone=settings.zone)


def signs_of_due_runs(settings: Settings, now: datetime) -> Signs:
    """Yield the signs that a namespace has an agent to enrol, or one whose turn has come."""
    yield has_rows(active_agents, runs.IS_NOT_ENROLLED)
    yield has_rows(states, _this_turn(settings, now) > runs.LAST_TURN_AT)


def start_due_runs(change: Change, settings: Settings) -> None:
    """Start a run for each agent whose turn has come and who has none under way.

    One with no phase due gets an EMPTY run with no job.
    """
    runs.enrol(change)
    turn = _this_turn(settings, change.now)
    busy = unfinished_labels(change.connection, change.namespace, REFLECT)
    due = [
        it for it in runs.load_states(change.connection, change.namespace, not_run_since=turn) if it.agent not in busy
    ]
    idle = []
    for state in due:
        # A spike needs new costs, and those make the compute phase due.
        if runs.phases_due(state, now=change.now, since=state.since):
            change.count(Deed.REFLECTION_STARTED)
            runs.start(change, state.agent, "schedule")
        else:
            idle.append(state)
    runs.record_empty(change, idle, zone=settings.zone)
    if due:
        runs.prune(change)
        ledger.prune(change)


def start_after_routine(change: Change, agent: str) -> None:
    """Start a quick run for an agent whose routine has just fired."""
    runs.enrol(change)
    change.count(Deed.REFLECTION_STARTED)
    runs.start(change, agent, "post-routine")
