"""Recall over HTTP at 10,000 and 100,000 lessons, beside mem0's search in its own process.

`python -m benchmarks.recall --small` leaves out the large bank, which takes most of the time.
"""

import statistics
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache

import numpy as np
from sqlalchemy import delete, update

from benchmarks.common import ROUNDS, show
from benchmarks.meter import family, percentile, pss_mb
from benchmarks.peers.bare_embedding import embedder
from benchmarks.peers.mem0 import mem0
from benchmarks.rig import DATABASES, Rig, rig
from hotwash.envelope import seal
from hotwash.findings import LessonFinding
from tests.support.workload import Incident, incident
from workers.delivery.inbox import load_messages, store_messages
from workers.delivery.tables import JobState, MessageState, jobs, messages
from workers.judgement.embeddings import Vector
from workers.judgement.judge import Judge
from workers.lessons.bank import deposits
from workers.lessons.extract.drafts import from_finding
from workers.lessons.tables import lessons
from workers.store.sql import in_pages

SMALL, LARGE, QUERIES = 10_000, 100_000, 200


class QuickEmbedder:
    """Embedding a large bank would take a quarter of an hour. Similar texts get one real vector, plus some noise."""

    def __init__(self) -> None:
        self.fingerprint, self._noise = embedder().fingerprint, np.random.default_rng(0)
        self._embed = cache(embedder().embed)

    def embed(self, text: str) -> Vector:
        """Of a lesson, what follows its host; of a situation, what comes before its run's number."""
        cause, _, remedy = text.partition(" Next time, ")
        vector = self._embed(remedy or cause.partition(" (run ")[0])
        noisy = vector + self._noise.normal(0, 0.015, len(vector)).astype(np.float32)
        return noisy / np.linalg.norm(noisy)


def fill(ours: Rig, incidents: Sequence[Incident], model: QuickEmbedder) -> None:
    """Fill the bank through the code that stores lessons, but with no jobs, and as already deduplicated."""
    for some in in_pages(incidents, size=1000):
        envelopes = [seal(it.message()) for it in some]
        with ours.store.change("default") as change:
            store_messages(change.connection, envelopes)
            done = update(messages).filter_by(namespace="default", state=MessageState.PENDING)
            ids = change.connection.scalars(done.values(state=MessageState.DONE).returning(messages.c.id)).all()
            candidates = [
                deposits.prepare(
                    stored, from_finding(LessonFinding(text=it.lesson), stored.message, Judge.LOCAL), model
                )
                for it, stored in zip(some, load_messages(change.connection, ids), strict=True)
            ]
            deposits.deposit(change, candidates)
            change.connection.execute(
                update(lessons).filter_by(namespace="default", settled=False).values(settled=True)
            )
            change.connection.execute(delete(jobs).filter_by(state=JobState.WAITING))


def recall_times(ours: Rig, queries: Sequence[str]) -> list[float]:
    seconds = []
    for query in queries:
        started = time.perf_counter()
        answer = ours.up.http.post("/v1/recall", json={"query": query, "limit": 5})
        seconds.append(time.perf_counter() - started)
        if not answer.raise_for_status().json()["lessons"]:
            raise SystemExit(f"Nothing was recalled for {query!r}")
    return seconds


def queries_for(round_number: int) -> list[str]:
    """None comes twice, as Hotwash keeps the vectors of recent texts."""
    return [f"{incident(it).query} (ticket {it})" for it in range(round_number * QUERIES, (round_number + 1) * QUERIES)]


def report(label: str, rounds: Sequence[Sequence[float]]) -> float:
    p50, p95 = (1000 * statistics.median(percentile(it, share) for it in rounds) for share in (50, 95))
    show(label, f"p50 {p50:.1f} ms, p95 {p95:.1f} ms")
    return p95


def compare(database: str, model: QuickEmbedder, sizes: Sequence[int]) -> None:
    small = list(map(incident, range(SMALL)))
    with ExitStack() as stack:
        theirs = stack.enter_context(mem0())
        for some in in_pages(it.lesson for it in small):
            theirs.ask("load", {"texts": some, "vectors": [model.embed(text).tolist() for text in some]})
        theirs.analyse()
        banks = {size: stack.enter_context(rig(database)) for size in sizes}
        times: dict[object, list[list[float]]] = {side: [] for side in ("mem0", *banks)}
        for size, ours in banks.items():
            fill(ours, list(map(incident, range(size))), model)
            show(
                f"The first recall at {size:,}, which builds the index",
                f"{recall_times(ours, [small[0].query])[0]:.1f} s",
            )
        for number in range(ROUNDS + 1):
            times["mem0"] += theirs.ask("search", {"queries": queries_for(number)})
            for size, ours in banks.items():
                times[size].append(recall_times(ours, queries_for(number)))
        api = banks[sizes[-1]].up.info["pids"]["api"]
        show(f"The API's memory at {sizes[-1]:,}", f"{pss_mb(family([api])):.0f} MB")
    peer = report(f"mem0 at {SMALL:,}", times["mem0"][1:])
    at_small, *at_large = (report(f"Hotwash on {database} at {size:,}", times[size][1:]) for size in banks)
    show("  p95 against mem0", f"{at_small / peer:.2f} times")
    if at_large:
        show("  p95 of the large bank against the small one", f"{at_large[0] / at_small:.2f} times")


def main() -> None:
    model = QuickEmbedder()
    for database in DATABASES:
        compare(database, model, (SMALL,) if "--small" in sys.argv else (SMALL, LARGE))


if __name__ == "__main__":
    main()
