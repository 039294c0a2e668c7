"""Each agent's routines: as it described them, unless an operator has approved a change since."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, select

from hotwash.messages import Message, Routine, RoutineFired
from workers.activity.tables import routines
from workers.delivery.inbox import Stored
from workers.delivery.job_args import ReflectArgs
from workers.delivery.jobs import NewJob, enqueue
from workers.delivery.kinds import REFLECT
from workers.store.sql import upsert
from workers.store.transactions import Change

# The routine's own completions may be a moment behind it.
_QUICK_RUN_DELAY_SECONDS = 2


def _save(change: Change, agent: str, name: str, **values: object) -> None:
    statement = upsert(change.connection, routines).values(namespace=change.namespace, agent=agent, name=name, **values)
    change.connection.execute(
        statement.on_conflict_do_update(index_elements=["namespace", "agent", "name"], set_=values)
    )


def describe_routines(change: Change, agent: str, given: Sequence[Routine]) -> None:
    """Replace the routines that an agent has described.

    An operator's decision stands until the description changes, as an agent that sends its old config again at each
    start must not undo it.
    """
    its_own = (routines.c.namespace == change.namespace, routines.c.agent == agent)
    before = {row.name: row.described for row in change.connection.execute(select(routines).where(*its_own))}
    now = {it.id: it.model_dump(mode="json") for it in given}
    for name, config in now.items():
        if config != before.get(name):
            _save(change, agent, name, described=config, decided=None, decided_by=None)
    for name in {name for name, config in before.items() if config} - now.keys():
        change.connection.execute(delete(routines).where(*its_own, routines.c.name == name))


def decide_routine(change: Change, agent: str, config: Routine, *, by: str) -> None:
    """Store a config that an operator approved, under the name of the proposal `by`.

    Fields that `config` leaves out stay as they are.
    """
    current = next(
        (it for it in list_routines(change.connection, change.namespace, agent) if it.id == config.id), config
    )
    decided = current.model_dump(mode="json") | config.model_dump(mode="json", exclude_unset=True)
    _save(change, agent, config.id, decided=decided, decided_by=by)


def list_routines(connection: Connection, namespace: str, agent: str) -> list[Routine]:
    """Return an agent's routines by id, each as the operator decided it or else as the agent described it."""
    rows = connection.execute(select(routines).filter_by(namespace=namespace, agent=agent).order_by(routines.c.name))
    return [Routine.model_validate(row.decided or row.described) for row in rows]


def reflect_after_routines(change: Change, stored: list[Stored[Message]]) -> None:
    """Queue a quick reflection for each agent that fired a routine which has `reflect_after`."""
    fired = {(it.message.agent, it.message.routine_id) for it in stored if isinstance(it.message, RoutineFired)}
    for agent in sorted({agent for agent, _ in fired}):
        configured = list_routines(change.connection, change.namespace, agent)
        if any(it.reflect_after and (agent, it.id) in fired for it in configured):
            job = NewJob(change.namespace, None, agent, ReflectArgs(agent=agent))
            enqueue(change.connection, REFLECT, [job], delay=_QUICK_RUN_DELAY_SECONDS)
