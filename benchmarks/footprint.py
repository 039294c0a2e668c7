"""What `hotwash up` takes: seconds until it is ready, memory under load, and CPU while it is idle."""

import json
import statistics
import time

from benchmarks.common import ROUNDS, service, show
from benchmarks.meter import family, metered, pss_mb
from benchmarks.model_server import model_server
from benchmarks.rig import Rig, rig
from benchmarks.workload import incident
from workers.delivery.kinds import KINDS

LOAD, IDLE_SECONDS = 600, 60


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


def main() -> None:
    show("Seconds until ready", f"{statistics.median(seconds_until_ready() for _ in range(ROUNDS)):.1f}")
    with rig() as ours:
        show("PSS of all processes, once ready", f"{pss_mb(family(ours.roots)):.0f} MB")
        show("The most under load, with both local models", f"{most_memory(ours):.0f} MB")
        with metered(1, ours.roots) as idle:
            time.sleep(IDLE_SECONDS)
        show("Idle afterwards, as a share of one core", f"{idle.cpu_seconds / idle.seconds:.1%}")
    with model_server(seconds=0) as settings, rig(**settings) as ours:
        show("The most under load, with a language model", f"{most_memory(ours):.0f} MB")


if __name__ == "__main__":
    main()
