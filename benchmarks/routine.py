"""Routine completions from XADD to their last commit, beside no-op Celery tasks on the same Redis."""

import tempfile
from contextlib import ExitStack
from itertools import count, islice
from pathlib import Path

from benchmarks.common import ROUNDS, show
from benchmarks.meter import Run, describe, median_rate
from benchmarks.peers.bare_celery import bare_celery
from benchmarks.rig import DATABASES, rig
from tests.support import workload
from tests.support.servers import RedisServer
from workers.delivery.kinds import IMMEDIATE_LEARNING, SPARK_CHECK

TASKS, COMPLETIONS, WARM_UP = 3000, 10_000, 1000
KINDS = (IMMEDIATE_LEARNING, SPARK_CHECK)
TRAFFIC = {
    "Plain routine completions": workload.plain_routine,
    "With projects, steps and conversations": workload.routine,
}


def compare(database: str) -> None:
    with ExitStack() as stack:
        redis = RedisServer(Path(stack.enter_context(tempfile.TemporaryDirectory())), "--appendonly", "yes")
        stack.callback(redis.stop)
        ours = stack.enter_context(rig(database, servers=[redis.process.pid], redis_url=redis.url))
        celery = stack.enter_context(bare_celery(redis))
        ours.time(map(workload.routine, range(-WARM_UP, 0)), until=KINDS)
        their_runs, numbers = [], count()
        our_runs: dict[str, list[Run]] = {label: [] for label in TRAFFIC}
        for _ in range(ROUNDS):
            their_runs.append(celery.time(TASKS))
            for label, message in TRAFFIC.items():
                our_runs[label].append(ours.time(map(message, islice(numbers, COMPLETIONS)), until=KINDS))
        ours.require_done(WARM_UP + next(numbers))
    show("No-op Celery tasks", describe(their_runs))
    for label, runs in our_runs.items():
        show(f"{label} on {database}", describe(runs))
        show("  Against Celery", f"{median_rate(runs) / median_rate(their_runs):.2f} times")


def main() -> None:
    for database in DATABASES:
        compare(database)


if __name__ == "__main__":
    main()
