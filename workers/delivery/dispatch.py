"""Lease due jobs, send them to Celery, and take back the leases that run out."""

import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from celery import Celery
from sqlalchemy import ColumnElement, Connection, FromClause, ScalarSelect, Select, func, select

from workers.delivery import leases
from workers.delivery.backend import Backend
from workers.delivery.kinds import FINISH_LONG_WRITE, KINDS, JobKind
from workers.delivery.leases import Lease
from workers.delivery.results import NAMESPACE_PREFIX, show_labels
from workers.delivery.retry import SUSPECT_AFTER_ATTEMPTS
from workers.delivery.rows import InFlightRow
from workers.delivery.tables import IN_FLIGHT, JobState, jobs
from workers.delivery.wake import wait_for_wake
from workers.store.fences import fenced
from workers.store.rows import all_of
from workers.store.sql import DatabaseClock

POLL_SECONDS = 1
MAX_GIVING_WAY_SECONDS = 30
WORKER_DIED = "its worker died or stopped answering"


@dataclass
class _Load:
    """What is in flight, in leases. For the language model it is in jobs, as each is a request of its own."""

    by_pool: Counter[str] = field(default_factory=Counter)
    by_lane: Counter[tuple[JobKind[Any], str]] = field(default_factory=Counter)
    queues_with_a_suspect: set[str] = field(default_factory=set)

    def add(self, kind: JobKind[Any], namespace: str, *, size: int, is_suspect: bool) -> None:
        self.by_pool[kind.pool] += size if kind.waits_on == "model" else 1
        self.by_lane[kind, namespace] += 1
        if is_suspect:
            self.queues_with_a_suspect.add(kind.queue)


class Dispatcher:
    """Sends due jobs to Celery, within the bounds on what may be in flight.

    A lane is the jobs of one kind in one namespace.
    """

    def __init__(self, backend: Backend, app: Celery) -> None:
        self._store, self._redis, self._settings = backend.store, backend.redis, backend.settings
        self._app = app
        self._last_served: dict[tuple[JobKind[Any], str], float] = {}
        self._giving_way_since: dict[tuple[JobKind[Any], str], float] = {}
        self._database_back_at: float | None = None

    def step(self) -> None:
        """Send what is due, then wait to be woken."""
        # Stays unset if this pass fails.
        back_at, self._database_back_at = self._database_back_at or time.monotonic(), None
        with self._store.read() as connection:
            in_flight = all_of(InFlightRow, connection.execute(_IN_FLIGHT))
            lanes = _outside_fences(connection, _lanes_with_due_jobs(connection))
        self._database_back_at = back_at

        load = _Load()
        for lease in in_flight:
            # After an outage, live tasks get the time to renew before they are taken for dead.
            in_grace = lease.state == JobState.RUNNING and time.monotonic() - back_at < self._settings.lease_seconds / 2
            if not lease.expired or in_grace or not self._take_back(lease):
                is_suspect = lease.attempts >= SUSPECT_AFTER_ATTEMPTS
                load.add(KINDS[lease.task], lease.namespace, size=lease.size, is_suspect=is_suspect)
        self._send_all([lane for lane in lanes if not lane[0].gives_way_to], load)
        # Only now does it show what finds no room.
        self._send_all(
            [lane for lane in lanes if lane[0].gives_way_to and not self._gives_way(*lane, lanes, load)], load
        )
        if lost := wait_for_wake(self._redis, seconds=POLL_SECONDS):
            with self._store.write() as connection:
                leases.fail(connection, lost, reason=WORKER_DIED)
                leases.requeue_unstarted(connection, lost)

    def _send_all(self, lanes: list[tuple[JobKind[Any], str]], load: _Load) -> None:
        for granted in self._grant(lanes, load):
            self._send(granted)

    def _take_back(self, lease: InFlightRow) -> bool:
        """Release the jobs of an expired lease, or renew it where its task still waits in the queue.

        Returns False where it was renewed.
        """
        # The queue is short, since what is in flight is bounded. A message that is still in it waits for a worker,
        # and sending it again would only pile up copies.
        is_queued = lease.state == JobState.SENT and any(
            lease.lease.encode() in message for message in self._redis.lrange(KINDS[lease.task].queue, 0, -1)
        )
        with self._store.write() as connection:
            if is_queued:
                leases.renew(connection, lease.lease, JobState.SENT, seconds=self._settings.lease_seconds)
            elif lease.state == JobState.SENT:
                leases.requeue_unstarted(connection, lease.lease)
            else:
                leases.fail(connection, lease.lease, reason=WORKER_DIED)
        return not is_queued

    def _room(self, kind: JobKind[Any], namespace: str, load: _Load) -> int:
        """Return how many jobs the lane's next lease may hold."""
        if kind.one_at_a_time and load.by_lane[kind, namespace]:
            return 0
        if kind.waits_on == "model":
            return max(0, min(kind.batch_size, self._settings.llm_concurrency - load.by_pool[kind.pool]))
        return kind.batch_size if load.by_pool[kind.pool] < self._settings.max_in_flight else 0

    def _gives_way(
        self, kind: JobKind[Any], namespace: str, lanes: list[tuple[JobKind[Any], str]], load: _Load
    ) -> bool:
        """Whether a lane is held back for the backlog of the kinds that it gives way to.

        That lasts from when they have jobs that find no room until those are through, or `MAX_GIVING_WAY_SECONDS` have
        passed. Mere traffic is no backlog.
        """
        lane, now, others = (kind, namespace), time.monotonic(), [(it, namespace) for it in kind.gives_way_to]
        if any(other in lanes and not self._room(*other, load) for other in others):
            self._giving_way_since.setdefault(lane, now)
        is_busy = any(other in lanes or load.by_lane[other] for other in others)
        if is_busy and now - self._giving_way_since.get(lane, -math.inf) < MAX_GIVING_WAY_SECONDS:
            return True
        self._giving_way_since.pop(lane, None)
        return False

    def _grant(self, lanes: list[tuple[JobKind[Any], str]], load: _Load) -> list[Lease]:
        """Lease batches from these lanes while there is room.

        Namespaces take turns, so that a flood in one does not starve another.
        """
        ready = (lane for lane in lanes if self._room(*lane, load))
        turns = sorted(ready, key=lambda lane: self._last_served.get(lane, 0))
        granted: list[Lease] = []
        if not turns:
            return granted
        with self._store.write() as connection:
            while turns:
                kind, namespace = lane = turns.pop(0)
                if not (room := self._room(kind, namespace, load)):
                    continue
                allow_suspect = kind.queue not in load.queues_with_a_suspect
                seconds = self._settings.lease_seconds
                if lease := leases.grant(
                    connection, kind, namespace=namespace, seconds=seconds, allow_suspect=allow_suspect, at_most=room
                ):
                    granted.append(lease)
                    load.add(kind, namespace, size=len(lease.labels), is_suspect=lease.is_suspect)
                    self._last_served[lane] = time.monotonic()
                    turns.append(lane)
        return granted

    def _send(self, lease: Lease) -> None:
        """Send a lease to Celery as a task. If this fails, the lease runs out and the jobs are sent again."""
        self._app.send_task(
            lease.kind.task,
            args=[lease.token],
            task_id=lease.token,
            queue=lease.kind.queue,
            argsrepr=show_labels(lease.labels),
            kwargsrepr=NAMESPACE_PREFIX + lease.namespace,
        )


def _outside_fences(connection: Connection, lanes: list[tuple[JobKind[Any], str]]) -> list[tuple[JobKind[Any], str]]:
    """Leave out the lanes that have to wait for an import or a forget."""
    waiting = fenced(connection) if lanes else {}
    return [(kind, namespace) for kind, namespace in lanes if namespace not in waiting or kind is FINISH_LONG_WRITE]


_LEASE = jobs.c["lease", "state", "task", "namespace"]
_IN_FLIGHT = (
    select(
        *_LEASE,
        func.count().label("size"),
        func.max(jobs.c.attempts).label("attempts"),
        (func.max(jobs.c.lease_expires_at) < DatabaseClock()).label("expired"),
    )
    .where(jobs.c.state.in_(IN_FLIGHT), jobs.c.task.in_(KINDS))
    .group_by(*_LEASE)
)


def _first_waiting(*conditions: Callable[[FromClause], ColumnElement[bool]]) -> ScalarSelect[int]:
    """Build the id of the first waiting job that meets the conditions, in the order of the index."""
    it = jobs.alias()
    waiting = select(it.c.id).where(it.c.state == JobState.WAITING, *(condition(it) for condition in conditions))
    return waiting.order_by(*it.c["namespace", "task", "due_at"]).limit(1).scalar_subquery()


def _due_lanes() -> Select[str, str]:
    """Build a query that hops along the index, from the first waiting job of each lane to that of the next.

    So its cost depends neither on the length of a backlog nor on the number of idle namespaces.
    """
    heads = select(_first_waiting().label("id")).cte("heads", recursive=True)
    following = func.coalesce(
        _first_waiting(lambda it: it.c.namespace == jobs.c.namespace, lambda it: it.c.task > jobs.c.task),
        _first_waiting(lambda it: it.c.namespace > jobs.c.namespace),
    )

    def of_head(value: ColumnElement[Any]) -> ScalarSelect[Any]:
        # For a join, PostgreSQL may read the whole table.
        return select(value).select_from(jobs).where(jobs.c.id == heads.c.id).correlate(heads).scalar_subquery()

    heads = heads.union_all(select(of_head(following)).select_from(heads).where(heads.c.id.is_not(None)))
    lanes = select(of_head(jobs.c.task).label("task"), of_head(jobs.c.namespace)).select_from(heads)
    return lanes.where(of_head(jobs.c.due_at) <= DatabaseClock())


_DUE_LANES = _due_lanes()
_RANKS = {task: rank for rank, task in enumerate(KINDS)}


def _lanes_with_due_jobs(connection: Connection) -> list[tuple[JobKind[Any], str]]:
    due = sorted((it for it in connection.execute(_DUE_LANES) if it.task in KINDS), key=lambda it: _RANKS[it.task])
    return [(KINDS[task], namespace) for task, namespace in due]
