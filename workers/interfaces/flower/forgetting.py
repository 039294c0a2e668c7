"""Take forgotten ids out of Flower's history.

The store is asked, so that a `forget` counts even if Flower was down for it, and no forgotten id has to be sent.
"""

from asyncio import to_thread

from sqlalchemy import select

from workers.delivery.tables import JobState, jobs
from workers.interfaces.flower.history import History
from workers.store.schema import namespaces
from workers.store.transactions import Store

_UNDER_WAY = -1


async def drop_forgotten_ids(history: History, store: Store) -> None:
    """In each namespace where rows were purged since the last check, keep only the ids that its jobs still name."""
    for namespace, purged_at in (await to_thread(_last_purges, store)).items():
        if history.checked.get(namespace) != purged_at:
            # Both come before the read, so that a task which arrives meanwhile is not judged by it, and can ask anew.
            tasks, history.checked[namespace] = history.tasks_of(namespace), _UNDER_WAY
            history.keep_only(await to_thread(_labels_of_jobs, store, namespace), among=tasks)
            if namespace in history.checked:
                history.checked[namespace] = purged_at


def _last_purges(store: Store) -> dict[str, int]:
    """Return the revision of each namespace's last purge, leaving out those where one is under way."""
    purged = select(*namespaces.c["name", "purged_at"]).where(namespaces.c.purged_at > 0)
    with store.read() as connection:
        return {it.name: it.purged_at for it in connection.execute(purged.where(namespaces.c.fenced_for.is_(None)))}


def _labels_of_jobs(store: Store, namespace: str) -> set[str]:
    # The index of jobs starts with their state.
    labels = select(jobs.c.label).where(jobs.c.state.in_(JobState), jobs.c.namespace == namespace).distinct()
    with store.read() as connection:
        return set(connection.scalars(labels))
