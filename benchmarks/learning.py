"""What real agent attempts teach with no language model, and how well it is recalled."""

import statistics
import time
from collections import Counter
from typing import Any

import psutil

from benchmarks.common import evaluation_file, read_lines, service, show
from tests.support.deploy_bank import OFF_TOPIC
from tests.support.up import Up

REPLYING_AGENT = "tau-airline"
# It attempts the same tasks as another agent, under other goal ids.
TWIN_AGENT = "mbpp-rs"
UNTITLED = "untitled"


def cpu_seconds(up: Up, name: str) -> float:
    return sum(psutil.Process(up.info["pids"][name]).cpu_times()[:2])


def measure_extraction(up: Up, outcomes: list[dict[str, Any]]) -> None:
    path = evaluation_file("outcomes.jsonl")
    started = time.monotonic()
    cpu_before = cpu_seconds(up, "worker-loops")
    published = up.json("publish", path, "--wait")["published"]
    show(f"Seconds until {published} attempts can be recalled", f"{time.monotonic() - started:.1f}")

    taught = {
        completion["message"]["id"]: [
            it["text"] for it in completion["decisions"] if it["step"] == "lessons" and it["text"]
        ]
        for goal_id in {outcome["goal_id"] for outcome in outcomes}
        for completion in up.get("explain", goal_id=goal_id)["completions"]
    }
    reflections = [taught[it["id"]] for it in outcomes if it.get("summary") and it["agent"] != REPLYING_AGENT]
    replies = [taught[it["id"]] for it in outcomes if it["agent"] == REPLYING_AGENT]
    for label, group in (("Reflections", reflections), ("Replies to customers", replies)):
        show(f"{label} that gave a lesson", f"{sum(map(bool, group))} of {len(group)}")
    show("Median length of a lesson", statistics.median(len(text) for texts in reflections for text in texts))

    up.settled(seconds=900)
    show("CPU seconds of the worker that deduplicates them", f"{cpu_seconds(up, 'worker-loops') - cpu_before:.0f}")
    before = up.json("lessons", "list")
    show("Lessons", dict(Counter(lesson["status"] for lesson in before)))
    up.json("publish", path, "--wait")
    show("Publishing again left the lessons as they were", up.json("lessons", "list") == before)
    show("Messages", up.settled()["messages"])
    show("Goals filed", len(up.json("goals", "list")))
    show("Off-topic queries with an empty briefing, with titles", count_empty(up, "default"))


def count_empty(up: Up, namespace: str) -> str:
    client = up.client(namespace=namespace)
    return f"{sum(not client.recall(query).lessons for query in OFF_TOPIC)} of {len(OFF_TOPIC)}"


def measure_recall(up: Up, outcomes: list[dict[str, Any]]) -> None:
    """The queries equal the goals' titles, so the titles are left out."""
    kept = [{**outcome, "title": "Task"} for outcome in outcomes if outcome["agent"] != TWIN_AGENT]
    client = up.client(namespace=UNTITLED)
    for outcome in kept:
        client.publish(outcome)
    up.settled(UNTITLED, seconds=900)
    reflections = Counter(outcome["goal_id"] for outcome in kept if outcome.get("summary"))
    shares = []
    for query in read_lines(evaluation_file("recall-queries.jsonl")):
        goal_id = query["goal_id"]
        top_five = {lesson.id for lesson in client.recall(query["query"], limit=5).lessons}
        # A lesson holds each reflection that is evidence for it.
        evidence = [it for name in top_five for it in up.get(f"lessons/{name}", namespace=UNTITLED)["evidence"]]
        shares.append(len({it["key"] for it in evidence if it["goal_id"] == goal_id}) / reflections[goal_id])
    show(f"Recall@5 over {len(shares)} queries", f"{statistics.mean(shares):.3f}")
    show("Off-topic queries with an empty briefing, without titles", count_empty(up, UNTITLED))


if __name__ == "__main__":
    attempts = read_lines(evaluation_file("outcomes.jsonl"))
    with service() as running:
        measure_extraction(running, attempts)
        measure_recall(running, attempts)
