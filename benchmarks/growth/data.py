"""Rows for moving and forgetting a namespace, and for reading one page of a long list."""

import io
from collections.abc import Iterator
from itertools import count
from typing import Any

from benchmarks.growth.rows import FLAT, LINEAR, Growth, MakeBench, Work, row
from tests.support import workload
from tests.support.bench import Bench
from workers.admin.forget.forgetting import forget
from workers.admin.forget.scope import Scope
from workers.admin.transfer.exporting import export_namespace
from workers.admin.transfer.importing import import_namespace
from workers.store.sql import in_pages

# The database still has to put all of the rows in order. Building each of them would be ten times.
SORTED_IN_SQL = Growth("sorted in SQL", 3)
_PAGE = {"offset": 20, "limit": 50}


def _history(size: int) -> Iterator[dict[str, Any]]:
    """Yield completions by five agents. One in ten teaches a lesson."""
    for number in range(size):
        incident = workload.incident(number // 10)
        yield workload.routine(number) if number % 10 else incident.message(findings={"lessons": [incident.rule]})


def _with_history(bench: Bench, size: int) -> Bench:
    bench.learn(*_history(size))
    return bench


# These call the use cases themselves. The API would hand a large namespace to a process whose CPU is not counted.
@row(LINEAR, size=200, of="goals")
def forget_a_goal(make_bench: MakeBench, size: int) -> Work:
    """Forget one goal, which means searching the namespace for quotes of it."""
    bench, numbers = _with_history(make_bench(), size), count()
    return lambda: forget(bench.backend, Scope("default", goal_id=f"goal-{next(numbers)}"))


@row(LINEAR, size=200, of="goals", once=True)
def forget_an_agent(make_bench: MakeBench, size: int) -> Work:
    """Forget an agent that did a fifth of the goals."""
    bench = _with_history(make_bench(), size)
    return lambda: forget(bench.backend, Scope("default", agent="agent-1"))


@row(LINEAR, size=200, of="goals", once=True)
def forget_everything(make_bench: MakeBench, size: int) -> Work:
    """Forget a namespace."""
    bench = _with_history(make_bench(), size)
    return lambda: forget(bench.backend, Scope("default"))


@row(FLAT, size=200, of="goals in another namespace")
def forget_beside_others(make_bench: MakeBench, size: int) -> Work:
    """Learn from one goal in a small namespace, and forget it."""
    bench, numbers = _with_history(make_bench(), size), count()

    def learn_and_forget() -> None:
        incident = workload.incident(next(numbers))
        bench.learn(incident.message(namespace="small"))
        forget(bench.backend, Scope("small", goal_id=f"goal-{incident.number}"))

    return learn_and_forget


@row(LINEAR, size=200, of="goals", once=True)
def export_and_import(make_bench: MakeBench, size: int) -> Work:
    """Copy a namespace by way of an export."""
    bench, file = _with_history(make_bench(), size), io.BytesIO()
    return lambda: (export_namespace(bench.store, "default", file), import_namespace(bench.store, file, namespace="b"))


@row(SORTED_IN_SQL, size=100, of="filed goals")
def page_of_goals(make_bench: MakeBench, size: int) -> Work:
    """Read 50 goals, as an operator and as an agent sees them."""
    bench = make_bench()
    for numbers in in_pages(range(size), size=50):
        bench.post("goals", goals=[{"title": workload.incident(it).rule} for it in numbers])
    if len(bench.get("goals", **_PAGE)) != _PAGE["limit"]:
        raise SystemExit("The goals were not filed.")
    return lambda: (bench.get("goals", **_PAGE), bench.get("goals", agent="default", **_PAGE))


def _with_beliefs(bench: Bench, size: int) -> Bench:
    said = [
        {"claim": workload.incident(it).cause, "truth_value": "T", "source": "notes", "confidence": 0.9}
        for it in range(size)
    ]
    bench.post("beliefs/run", feeds=[{"name": "feed:notes", "entries": said}])
    return bench


@row(FLAT, size=200, of="beliefs")
def page_of_flips(make_bench: MakeBench, size: int) -> Work:
    """Read 50 of the changes to beliefs."""
    bench = _with_beliefs(make_bench(), size)
    return lambda: bench.get("beliefs/diff", start="2000-01-01", **_PAGE)


@row(SORTED_IN_SQL, size=200, of="beliefs")
def page_of_past_beliefs(make_bench: MakeBench, size: int) -> Work:
    """Read 50 beliefs as they were at a time."""
    bench = _with_beliefs(make_bench(), size)
    return lambda: bench.get("beliefs/at", time="2100-01-01", **_PAGE)
