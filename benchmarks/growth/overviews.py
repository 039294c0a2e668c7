"""Rows for what looks over many namespaces or agents, or over one agent's whole record."""

from itertools import count

from beat_schedule import beat_schedule
from benchmarks.growth.rows import FLAT, LINEAR, Growth, MakeBench, Work, row
from tests.support import workload
from tests.support.bench import Bench, goal
from workers.delivery.kinds import KINDS, PRUNE_JOBS
from workers.delivery.periodic import fire

# One statement still probes an index for each. A job for each would be ten times.
NO_JOB_FOR_EACH = Growth("no job for each", 4)


def _with_namespaces(bench: Bench, size: int) -> Bench:
    bench.learn(*(goal("Warm the cache before a deploy.", namespace=f"team-{it}") for it in range(size)))
    return bench


@row(NO_JOB_FOR_EACH, size=10, of="idle namespaces")
def schedules(make_bench: MakeBench, size: int) -> Work:
    """Run every schedule but the daily pruning."""
    bench, slots = _with_namespaces(make_bench(), size), count(1)

    def beat() -> None:
        for name, entry in beat_schedule.items():
            if (kind := KINDS[entry["task"]]) is not PRUNE_JOBS:
                with bench.store.write() as connection:
                    fire(connection, name, kind, bench.backend.settings, slot=next(slots))
        bench.work()

    return beat


@row(LINEAR, size=10, of="namespaces")
def scrape(make_bench: MakeBench, size: int) -> Work:
    """Answer a scrape of the metrics, which has lines for each namespace."""
    bench = _with_namespaces(make_bench(), size)
    return lambda: bench.http.get("/metrics").raise_for_status()


@row(LINEAR, size=100, of="agents")
def agents(make_bench: MakeBench, size: int) -> Work:
    """List all agents."""
    bench = make_bench()
    bench.learn(*({**workload.plain_routine(it), "agent": f"agent-{it}"} for it in range(size)))
    return lambda: bench.get("agents", limit=size)


def _with_a_record(bench: Bench, size: int) -> Bench:
    """One agent's goals, of which every tenth filed another, and so left a notice."""
    findings = ({"discoveries": [f"Renew {workload.topic(it)}"]} if it % 10 == 0 else {} for it in range(size))
    bench.learn(*(goal(findings=it, outcome_class="deep" if it else "routine") for it in findings))
    return bench


@row(FLAT, size=200, of="goals")
def standing(make_bench: MakeBench, size: int) -> Work:
    """Tell an agent where it stands, and give it its journal and its evolution log."""
    bench = _with_a_record(make_bench(goals_per_day=100_000), size)
    paths = ("standing", "journal?limit=20", "journal?limit=20&evolution=true")
    return lambda: [bench.http.get(f"/v1/agents/{it}").raise_for_status() for it in paths]


@row(FLAT, size=200, of="goals")
def claiming(make_bench: MakeBench, size: int) -> Work:
    """Claim the most pressing goal."""
    bench = _with_a_record(make_bench(goals_per_day=100_000), size)
    return lambda: bench.post("goals/claim")
