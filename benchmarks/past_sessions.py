"""How long `sessions import` takes on real Claude Code sessions, and whether it gives the lessons that the hook gives.

The import runs first, on a service that has just started, and each side has a namespace of its own. It prints every
lesson, for a reader, and fails if the sides differ.
"""

import os
import sys
from pathlib import Path
from typing import Any

from benchmarks.common import evaluation_file, read_sessions, service, show
from benchmarks.meter import metered
from benchmarks.transcripts import play
from tests.support.up import Up

Taught = set[tuple[Any, ...]]
_COMPARED = ("project", "status", "kind", "support", "text", "when_to_use")


def taught(up: Up, namespace: str) -> Taught:
    """Return a namespace's lessons, without their ids."""
    up.settled(namespace)
    return {tuple(it[name] for name in _COMPARED) for it in up.get("lessons", namespace=namespace)}


def timed_import(up: Up, folder: Path, namespace: str, label: str) -> None:
    """Run the command, and show how long it took. The CPU is that of the command and the service."""
    with metered(1, [os.getpid()]) as run:
        report = up.json("sessions", "import", folder, "--namespace", namespace)
    counts = f"{report['imported']} turns imported, {report['already_here']} already here"
    show(label, f"{run.seconds:.1f} s, {run.cpu_seconds:.1f} s of CPU; {counts}")


def by_import(up: Up, folder: Path) -> Taught:
    """Import the sessions twice, and return what they taught."""
    timed_import(up, folder, "imported", "The first import")
    lessons = taught(up, "imported")
    timed_import(up, folder, "imported", "A second import")
    show("Lessons that it changed", len(lessons ^ taught(up, "imported")))
    show("Goals filed", len(up.get("goals", namespace="imported")))
    return lessons


def by_hook(up: Up, folder: Path) -> Taught:
    """Play the sessions through the hook, import them afterwards, and return what the hook taught."""
    for path, entries in read_sessions(folder):
        play(up, path, entries)
    lessons = taught(up, "default")
    show("Turns that the hook reported", up.settled()["messages"]["done"])
    timed_import(up, folder, "default", "An import after the hook")
    return lessons


def measure(up: Up, folder: Path) -> bool:
    """Show both sides' lessons, and return whether they are the same."""
    imported, hooked = by_import(up, folder), by_hook(up, folder)
    for label, lessons in (("both", imported & hooked), ("import", imported - hooked), ("hook", hooked - imported)):
        show(f"Lessons from {label}" + " alone" * (label != "both"), len(lessons))
        for project, status, _, _, text, _ in sorted(lessons, key=str):
            print(f"  [{project}, {status}] {text}")
    return imported == hooked


if __name__ == "__main__":
    data = evaluation_file("transcripts")
    with service() as running:
        is_alike = measure(running, data)
    sys.exit(0 if is_alike else "The import and the hook gave different lessons.")
