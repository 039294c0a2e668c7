"""Rows for what a recall and a check cost."""

from sqlalchemy import select, update

from benchmarks.growth.rows import FLAT, MakeBench, Work, row
from tests.support.bench import Bench, goal
from tests.support.routine import LESSON, TASK, add_support
from tests.support.workload import incident
from workers.judgement.meaning import Meaning
from workers.lessons.recall.patterns import add_meta_signature
from workers.lessons.recall.receipts import Receipt, store_receipts
from workers.lessons.tables import evidence, lessons


def _asking(bench: Bench, **fields: str) -> Work:
    def ask() -> None:
        for _ in range(10):
            bench.recall(TASK, **fields)
            bench.post("check", action=TASK, **fields)

    return ask


def _with_the_lesson(make_bench: MakeBench) -> Bench:
    bench = make_bench()
    bench.learn(goal(LESSON))
    return bench


@row(FLAT, size=4000, of="goals behind the lesson")
def recall_by_support(make_bench: MakeBench, size: int) -> Work:
    """Recall and check one lesson, ten times each."""
    bench = _with_the_lesson(make_bench)
    add_support(bench.store, "default", size)
    return _asking(bench)


@row(FLAT, size=200, of="signatures")
def recall_by_signatures(make_bench: MakeBench, size: int) -> Work:
    """Recall and check, ten times each."""
    bench = _with_the_lesson(make_bench)
    with bench.store.change("default") as change:
        message_id = change.connection.scalar(select(evidence.c.message_id))
        for it in map(incident, range(size)):
            add_meta_signature(change, Meaning(it.cause), conditions=it.title, expect=it.symptom, message_id=message_id)
    return _asking(bench)


@row(FLAT, size=2000, of="earlier briefings")
def recall_by_briefings(make_bench: MakeBench, size: int) -> Work:
    """Recall and check in a session, ten times each."""
    bench = _with_the_lesson(make_bench)
    with bench.store.write() as connection:
        told = connection.scalars(select(lessons.c.id)).all()
        earlier = [
            Receipt(namespace="default", revision=0, agent="a", session=f"s{it}", lesson_ids=told) for it in range(size)
        ]
        store_receipts(connection, earlier)
    return _asking(bench, session_id="now")


@row(FLAT, size=200, of="wordings merged into the lesson")
def recall_by_wordings(make_bench: MakeBench, size: int) -> Work:
    """Recall and check one lesson, ten times each."""
    bench = _with_the_lesson(make_bench)
    bench.learn(*(goal(incident(it).rule) for it in range(size)))
    with bench.store.change("default") as change:
        survivor = change.connection.scalar(select(lessons.c.id).filter_by(text=LESSON))
        merged = update(lessons).where(lessons.c.id != survivor)
        change.connection.execute(merged.values(status="merged", yields_to=survivor, revision=change.revision))
    return _asking(bench)
