"""Give a row an empty database, and measure the CPU that its work takes here and in PostgreSQL."""

import gc
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import psutil
from anyio.from_thread import start_blocking_portal

from benchmarks.growth.rows import MakeBench, Row, Work
from benchmarks.meter import family
from tests.support.bench import BENCH_SETTINGS, Bench
from tests.support.servers import PostgresServer, RedisServer
from workers.delivery.backend import Backend
from workers.settings import SQLITE_FILE, Settings
from workers.store.engine import database_url
from workers.store.migrate import migrate
from workers.store.transactions import Store

_MIN_RUNS, _MAX_RUNS, _ENOUGH_SECONDS = 3, 9, 0.5


def cost(row: Row, size: int, redis: RedisServer, postgres: PostgresServer | None) -> float:
    """Return the seconds of CPU that a row's work takes with a history of this size: the median of its runs."""
    with _empty_database(redis, postgres) as make_bench:
        work = row.build(make_bench, size)
        if postgres:  # A server that has gathered such a history has had the time to do this by itself.
            with make_bench().store.write() as connection:
                connection.exec_driver_sql("ANALYZE")
        if row.once:
            return _spent_on(work, postgres)
        work()
        runs: list[float] = []
        while len(runs) < _MIN_RUNS or (len(runs) < _MAX_RUNS and sum(runs) < _ENOUGH_SECONDS):
            runs.append(_spent_on(work, postgres))
        return statistics.median(runs)


@cache
def _migrated_sqlite() -> bytes:
    with tempfile.TemporaryDirectory() as home:
        _migrate(Settings(home=home))
        return Path(home, SQLITE_FILE).read_bytes()


@cache
def _migrate_the_template(postgres: PostgresServer) -> None:
    """Each new database is a copy of it."""
    _migrate(Settings(home=".", database_url=f"{postgres.new_database().rpartition('/')[0]}/template1"))


def _migrate(settings: Settings) -> None:
    migrate(store := Store(database_url(settings)))
    store.engine.dispose()


@contextmanager
def _empty_database(redis: RedisServer, postgres: PostgresServer | None) -> Iterator[MakeBench]:
    redis.client.flushall()
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hotwash-benchmark-")))
        portal = stack.enter_context(start_blocking_portal())
        if postgres:
            _migrate_the_template(postgres)
        else:
            (home / SQLITE_FILE).write_bytes(_migrated_sqlite())
        where = {"home": home, "redis_url": redis.url, "database_url": postgres and postgres.new_database()}

        def make_bench(**settings: Any) -> Bench:
            backend = Backend.open(Settings(**BENCH_SETTINGS | where | settings))
            stack.callback(backend.redis.close)
            stack.callback(backend.store.engine.dispose)
            bench = Bench(backend)
            bench.http.portal = portal
            return bench

        yield make_bench


def _spent_on(work: Work, postgres: PostgresServer | None) -> float:
    gc.collect(1)
    theirs, ours = _server_clocks(postgres), time.process_time()
    work()
    spent = time.process_time() - ours
    return spent + sum(seconds - theirs.get(pid, 0) for pid, seconds in _server_clocks(postgres).items())


def _server_clocks(postgres: PostgresServer | None) -> dict[int, float]:
    clocks = {}
    for process in family([postgres.pid]) if postgres else ():
        with suppress(psutil.NoSuchProcess, OSError):
            # psutil counts in hundredths of a second. Linux has a finer clock for each process, named after its id.
            is_linux = sys.platform == "linux"
            clocks[process.pid] = (
                time.clock_gettime(~process.pid << 3 | 2) if is_linux else sum(process.cpu_times()[:2])
            )
    return clocks
