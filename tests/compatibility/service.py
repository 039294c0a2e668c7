"""Run this checkout's service on a store, with its jobs stepped by hand."""

from contextlib import contextmanager
from datetime import UTC, datetime
from unittest.mock import patch

from anyio.from_thread import start_blocking_portal
from sqlalchemy import text

from tests.support.bench import BENCH_SETTINGS, Bench
from tests.support.servers import serving
from workers.delivery import leases
from workers.delivery.backend import Backend
from workers.settings import Settings
from workers.store import clock
from workers.store.migrate import migrate

NOW = datetime(2026, 3, 2, 12, tzinfo=UTC)
"""When every release's store is written and opened, so that nothing in it expires as the years pass."""
_SETTINGS = {
    **BENCH_SETTINGS,
    "timezone": "UTC",
    "settle_seconds": 0,
    "keep_jobs_days": 0,  # Jobs age by the database's clock, which cannot be held at `NOW`.
}
_MAX_ROUNDS = 20


@contextmanager
def opened(database_url, *, home, redis, **settings):
    """Migrate a store, and yield a bench on it at `NOW`. It has no models unless `settings` name them."""
    redis.client.flushall()
    where = {"home": home, "database_url": database_url, "redis_url": redis.url}
    backend = Backend.open(Settings(**_SETTINGS | where | settings))
    try:
        migrate(backend.store)
        with patch.object(clock, "now", lambda: NOW), start_blocking_portal() as portal:
            bench = Bench(backend)
            bench.http.portal = portal
            yield bench
    finally:
        backend.redis.close()
        backend.store.engine.dispose()


def query(bench, sql):
    """Return the rows of a query. Names of tables and columns are stable, which the modules that hold them are not."""
    with bench.store.read() as connection:
        return [tuple(row) for row in connection.execute(text(sql))]


def unfinished_jobs(bench):
    """Return the id, task and last error of each job that has yet to finish."""
    return query(bench, "SELECT id, task, last_error FROM jobs WHERE state NOT IN ('done', 'dead') ORDER BY id")


def finish_jobs(bench):
    """Run every job to its end, however long it was meant to wait and whichever worker held it."""
    with bench.store.write() as connection:
        leases.revoke_all(connection, "default")
    for _ in range(_MAX_ROUNDS):
        if not unfinished_jobs(bench):
            return
        bench.make_due()
        bench.work()
    raise AssertionError(f"these jobs do not finish: {unfinished_jobs(bench)}")


def serving_with_workers(bench):
    """Serve the API on a socket. Each request finds all earlier work done, so no program has to wait or race."""

    async def app(scope, receive, send):
        if unfinished_jobs(bench):
            finish_jobs(bench)
        await bench.serve(scope, receive, send)

    return serving(app)
