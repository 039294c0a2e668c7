"""End the tasks of a worker that was killed, which Flower would otherwise show as running for ever."""

from asyncio import to_thread

from sqlalchemy import select

from workers.delivery.tables import IN_FLIGHT, jobs
from workers.interfaces.flower.history import History
from workers.store.transactions import Store


class LostTasks:
    """Compares Flower's unfinished tasks with the leases in the store. A task's id is its lease."""

    def __init__(self, history: History, store: Store) -> None:
        self._history, self._store = history, store
        self._suspects: set[str] = set()

    async def check(self) -> None:
        """End the tasks that held no lease at two checks in a row. After one, the report may be on its way."""
        unfinished = self._history.unfinished()
        without_a_lease = unfinished and unfinished - await to_thread(self._leases)
        for uuid in without_a_lease & self._suspects & self._history.unfinished():
            self._history.end_as_lost(uuid)
        self._suspects = without_a_lease

    def _leases(self) -> set[str]:
        with self._store.read() as connection:
            return set(connection.scalars(select(jobs.c.lease).where(jobs.c.state.in_(IN_FLIGHT)).distinct()))
