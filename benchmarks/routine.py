"""Routine completions from XADD to their last commit, beside no-op Celery tasks on the same Redis."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks import workload
from benchmarks.common import ROUNDS, show
from benchmarks.meter import describe, median_rate
from benchmarks.peers.bare_celery import bare_celery
from benchmarks.rig import DATABASES, rig
from tests.support.servers import RedisServer
from workers.delivery.kinds import IMMEDIATE_LEARNING, SPARK_CHECK

TASKS, COMPLETIONS, WARM_UP = 3000, 10_000, 1000
KINDS = (IMMEDIATE_LEARNING, SPARK_CHECK)


def compare(database: str) -> None:
    with ExitStack() as stack:
        redis = RedisServer(Path(stack.enter_context(tempfile.TemporaryDirectory())), "--appendonly", "yes")
        stack.callback(redis.stop)
        ours = stack.enter_context(rig(database, servers=[redis.process.pid], redis_url=redis.url))
        celery = stack.enter_context(bare_celery(redis))
        ours.time(map(workload.routine, range(-WARM_UP, 0)), until=KINDS)
        our_runs, their_runs = [], []
        for first in range(0, ROUNDS * COMPLETIONS, COMPLETIONS):
            their_runs.append(celery.time(TASKS))
            our_runs.append(ours.time(map(workload.routine, range(first, first + COMPLETIONS)), until=KINDS))
        ours.require_done(WARM_UP + ROUNDS * COMPLETIONS)
    show("No-op Celery tasks", describe(their_runs))
    show(f"Routine completions on {database}", describe(our_runs))
    show("  Against Celery", f"{median_rate(our_runs) / median_rate(their_runs):.2f} times")


def main() -> None:
    for database in DATABASES:
        compare(database)


if __name__ == "__main__":
    main()
