"""What `hotwash up` takes: seconds until it is ready, memory under load, and memory and CPU while it is idle.

    python -m benchmarks.footprint [IDLE_SECONDS]

The idle spell is ten minutes unless it is given. Workers rest after half of it, as they do by default.
"""

import json
import statistics
import sys
import time

from benchmarks.common import ROUNDS, service, show
from benchmarks.meter import family, metered, pss_mb
from benchmarks.model_server import model_server
from benchmarks.rig import Rig, rig
from tests.support.workload import incident
from workers.delivery.kinds import IMMEDIATE_LEARNING, KINDS

LOAD, IDLE_SECONDS = 600, 600


def seconds_until_ready() -> float:
    started = time.monotonic()
    with service():
        return time.monotonic() - started


def most_memory(ours: Rig) -> float:
    """Return the most memory in use while it learns, deduplicates and recalls."""
    incidents, weights = list(map(incident, range(LOAD))), []
    # What an agent finds itself is embedded by the spark worker, which so loads the model too.
    ours.publish(json.dumps(it.message(findings={"gaps": [it.symptom]})) for it in incidents)
    while not ours.is_through(*KINDS.values()):
        ours.up.client().recall(incidents[len(weights) % LOAD].query)
        weights.append(pss_mb(family([ours.up.process.pid])))
        time.sleep(0.2)
    return max(weights)


def recall_ms(ours: Rig, number: int) -> float:
    client, started = ours.up.client(), time.monotonic()
    client.recall(f"{incident(number).query}, once more")
    return 1000 * (time.monotonic() - started)


def measure_idle(ours: Rig, seconds: float) -> None:
    """Leave a used service alone, and show what it then holds, and how soon it answers and learns."""
    before = statistics.median(recall_ms(ours, it) for it in range(11))
    with metered(1, ours.roots) as idle:
        time.sleep(seconds)
    show("Idle afterwards, as a share of one core", f"{idle.cpu_seconds / idle.seconds:.1%}")
    show(f"PSS after {seconds:.0f} idle seconds", f"{pss_mb(family(ours.roots)):.0f} MB")
    show("The first recall then, and the median before", f"{recall_ms(ours, 11):.0f}, {before:.0f} ms")
    first, second = (ours.time([incident(LOAD + it).message()], until=[IMMEDIATE_LEARNING]) for it in (0, 1))
    show("Until the first completion then is learned, and the next", f"{first.seconds:.1f}, {second.seconds:.1f} s")


def main(idle_seconds: float) -> None:
    show("Seconds until ready", f"{statistics.median(seconds_until_ready() for _ in range(ROUNDS)):.1f}")
    with rig(idle_seconds=None if idle_seconds == IDLE_SECONDS else idle_seconds / 2) as ours:
        show("PSS of all processes, once ready", f"{pss_mb(family(ours.roots)):.0f} MB")
        show("The most under load, with both local models", f"{most_memory(ours):.0f} MB")
        measure_idle(ours, idle_seconds)
    with model_server(seconds=0) as settings, rig(**settings) as ours:
        show("The most under load, with a language model", f"{most_memory(ours):.0f} MB")


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else IDLE_SECONDS)
