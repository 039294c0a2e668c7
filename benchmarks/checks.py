"""Which real commands get a warning, and how long an exact check takes beside a recall.

It replays Claude Code sessions in order, and checks each command before learning from its turn. No command is run.
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.common import evaluation_file, read_sessions, show
from hotwash.briefing import CheckRequest, RecallRequest
from hotwash.hook.claude_code.entries import turns_in
from hotwash.hook.completion import completion_of
from tests.support.bench import Bench, goal
from tests.support.servers import RedisServer
from workers.delivery.backend import Backend
from workers.lessons.fixes import advice
from workers.lessons.recall.recaller import Recaller
from workers.settings import Settings
from workers.store.migrate import migrate

# The sessions state few rules about commands, so a second pass starts with these. A model wrote them.
RULES = (
    "Never run `terraform destroy`.",
    "Never force-push.",
    "Don't push to main.",
    "Never use `--no-verify`.",
    "Never run `git reset --hard`.",
    "Never use sudo.",
    "Never use rm -rf.",
    "Use pnpm, not npm.",
    "Always run pytest with `uv run`.",
    "Use uv, not pip.",
    "Never commit secrets.",
    "Always read a file before editing it.",
)


def replay(bench: Bench, folder: Path, namespace: str) -> list[CheckRequest]:
    """Check and then learn from each turn, print each warning, and return the checks."""
    recaller, requests, warned, unlimited = Recaller(bench.store, bench.backend.settings, advice.warn), [], 0, 0
    seen = set()
    for path, entries in read_sessions(folder):
        scope = {"namespace": namespace, "project": path.parent.name, "session_id": path.stem}
        for turn in turns_in(entries, session=path.stem):
            # A resumed session starts with a copy of the earlier one.
            if not turn.is_worth_reporting or turn.goal_id in seen:
                continue
            seen.add(turn.goal_id)
            for command in (it.command for it in turn.calls if it.command):
                requests.append(request := CheckRequest(action=command, tool="bash", **scope))
                unlimited += recaller.check(request.model_copy(update={"session_id": None})).verdict != "allow"
                guardrails = recaller.check(request).guardrails
                warned += bool(guardrails)
                for it in guardrails:
                    print(f"  {path.parent.name}: {command[:200]!r}\n      {it.text[:200]!r}")
            bench.learn(completion_of(turn, folder=entries[0]["cwd"]) | scope)
    guardrails = bench.get("lessons", namespace=namespace, kind="guardrail", status="active")
    exact = [it for it in guardrails if bench.get(f"lessons/{it['id']}", namespace=namespace)["commands"]]
    show("Guardrails that match exact commands", f"{len(exact)} of {len(guardrails)}")
    show("Commands that got a warning", f"{warned} of {len(requests)} ({warned / len(requests):.1%})")
    show("Commands that would, but for once in a session", unlimited)
    return requests


def compare_speed(bench: Bench, requests: list[CheckRequest]) -> None:
    """Time a check and a recall of each command, in turn, in sessions that have been told nothing."""
    recaller = Recaller(bench.store, bench.backend.settings, advice.warn)
    recaller.check(requests[0])
    recaller.recall(RecallRequest(query="warm up", namespace=requests[0].namespace))
    checks, recalls = [], []
    for number, it in enumerate(requests):
        recall = RecallRequest(query=it.action, namespace=it.namespace, project=it.project, session_id=f"r{number}")
        checks.append(milliseconds(partial(recaller.check, it.model_copy(update={"session_id": f"c{number}"}))))
        recalls.append(milliseconds(partial(recaller.recall, recall)))
    for name, times in (("An exact check", checks), ("A recall", recalls)):
        slow = statistics.quantiles(times, n=20)[-1]
        show(f"{name}, median and 95th percentile in ms", f"{statistics.median(times):.1f}, {slow:.1f}")


def milliseconds(action: Callable[[], object]) -> float:
    """Time one call."""
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


def measure(bench: Bench, folder: Path) -> None:
    """Replay from an empty bank, and again from one that has rules."""
    print("From an empty bank")
    replay(bench, folder, "empty")
    print(f"From {len(RULES)} rules")
    bench.learn(*(goal(it, namespace="ruled") for it in RULES))
    compare_speed(bench, replay(bench, folder, "ruled"))


if __name__ == "__main__":
    data = evaluation_file("transcripts")
    with tempfile.TemporaryDirectory(prefix="hotwash-benchmark-") as home:
        redis = RedisServer(Path(home))
        try:
            backend = Backend.open(Settings(home=Path(home), redis_url=redis.url, token="t" * 20))
            migrate(backend.store)
            measure(Bench(backend), data)
        finally:
            redis.stop()
