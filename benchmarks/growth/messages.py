"""Rows for what one message costs, against a history of its own kind."""

from collections.abc import Callable, Iterator
from itertools import count, islice
from typing import Any

from benchmarks.growth.rows import FLAT, MakeBench, Work, row
from tests.support import workload
from tests.support.bench import Bench, goal
from tests.support.routine import LESSON, TASK, add_support
from workers.goals.tables import goals
from workers.hypotheses.tables import hypotheses
from workers.lessons import tables as lesson_tables
from workers.settings import Settings
from workers.spark.tables import skill_gaps
from workers.store.sql import in_pages

EMBEDDINGS = {"embedding_model": Settings.model_fields["embedding_model"].default}
_MEASURED = 10
_STORED_IN = {
    "patterns": lesson_tables.patterns,
    "discoveries": goals,
    "procedures": skill_gaps,
    "assumptions": hypotheses,
    "predictions": hypotheses,
}


def _with_findings(bench: Bench, size: int, kind: str, finding: Callable[[str], object], *, each: int = 10) -> Work:
    """Store `size` distinct findings of a kind, and return the work of taking in `_MEASURED` more."""
    findings = map(finding, map(workload.topic, count()))

    def completions(number: int) -> Iterator[dict[str, Any]]:
        return (goal(findings={kind: some}) for some in in_pages(islice(findings, number), size=each))

    bench.learn(*completions(size))
    if (stored := bench.count(_STORED_IN[kind])) < size / 2:
        raise SystemExit(f"Only {stored} of {size} {kind} were stored, so there is no history to measure against.")
    return lambda: bench.learn(*completions(_MEASURED))


def _with_messages(bench: Bench, size: int, message: Callable[[int], dict[str, Any]]) -> Work:
    messages = map(message, count())
    bench.learn(*islice(messages, size))
    return lambda: bench.learn(*islice(messages, _MEASURED))


@row(FLAT, size=200, of="routine completions")
def routine(make_bench: MakeBench, size: int) -> Work:
    """Take in 50 routine completions."""
    bench, messages = make_bench(), map(workload.routine, count())
    bench.learn(*islice(messages, size))
    return lambda: bench.learn(*islice(messages, 50))


@row(FLAT, size=100, of="patterns")
def patterns(make_bench: MakeBench, size: int) -> Work:
    """Store ten new patterns, by their words."""
    return _with_findings(make_bench(), size, "patterns", "Slow starts follow changes to {}".format)


@row(FLAT, size=50, of="patterns")
def patterns_by_meaning(make_bench: MakeBench, size: int) -> Work:
    """Store ten new patterns, with the embedding model."""
    return _with_findings(make_bench(**EMBEDDINGS), size, "patterns", "Slow starts follow changes to {}".format)


@row(FLAT, size=50, of="open goals")
def filing(make_bench: MakeBench, size: int) -> Work:
    """File ten goals."""
    return _with_findings(make_bench(goals_per_day=100_000), size, "discoveries", "Renew {}".format, each=5)


@row(FLAT, size=30, of="procedures")
def procedures(make_bench: MakeBench, size: int) -> Work:
    """Register ten procedures."""
    return _with_findings(make_bench(), size, "procedures", "Rotate {}".format, each=5)


@row(FLAT, size=20, of="assumptions")
def assumptions(make_bench: MakeBench, size: int) -> Work:
    """Record ten assumptions."""
    return _with_findings(make_bench(), size, "assumptions", "Nobody else changes {}".format, each=2)


@row(FLAT, size=20, of="open predictions")
def predictions(make_bench: MakeBench, size: int) -> Work:
    """Form ten predictions from findings."""

    def prediction(topic: str) -> dict[str, str]:
        return {"claim": f"The audit of {topic} will pass.", "criteria": "The report of the auditor."}

    return _with_findings(make_bench(), size, "predictions", prediction, each=2)


@row(FLAT, size=20, of="research claims")
def claims(make_bench: MakeBench, size: int) -> Work:
    """Save a research claim, and revise the beliefs."""
    bench, numbers = make_bench(), count()

    def save(how_many: int) -> None:
        for it in islice(numbers, how_many):
            claim = f"It relies on {workload.topic(it)}"
            bench.post("claims", subject=f"Firm {it // 5}", id=f"c{it}", claim=claim, evidence="Its own page")
        bench.work()

    save(size)
    return lambda: save(1)


@row(FLAT, size=100, of="beliefs")
def beliefs(make_bench: MakeBench, size: int) -> Work:
    """Take in a message with one claim."""
    bench = make_bench()
    said = ({"claim": f"We trust {workload.topic(it)}", "truth_value": "T", "confidence": 0.9} for it in count())
    bench.learn({"type": "beliefs.observed", "claims": list(islice(said, size))})
    return lambda: bench.learn({"type": "beliefs.observed", "claims": [next(said)]})


@row(FLAT, size=500, of="goals that support it")
def support(make_bench: MakeBench, size: int) -> Work:
    """Add ten goals to a lesson's evidence."""
    bench = make_bench()
    bench.learn(goal(LESSON))
    add_support(bench.store, "default", size)
    return lambda: bench.learn(*(goal(LESSON, title=TASK) for _ in range(_MEASURED)))


@row(FLAT, size=100, of="goals before")
def outcomes(make_bench: MakeBench, size: int) -> Work:
    """Count ten outcomes for a lesson that half of all goals apply, and judge it after a failure."""
    bench = make_bench()
    bench.learn(goal(LESSON))

    def outcome(it: int) -> dict[str, Any]:
        status = "failed" if it % 10 < 2 else "completed"
        return goal(title=f"Rotate log {it}", category="logs", status=status, applied=["guard-1"] * (it % 2))

    return _with_messages(bench, size, outcome)


@row(FLAT, size=50, of="closed sessions")
def sessions(make_bench: MakeBench, size: int) -> Work:
    """Close ten sessions."""
    return _with_messages(make_bench(), size, lambda it: {"type": "session.closed", "session_id": f"s{it}"})


@row(FLAT, size=1500, of="characters of title")
def long_title(make_bench: MakeBench, size: int) -> Work:
    """Learn 100 short lessons from one completion."""
    bench, topics = make_bench(), map(workload.topic, count())
    title = " ".join(map(workload.topic, range(size // 40)))[:size]
    return lambda: bench.learn(goal(*(f"Always check {it}." for it in islice(topics, 100)), title=title))


@row(FLAT, size=20, of="lessons")
def settling(make_bench: MakeBench, size: int) -> Work:
    """Learn ten lessons, and find and judge their neighbours, by their wording alone."""
    return _with_messages(make_bench(**EMBEDDINGS), size, lambda it: workload.incident(it).message())


@row(FLAT, size=20, of="runs with a fix")
def fixes(make_bench: MakeBench, size: int) -> Work:
    """Take in ten runs, each with a failure that all have and a new one that it fixes."""

    def run(number: int) -> dict[str, Any]:
        tool = f"{workload.host_name(number)}ctl"
        calls = {"lint": "Error: the lock is held", f"{tool} sync": f"Error: the {tool} cache is stale"}
        failed = [{"tool": "bash", "input": it, "output": error, "ok": False} for it, error in calls.items()]
        return goal(project="shop", steps=[*failed, {"tool": "bash", "input": f"{tool} sync --fresh"}])

    return _with_messages(make_bench(), size, run)
