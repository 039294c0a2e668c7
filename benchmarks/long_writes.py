"""Recall and check over HTTP, idle and while 40,000 goals are imported and forgotten.

Another namespace is asked, and is sent a completion twice a second. During the forget of one goal, that goal's own
namespace is asked too. It exits 1 on a failed request, or where a p95 is over 5 times that of the idle service.
`--more` adds the other long work, and about as much time again.
"""

import argparse
import json
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.common import show
from benchmarks.rig import DATABASES, Rig, rig
from tests.support import workload
from workers.admin.flow import quantile

LIMIT = 5
_LESSONS, _IDLE_SECONDS = 300, 6
_ASK_EVERY_SECONDS, _PUBLISH_EVERY_SECONDS = 0.02, 0.5
_ASKED, _LARGE = "shop", "default"
_SETTINGS: dict[str, Any] = {"entailment_model": "off"}
_numbers = count(1_000_000)


class Traffic:
    """What agents saw during one piece of work: the seconds that each kind of request took, and the failures."""

    def __init__(self, service: Rig, namespaces: tuple[str, ...]) -> None:
        self._http, self._namespaces, self._ended = service.up.http, namespaces, threading.Event()
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.failures: list[str] = []

    def during(self, work: Callable[[], object]) -> float:
        """Ask and publish for as long as the work lasts, and return its seconds."""
        with ThreadPoolExecutor() as pool:
            agents, began = [pool.submit(self._ask), pool.submit(self._publish)], time.monotonic()
            try:
                work()
            finally:
                took = time.monotonic() - began
                self._ended.set()
            for agent in agents:
                agent.result()
        return took

    def _post(self, path: str, namespace: str, body: dict[str, Any], *, label: str | None = None) -> Any:
        began = time.perf_counter()
        response = self._http.post(f"/v1/{path}", params={"namespace": namespace}, json=body)
        if label:
            self.seconds[label].append(time.perf_counter() - began)
        if not response.is_success:
            self.failures.append(f"{path}: {response.status_code} {response.text}")
        return response.json()

    def _ask(self) -> None:
        for number in count():
            incident = workload.incident(number % _LESSONS)
            for namespace in self._namespaces:
                where = "" if namespace == _ASKED else " in its own namespace"
                if not self._post("recall", namespace, {"query": incident.query}, label=f"recall{where}").get(
                    "lessons"
                ):
                    self.failures.append(f"recall{where} found nothing")
                self._post("check", namespace, {"action": incident.title}, label=f"check{where}")
            if self._ended.wait(_ASK_EVERY_SECONDS):
                return

    def _publish(self) -> None:
        while not self._ended.wait(_PUBLISH_EVERY_SECONDS):
            began = time.perf_counter()
            keys = self._post("events", _ASKED, workload.routine(next(_numbers))).get("keys", [])
            while "pending" in self._post("events/fates", _ASKED, {"keys": keys}).values():
                time.sleep(0.05)
            self.seconds["learning"].append(time.perf_counter() - began)

    def p95(self, label: str) -> float:
        return quantile(sorted(self.seconds[label]), 0.95)


def _export(service: Rig, path: Path) -> None:
    with service.up.http.stream("GET", "/v1/export", timeout=None) as response, path.open("wb") as file:
        file.writelines(response.raise_for_status().iter_bytes())


def _import(service: Rig, path: Path, namespace: str) -> None:
    with path.open("rb") as file:
        service.up.http.post(
            "/v1/import", params={"namespace": namespace}, content=file, timeout=None
        ).raise_for_status()


def _forget(service: Rig, **what: object) -> None:
    service.up.http.post("/v1/forget", json=what, timeout=None).raise_for_status()


def _make_exports(folder: Path, goals: int) -> None:
    """Have a service learn a small history and then a large one, and export each."""
    lessons = (workload.incident(it) for it in range(_LESSONS))
    with rig(**_SETTINGS) as service:
        service.time((it.message(findings={"lessons": [it.rule]}) for it in lessons), until=())
        service.up.settled(seconds=600)
        _export(service, folder / "small")
        service.time(map(workload.routine, range(goals - _LESSONS)), until=())
        while not service.up.get("status")["idle"]:
            time.sleep(2)
        service.require_done(goals)
        _export(service, folder / "large")


def _other_work(service: Rig) -> dict[str, Callable[[], object]]:
    def post(path: str, body: object) -> None:
        service.up.http.post(f"/v1/{path}?namespace=other", json=body, timeout=None).raise_for_status()

    incidents = list(map(workload.incident, range(5000)))
    rules = {"path": "rules.jsonl", "text": "\n".join(json.dumps({"text": it.rule}) for it in incidents[:2000])}
    said = [{"claim": it.cause, "truth_value": "T", "confidence": 0.9, "source": "notes"} for it in incidents]
    batch = list(map(workload.routine, range(1000)))
    return {
        "five requests of 1,000 messages": lambda: [post("events", batch) for _ in range(5)],
        "a feed of 5,000 beliefs": partial(post, "beliefs/run", {"feeds": [{"name": "feed:notes", "entries": said}]}),
        "a file of 2,000 lessons": partial(post, "lesson-files", {"files": [rules]}),
    }


def _measure(service: Rig, folder: Path, *, more: bool) -> list[str]:
    """Run each piece of work under traffic, print the figures, and return the names of those that missed."""
    _import(service, folder / "small", _ASKED)
    Traffic(service, (_ASKED,)).during(partial(time.sleep, 2))  # The model and the index are loaded.
    idle = Traffic(service, (_ASKED,))
    idle.during(partial(time.sleep, _IDLE_SECONDS))
    missed = [] if _report("idle", _IDLE_SECONDS, idle, idle) else ["idle"]

    def run(name: str, work: Callable[[], object], *also_asked: str) -> None:
        traffic = Traffic(service, (_ASKED, *also_asked))
        missed.extend([] if _report(name, traffic.during(work), traffic, idle) else [name])

    run("import", partial(_import, service, folder / "large", _LARGE))
    Traffic(service, (_LARGE,)).during(lambda: None)
    run("forget of one goal", partial(_forget, service, goal_id="goal-7"), _LARGE)
    if more:
        run("export", partial(_export, service, folder / "again"))
        run("forget of an agent, with a fifth of the goals", partial(_forget, service, agent="agent-1"))
    run("forget of everything", partial(_forget, service, everything=True))
    for name, work in _other_work(service).items() if more else ():
        run(name, work)
    return missed


def _report(name: str, seconds: float, traffic: Traffic, idle: Traffic) -> bool:
    """Print one piece of work's figures, and return whether they are within the limit."""
    show(f"  {name}", f"{seconds:.1f} s, {len(traffic.failures)} failures {traffic.failures[:1] or ''}")
    is_within = not traffic.failures
    for label, times in sorted(traffic.seconds.items()):
        ratio = traffic.p95(label) / idle.p95(label.split()[0])
        is_within &= ratio <= LIMIT or label == "learning"
        figures = f"p95 {1000 * traffic.p95(label):,.0f} ms, {ratio:.1f} times idle; worst {1000 * max(times):,.0f} ms"
        show(f"    {label} ({len(times):,})", figures)
    return is_within


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.long_writes", description=__doc__)
    parser.add_argument("--goals", type=int, default=40_000)
    parser.add_argument(
        "--database", choices=DATABASES, default="SQLite", help="SQLite has one lock for all namespaces"
    )
    parser.add_argument("--more", action="store_true", help="also an export, an agent, lesson files and beliefs")
    parser.add_argument("--exports", type=Path, help="a folder that keeps the histories for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="hotwash-benchmark-") as scratch:
        folder = (options.exports or Path(scratch)) / str(options.goals)
        if not (folder / "large").exists():
            folder.mkdir(parents=True, exist_ok=True)
            _make_exports(folder, options.goals)
        show(f"An export of {options.goals:,} goals", f"{(folder / 'large').stat().st_size / 1e6:,.0f} MB")
        print(options.database, flush=True)
        with rig(options.database, **_SETTINGS) as service:
            missed = _measure(service, folder, more=options.more)
    sys.exit(f"Missed: {'; '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
