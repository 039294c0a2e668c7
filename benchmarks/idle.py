"""500 idle namespaces and 1,000 agents: CPU, a scrape and a list of agents. Exits 1 above 2% of a core."""

import json
import statistics
import sys
import time
from collections.abc import Iterator
from typing import Any

from sqlalchemy import select

from benchmarks.common import ROUNDS, show
from benchmarks.meter import metered
from benchmarks.rig import DATABASES, Rig, rig
from hotwash.stream import STREAM
from tests.support import workload
from workers.delivery.kinds import REFLECT_LOOP
from workers.delivery.periodic import queue_where_needed
from workers.delivery.tables import IN_FLIGHT, JobState, jobs
from workers.settings import Settings
from workers.store.sql import DatabaseClock

NAMESPACES, AGENTS, IDLE_SECONDS, LIMIT = 500, 1000, 120, 0.02


def history() -> Iterator[dict[str, Any]]:
    """Each namespace has a lesson and an open prediction. One has all the agents."""
    for number in range(NAMESPACES):
        about, where = workload.incident(number), {"namespace": f"team-{number}"}
        yield about.message(**where)
        predicted = {"claim": f"The {about.service} will stay up", "resolution_criteria": "No outage is reported"}
        yield {
            "type": "hypothesis.formed",
            "hypothesis_id": "up",
            "confidence": 0.8,
            "horizon": "long",
            **predicted,
            **where,
        }
    yield from ({**workload.plain_routine(number), "agent": f"agent-{number}"} for number in range(AGENTS))


def wait_until_idle(ours: Rig) -> None:
    is_due = (jobs.c.state == JobState.WAITING) & (jobs.c.due_at <= DatabaseClock()) | jobs.c.state.in_(IN_FLIGHT)
    while True:
        time.sleep(2)
        with ours.store.read() as connection:
            if not ours.up.redis.xlen(STREAM) and connection.scalar(select(jobs.c.id).where(is_due).limit(1)) is None:
                return


def seconds_for(ours: Rig, path: str) -> float:
    return statistics.median(ours.up.http.get(path).raise_for_status().elapsed.total_seconds() for _ in range(ROUNDS))


def measure(database: str) -> float:
    with rig(database) as ours:
        ours.publish(map(json.dumps, history()))
        wait_until_idle(ours)
        # Reflection enrols each new agent once, at its next slot. That is brought forward, as it is not idling.
        with ours.store.write() as connection:
            queue_where_needed(connection, REFLECT_LOOP, Settings(home=ours.up.home))
        wait_until_idle(ours)
        with metered(1, ours.roots) as idle:
            time.sleep(IDLE_SECONDS)
        show(f"Idle on {database}, as a share of one core", f"{(share := idle.cpu_seconds / idle.seconds):.1%}")
        show("  A scrape of the metrics", f"{seconds_for(ours, '/metrics'):.2f} s")
        show("  The list of agents", f"{seconds_for(ours, f'/v1/agents?limit={AGENTS}'):.2f} s")
    return share


if __name__ == "__main__":
    worst = max(map(measure, sys.argv[1:] or DATABASES))
    sys.exit(f"The limit is {LIMIT:.0%}." if worst > LIMIT else 0)
