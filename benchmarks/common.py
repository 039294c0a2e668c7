"""What the measurements share."""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tests.support.up import Up

ROUNDS = int(os.environ.get("HOTWASH_BENCHMARK_ROUNDS", "3"))
"""The sides of a comparison take turns this often."""


def evaluation_file(name: str) -> Path:
    folder = os.environ.get("HOTWASH_EVAL_DATA")
    if not folder:
        print(f"Skipped: set HOTWASH_EVAL_DATA to the folder that holds {name}.")
        sys.exit(0)
    return Path(folder, name).resolve()


def read_lines(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def read_sessions(folder: Path) -> list[tuple[Path, list[dict[str, Any]]]]:
    """Return each transcript in a folder of projects with its entries, the earliest first."""
    sessions = ((path, read_lines(path)) for path in folder.glob("*/*.jsonl"))
    return sorted(sessions, key=lambda it: (it[1][0]["timestamp"], it[1][-1]["timestamp"]))


@contextmanager
def service(**settings: Any) -> Iterator[Up]:
    with tempfile.TemporaryDirectory(prefix="hotwash-benchmark-") as folder, Up(Path(folder, "home"), **settings) as up:
        yield up


def show(label: str, value: object) -> None:
    print(f"{label:<64}{value}", flush=True)
