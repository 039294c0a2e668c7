"""How long `sessions import` takes on real Claude Code sessions, and whether it gives the lessons that the hook gives.

Each side has a new service. It prints every lesson, for a reader, and fails if the sides differ.
"""

import sys
import time
from pathlib import Path
from typing import Any

from benchmarks.common import evaluation_file, read_lines, service, show
from benchmarks.transcripts import play
from tests.support.up import Up

Taught = set[tuple[Any, ...]]
_COMPARED = ("project", "status", "kind", "support", "text", "when_to_use")


def taught(up: Up) -> Taught:
    """Return the bank's lessons, without their ids."""
    up.settled()
    return {tuple(it[name] for name in _COMPARED) for it in up.get("lessons")}


def timed_import(up: Up, folder: Path, label: str) -> dict[str, Any]:
    """Run the command, show how long it took, and return its report."""
    started = time.monotonic()
    report: dict[str, Any] = up.json("sessions", "import", folder)
    counts = f"{report['imported']} turns imported, {report['already_here']} already here"
    show(label, f"{time.monotonic() - started:.1f} s, {counts}")
    return report


def by_import(folder: Path) -> Taught:
    """Import the sessions twice, and return what they taught."""
    with service() as up:
        up.settled()
        timed_import(up, folder, "The first import")
        lessons = taught(up)
        timed_import(up, folder, "A second import")
        show("Lessons that it changed", len(lessons ^ taught(up)))
        show("Goals filed", len(up.get("goals")))
        return lessons


def by_hook(folder: Path) -> Taught:
    """Play the sessions through the hook, import them afterwards, and return what the hook taught."""
    sessions = sorted(
        ((path, read_lines(path)) for path in folder.glob("*/*.jsonl")), key=lambda it: it[1][0]["timestamp"]
    )
    with service() as up:
        for path, entries in sessions:
            play(up, path, entries)
        lessons = taught(up)
        show("Turns that the hook reported", up.settled()["messages"]["done"])
        timed_import(up, folder, "An import after the hook")
        return lessons


def measure(folder: Path) -> bool:
    """Show both sides' lessons, and return whether they are the same."""
    imported, hooked = by_import(folder), by_hook(folder)
    for label, lessons in (("both", imported & hooked), ("import", imported - hooked), ("hook", hooked - imported)):
        show(f"Lessons from {label}" + " alone" * (label != "both"), len(lessons))
        for project, status, _, _, text, _ in sorted(lessons, key=str):
            print(f"  [{project}, {status}] {text}")
    return imported == hooked


if __name__ == "__main__":
    sys.exit(0 if measure(evaluation_file("transcripts")) else "The import and the hook gave different lessons.")
