"""From `publish` until recall gives the lesson: on an idle service, and while another namespace is flooded."""

import json
import statistics
import time
from collections.abc import Iterable

from benchmarks.common import show
from benchmarks.meter import percentile
from benchmarks.rig import DATABASES, Rig, rig
from tests.support.workload import incident
from workers.delivery.kinds import IMMEDIATE_LEARNING

WARM_UP, IDLE, FLOODED, FLOOD = 10, 60, 10, 10_000
_ASK_EVERY_SECONDS = 0.005


def seconds_until_recalled(ours: Rig, numbers: Iterable[int], *, namespace: str, is_idle: bool) -> list[float]:
    client, seconds = ours.up.client(namespace=namespace), []
    for it in map(incident, numbers):
        if is_idle:
            ours.up.settled(namespace)
        time.sleep(0.2)
        started = time.perf_counter()
        client.publish(it.message())
        while not any(lesson.source_goals == [f"goal-{it.number}"] for lesson in client.recall(it.cause).lessons):
            time.sleep(_ASK_EVERY_SECONDS)
        seconds.append(time.perf_counter() - started)
    return seconds


def measure(database: str) -> None:
    with rig(database) as ours:
        idle = seconds_until_recalled(ours, range(WARM_UP + IDLE), namespace="quiet", is_idle=True)[WARM_UP:]
        show(
            f"Idle, on {database}",
            f"p50 {1000 * percentile(idle, 50):.0f} ms, p95 {1000 * percentile(idle, 95):.0f} ms",
        )
        ours.publish(json.dumps(incident(number).message()) for number in range(FLOOD))
        flooded = seconds_until_recalled(ours, range(1000, 1000 + FLOODED), namespace="quiet", is_idle=False)
        if ours.is_through(IMMEDIATE_LEARNING):
            raise SystemExit("The flood was over too soon to show anything.")
    summary = f"median {statistics.median(flooded):.1f} s, slowest {max(flooded):.1f} s"
    show(f"  Behind {FLOOD:,} deep completions of another namespace", summary)


def main() -> None:
    for database in DATABASES:
        measure(database)


if __name__ == "__main__":
    main()
