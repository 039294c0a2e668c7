"""A running service, with the means to load it and to see when it has finished."""

import json
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from sqlalchemy import select

from benchmarks.common import service
from benchmarks.meter import Run, family, metered
from hotwash.stream import FIELD, STREAM
from tests.support.servers import PostgresServer
from tests.support.up import Up
from workers.delivery.kinds import JobKind
from workers.delivery.tables import IN_FLIGHT, JobState, jobs
from workers.store.sql import in_pages

DATABASES = ("SQLite", "PostgreSQL")
_LOOK_EVERY_SECONDS = 0.05


class Rig:
    def __init__(self, up: Up, servers: list[int]) -> None:
        self.up, self.store = up, up.store()
        self.roots = [up.process.pid, *servers]

    def publish(self, bodies: Iterable[str]) -> None:
        """With XADD, as a producer in any language does."""
        for some in in_pages(bodies, size=500):
            pipeline = self.up.redis.pipeline(transaction=False)
            for body in some:
                pipeline.xadd(STREAM, {FIELD: body})
            pipeline.execute()

    def is_through(self, *kinds: JobKind) -> bool:
        """Lighter than `status`, which counts the whole backlog."""
        unfinished = select(jobs.c.id).where(
            jobs.c.state.in_((JobState.WAITING, *IN_FLIGHT)),
            jobs.c.namespace == "default",
            jobs.c.task.in_([kind.task for kind in kinds]),
        )
        if self.up.redis.xlen(STREAM):
            return False
        with self.store.read() as connection:
            return connection.scalar(unfinished.limit(1)) is None

    def wait_for(self, *kinds: JobKind) -> None:
        while not self.is_through(*kinds):
            time.sleep(_LOOK_EVERY_SECONDS)

    def time(self, messages: Iterable[dict[str, Any]], *, until: Iterable[JobKind]) -> Run:
        """From the first XADD to the commit of the last job of these kinds."""
        bodies = list(map(json.dumps, messages))
        with metered(len(bodies), self.roots) as run:
            self.publish(bodies)
            self.wait_for(*until)
        return run

    def pause(self) -> None:
        for process in family([self.up.process.pid]):
            process.suspend()

    def resume(self) -> None:
        for process in reversed(family([self.up.process.pid])):
            process.resume()

    @contextmanager
    def paused(self) -> Iterator[None]:
        self.pause()
        try:
            yield
        finally:
            self.resume()

    def require_done(self, count: int) -> None:
        counts = self.up.get("status")["messages"]
        if counts != {"done": count, "pending": 0, "dead": 0, "duplicate": 0}:
            raise SystemExit(f"{count} messages were published, but the service has {counts}.")


@contextmanager
def rig(database: str = "SQLite", *, servers: Iterable[int] = (), **settings: Any) -> Iterator[Rig]:
    """`servers` are further processes whose CPU counts as the service's."""
    with ExitStack() as stack:
        counted = list(servers)
        if database == "PostgreSQL":
            postgres = PostgresServer()
            stack.callback(postgres.stop)
            settings["database_url"] = postgres.new_database()
            counted.append(postgres.pid)
        running = Rig(stack.enter_context(service(**settings)), counted)
        stack.callback(running.resume)
        yield running
