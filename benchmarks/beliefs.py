"""Scan a large workspace beside `grep -r`, and reproduce a real belief log."""

import json
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.common import evaluation_file, read_lines, show
from tests.support.up import run_cli
from workers.beliefs.scanner import scan_workspace

FILES, RUNS = 20_000, 7


def _scan(root: Path) -> None:
    body = "".join(f"def step_{line}(value):\n    return value + {line}\n\n" for line in range(100))
    for number in range(FILES):
        (folder := root / f"part{number // 1000}" / f"unit{number // 20}").mkdir(parents=True, exist_ok=True)
        note = "" if number % 100 else f"# @ai:invariant step {number} is pure [T:test conf:0.9]\n"
        (folder / f"file{number}.py").write_text(note + body)
    (root / ".gitignore").write_text("*.pyc\n/out/\n.cache/\n*.log\n")
    ways = {
        "grep -r": lambda: subprocess.run(["grep", "-r", "@ai:", root], capture_output=True, check=True),
        "the scanner": lambda: scan_workspace(root),
        "the whole command": lambda: run_cli("beliefs", "run", "--workspace", root, "--log", root / "log"),
    }
    seconds: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(RUNS):
        for name, way in ways.items():
            started = time.perf_counter()
            way()
            seconds[name].append(time.perf_counter() - started)
    show("Annotations found", len(scan_workspace(root).entries))
    for name, taken in seconds.items():
        show(
            f"{FILES:,} files, {name}", f"{median(taken):.2f} s, {median(taken) / median(seconds['grep -r']):.1f} times"
        )


def _reproduce(folder: Path) -> None:
    names = ("annotation-claims.json", "research-claims.json", "belief-events.jsonl")
    annotations, research, real = (evaluation_file(f"beliefs/{name}") for name in names)

    def run(log: str, fusion: str, *files: Path) -> Any:
        inputs = [part for file in files for part in ("--research", file)]
        return json.loads(
            run_cli("beliefs", "run", *inputs, "--log", log, "--fusion", fusion, "--json", cwd=folder).stdout
        )

    def essence(log: Path) -> list[Any]:
        return [{name: it[name] for name in it.keys() - {"at", "trigger", "evidence"}} for it in read_lines(log)]

    run("ours", "weighted", annotations)
    run("ours", "weighted", annotations, research)
    ours, theirs = essence(folder / "ours"), essence(real)
    show(
        "Events that are equal, in order",
        f"{sum(map(dict.__eq__, ours, theirs))} of {len(theirs)}; we wrote {len(ours)}",
    )
    shutil.copyfile(real, folder / "theirs")
    show("Appended by a run on the real log", run("theirs", "weighted", annotations, research)["appended"])
    show(
        "Escalated in the default mode",
        [it["claim"] for it in run("theirs", "fail-closed", annotations, research)["escalated"]],
    )


if __name__ == "__main__":
    for part in (_scan, _reproduce):
        with tempfile.TemporaryDirectory(prefix="hotwash-benchmark-") as scratch:
            part(Path(scratch))
