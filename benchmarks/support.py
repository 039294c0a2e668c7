"""Recall and check over HTTP of a lesson with support 40,000, beside one with support 10."""

import statistics
import sys
import time

from benchmarks.common import ROUNDS, show
from benchmarks.rig import DATABASES, Rig, rig
from tests.support.routine import LESSON, TASK, add_support

SUPPORTS, ASKED, LIMIT = (10, 40_000), 100, 1.5


def median_ms(ours: Rig, route: str, support: int, round_number: int) -> float:
    seconds = []
    for number in range(ASKED):
        text = f"{TASK} (ticket {support + round_number * ASKED + number}, {route})"
        body = {"namespace": f"support-{support}", "query" if route == "recall" else "action": text}
        started = time.perf_counter()
        answer = ours.up.http.post(f"/v1/{route}", json=body).raise_for_status().json()
        seconds.append(time.perf_counter() - started)
        if [it["support"] for it in answer["lessons" if route == "recall" else "guardrails"]] != [support]:
            raise SystemExit(f"The lesson with support {support} was not told.")
    return 1000 * statistics.median(seconds)


def compare(database: str) -> list[float]:
    ratios = []
    with rig(database) as ours:
        for support in SUPPORTS:
            ours.up.http.post(
                "/v1/remember", json={"namespace": f"support-{support}", "text": LESSON}
            ).raise_for_status()
            ours.up.settled(f"support-{support}")
            add_support(ours.store, f"support-{support}", support - 1)
        for route in ("recall", "check"):
            rounds = [[median_ms(ours, route, it, number) for it in SUPPORTS] for number in range(ROUNDS)]
            few, many = map(statistics.median, zip(*rounds, strict=True))
            ratios.append(many / few)
            show(f"{route} on {database}, median", f"{few:.1f} and {many:.1f} ms, {ratios[-1]:.2f} times")
    return ratios


if __name__ == "__main__":
    worst = max(ratio for database in DATABASES for ratio in compare(database))
    sys.exit(f"The limit is {LIMIT} times." if worst > LIMIT else 0)
