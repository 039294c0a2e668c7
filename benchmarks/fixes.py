"""How often the fix for a failed call is ready in time, on real runs that are replayed in order.

Each run is scored before it is learned from. What counts as a repeat, and as a right fix, is decided here from the
steps' text, with no help from the miner's signatures or its parser. It writes 40 fixes to `fixes-sheet.json`, for a
reader to judge.
"""

import gzip
import json
import random
import re
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import URL, select

from benchmarks.common import evaluation_file, service, show
from hotwash.briefing import CheckRequest, RemedyRequest
from hotwash.envelope import seal
from hotwash.experience import steps_of
from hotwash.messages import GoalCompleted
from workers.admin.tables import metadata  # noqa: F401
from workers.delivery.inbox import load_messages, store_applied
from workers.lessons.bank.operator_actions import decide
from workers.lessons.fixes.advice import remedy, warning_before
from workers.lessons.fixes.learning import learn_fixes, mine_completion
from workers.lessons.fixes.mining import mine
from workers.lessons.recall.receipt_book import ReceiptBook
from workers.lessons.tables import fixes, lessons
from workers.store.migrate import migrate
from workers.store.sql import ensure_namespaces
from workers.store.transactions import Store

Json = dict[str, Any]
SHEET = Path("fixes-sheet.json")
_NAMESPACE, _STEPS_TO_RECOVER, _SAMPLE = "default", 25, 40
_TESTS_FAILED = re.compile(r"\b\d+ failed\b|^FAILED \(|^FAIL: |^AssertionError|tests finished: ", re.MULTILINE)


class Repeat(NamedTuple):
    """A failed call whose error an earlier run had, and what Hotwash had ready for it."""

    project: str
    error: str
    offered: bool
    first_right: bool
    right: bool
    right_before: bool


class Score(NamedTuple):
    """What a replay found."""

    repeats: list[Repeat]
    good_calls: Counter[str]
    false_alarms: Counter[str]
    hidden_failures: Counter[str]
    """Those of the false alarms whose call did end in a known error, behind a pipe that hid its exit status."""
    learned: list[Json]


def error_of(step: Json) -> str | None:
    """Return a failed call's error: its last line, without paths and numbers. Tests and empty searches have none."""
    lines = [line.strip() for line in (step.get("output") or "").splitlines() if line.strip()]
    if step["ok"] or not lines or _TESTS_FAILED.search(step["output"]):
        return None
    return re.sub(r"\b[0-9a-f]{7,}\b|\d+", "#", re.sub(r"\S*/\S*", "PATH", lines[-1]))


def text_of(step: Json) -> str:
    """Return a call's input as one text."""
    return step["input"] if isinstance(step["input"], str) else json.dumps(step["input"])


def words_in(text: str) -> set[str]:
    """Split a call into words, so that quoting, `=` and `pip3` for `pip` make no difference."""
    return {re.sub(r"^(pip|python)3$", r"\1", it) for it in re.findall(r"""[^\s'"=;&|(),{}]+""", text)}


def holds(step: Json, action: str) -> bool:
    """Whether a step calls this tool, or its command names this program and subcommand."""
    return step["tool"] == action or all(name in text_of(step) for name in action.split() if name[0] != "-")


def shows_change(repair: Json, step: Json, failed: Json) -> bool:
    """Whether a step has what a fix advises, which the failed one lacked."""
    now, before, kind = words_in(text_of(step)), words_in(text_of(failed)), repair["kind"]
    if kind in ("drop_flag", "drop_argument"):
        return (repair["old"] or repair["name"]) in before - now
    if kind == "argument_form":
        form = re.sub(r"(?:\\?#)+", r"\\d+", re.escape(repair["new"]))
        return bool(re.search(rf'"{repair["name"]}": ?{form}', text_of(step)))
    if kind == "program":
        return holds(step, repair["name"]) and not holds(failed, repair["name"])
    wanted = words_in(repair["new"]) - {"-q", "--quiet", "-qq", "python", "-m"}
    return wanted <= now and not wanted <= before


def is_right(repair: Json, steps: Sequence[Json], place: int) -> bool:
    """Whether the run went on to make that change, and its call worked."""
    failed, comes_first, is_made = steps[place], repair["kind"] == "prepare", False
    action = repair["name"] if repair["kind"] == "program" else repair["action"]
    last_line = failed["output"].strip().splitlines()[-1][-60:]
    for step in steps[place + 1 : place + 1 + _STEPS_TO_RECOVER]:
        is_made = shows_change(repair, step, failed) or (is_made and comes_first)
        if is_made and holds(step, action) and step["ok"] and last_line not in (step.get("output") or ""):
            return True
    return False


def learn(store: Store, run: Json, *, approves: bool) -> None:
    """Store a run and learn its fixes, as `immediate_learning` does, but with no embedding model."""
    with store.change(_NAMESPACE) as change:
        [completion] = load_messages(change.connection, [store_applied(change.connection, seal(run))])
        learn_fixes(change, [mine_completion(completion, None)])
        for name in change.connection.scalars(select(lessons.c.name).filter_by(status="quarantined")).all():
            if approves:
                decide(change, name, "approve")


def replay(runs: Sequence[Json], *, approves: bool) -> Score:
    """Score each run by what was known before it, and then learn from it."""
    score, seen = Score([], Counter(), Counter(), Counter(), []), set[str | None]()
    everything = select(*lessons.c["name", "project", "text", "support", "status"], fixes.c.repair).join(fixes)
    with tempfile.TemporaryDirectory(prefix="hotwash-benchmark-") as folder:
        store = Store(URL.create("sqlite", database=f"{folder}/fixes.db"))
        migrate(store)
        receipts = ReceiptBook(store, Path(folder))
        with store.write() as connection:
            ensure_namespaces(connection, [_NAMESPACE])
        for number, run in enumerate(runs):
            with store.read() as connection:
                repairs = {it.name: it.repair for it in connection.execute(everything)}
            _score_run(store, receipts, run, seen - {None}, repairs, score)
            if not receipts.flush(seconds=60):
                raise SystemExit("The offers of fixes were not stored.")
            seen.update(map(error_of, run["steps"]))
            learn(store, {**run, "id": str(number)}, approves=approves)
        with store.read() as connection:
            score.learned.extend(it._asdict() for it in connection.execute(everything))
    return score


def _score_run(
    store: Store, receipts: ReceiptBook, run: Json, seen: set[str | None], repairs: Json, score: Score
) -> None:
    project, steps = run["project"], run["steps"]
    for place, step in enumerate(steps):
        with store.read() as connection:
            asked = CheckRequest(action=text_of(step) or " .", tool=step["tool"], project=project)
            warned = [lesson.id for _, lesson in warning_before(connection, asked)]
        if step["ok"]:
            score.good_calls[project] += 1
            score.false_alarms[project] += bool(warned)
            score.hidden_failures[project] += bool(warned) and error_of({**step, "ok": False}) in seen
        elif (error := error_of(step)) in seen:
            request = RemedyRequest(tool=step["tool"], input=step["input"], output=step["output"], project=project)
            right = [is_right(repairs[it.id], steps, place) for it in remedy(store, receipts, request).lessons]
            before = any(is_right(repairs[it], steps, place) for it in warned)
            score.repeats.append(Repeat(project, str(error), bool(right), any(right[:1]), any(right), before))


def share(part: int, whole: int, *, digits: int = 1) -> str:
    """Write a count with its share."""
    return f"{part} of {whole} ({part / whole:.{digits}%})" if whole else "0 of 0"


def report(label: str, score: Score, projects: Sequence[str], *, without: str = "") -> None:
    """Print the figures for some of the projects, perhaps without one error."""
    repeats = [it for it in score.repeats if it.project in projects and it.error != without]
    alarms, good = (sum(counts[it] for it in projects) for counts in (score.false_alarms, score.good_calls))
    print(label)
    show("  Repeats with a fix on offer", share(sum(it.offered for it in repeats), len(repeats)))
    show("  The right fix at the error", share(sum(it.right for it in repeats), len(repeats)))
    show("  The right fix at the error, and first", share(sum(it.first_right for it in repeats), len(repeats)))
    show("  The right fix before the call", share(sum(it.right_before for it in repeats), len(repeats)))
    show("  False alarms on good calls", share(alarms, good, digits=2))
    show("  Of those, calls that had failed behind a pipe", sum(score.hidden_failures[it] for it in projects))


def mining_times(runs: Sequence[Json]) -> Iterator[float]:
    """Yield the milliseconds of CPU that reading and mining takes, for the first 60 steps of each run that has them."""
    for run in (it for it in runs if len(it["steps"]) >= 60):
        goal = GoalCompleted(goal_id="timed", title="Timed", steps=run["steps"][:60])
        started = time.process_time()
        mine(steps_of(goal))
        yield (time.process_time() - started) * 1000


def compare_with_recall(runs: Sequence[Json]) -> None:
    """Time `remedy` and recall in turn on the real service, once it has learned from some runs."""
    failed = [(run, step) for run in runs for step in run["steps"] if error_of(step)][:300]
    with service() as up, up.client() as client:
        for run in runs:
            client.publish(run)
        up.settled()
        taken: dict[str, list[float]] = {"remedy": [], "recall": []}
        for run, step in failed:
            started = time.perf_counter()
            client.remedy(step["input"], step["output"], tool=step["tool"], project=run["project"])
            between = time.perf_counter()
            client.recall(run["title"], project=run["project"])
            taken["remedy"].append(between - started)
            taken["recall"].append(time.perf_counter() - between)
    for name, seconds in taken.items():
        show(f"Median time of {name}, through the client", f"{statistics.median(seconds) * 1000:.1f} ms")


def read_runs(name: str) -> list[Json]:
    """Read a file of runs, the oldest first."""
    with gzip.open(evaluation_file(f"runs/{name}.jsonl.gz"), "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def main() -> None:
    """Print every figure."""
    runs = read_runs("coding")
    projects, score = sorted({it["project"] for it in runs}), replay(runs, approves=True)
    [(commonest, _)] = Counter(it.error for it in score.repeats).most_common(1)
    report("coding, with risky fixes approved", score, projects)
    report("  of which, the projects that the rules were written on", score, projects[1::2])
    report("  of which, the other projects", score, projects[::2])
    report(f"coding, without the most frequent error ({commonest})", score, projects, without=commonest)
    report("coding, with no risky fix approved", replay(runs, approves=False), projects)
    report("airline", replay(read_runs("airline"), approves=True), ["airline"])
    times = list(mining_times(runs))
    show("CPU for mining 60 steps, mean and most", f"{statistics.mean(times):.1f} ms, {max(times):.1f} ms")
    compare_with_recall(runs[:100])
    show("Fixes learned from coding", len(score.learned))
    SHEET.write_text(json.dumps(random.Random(0).sample(score.learned, _SAMPLE), indent=1, ensure_ascii=False))
    show("The sheet for a reader", SHEET.resolve())


if __name__ == "__main__":
    main()
