"""A backlog of 200,000 routine completions against one of 20,000: the rate, and the most memory."""

import json
import time

from benchmarks.common import ROUNDS, show
from benchmarks.meter import Run, describe, family, median_rate, metered, pss_mb
from benchmarks.rig import DATABASES, Rig, rig
from tests.support import workload
from workers.delivery.kinds import IMMEDIATE_LEARNING, SPARK_CHECK

SMALL, LARGE, WARM_UP = 20_000, 200_000, 2000
KINDS = (IMMEDIATE_LEARNING, SPARK_CHECK)
_WEIGH_EVERY_TURNS, _TURN_SECONDS = 30, 0.1


def drain(ours: Rig, size: int) -> tuple[Run, float, float]:
    """Also returns the most MB that Hotwash's own processes took, and that Redis did."""
    redis = ours.up.info["pids"]["redis"]
    bodies = [json.dumps(workload.plain_routine(number)) for number in range(size)]
    weights, turn = [], 0
    with metered(size, ours.roots) as run:
        ours.publish(bodies)  # Many times as fast as they are applied, so nearly all of them wait.
        while not ours.is_through(*KINDS):
            if turn % _WEIGH_EVERY_TURNS == 0:
                own = [it for it in family([ours.up.process.pid]) if it.pid != redis]
                weights.append((pss_mb(own), pss_mb(family([redis]))))
            time.sleep(_TURN_SECONDS)
            turn += 1
    ours.require_done(WARM_UP + size)
    return run, max(own for own, _ in weights), max(its for _, its in weights)


def compare(database: str) -> None:
    drains: dict[int, list[tuple[Run, float, float]]] = {SMALL: [], LARGE: []}
    for size in (SMALL, LARGE) * ROUNDS:
        # Nothing here needs a model, and beat's sweep would load one in the middle of some runs.
        with rig(database, embedding_model="off") as ours:
            ours.time(map(workload.plain_routine, range(-WARM_UP, 0)), until=KINDS)
            drains[size].append(drain(ours, size))
    rates = []
    for size, results in drains.items():
        runs, own, redis = zip(*results, strict=True)
        rates.append(median_rate(runs))
        show(f"{size:,} on {database}", f"{describe(runs)}; {max(own):.0f} MB, and Redis {max(redis):.0f} MB")
    show("  The large one's rate against the small one's", f"{rates[1] / rates[0]:.0%}")


def main() -> None:
    for database in DATABASES:
        compare(database)


if __name__ == "__main__":
    main()
