"""The workspaces and research files that feed a run."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from workers.beliefs.research import read_research
from workers.beliefs.scanner import Scan, scan_workspace


def readers(workspaces: Iterable[str | Path], research: Iterable[str | Path]) -> dict[str, Callable[[], Scan]]:
    """Return a function that reads each workspace and research file, by the name of its feed.

    The name is the same from whatever folder the run starts. Each function may raise `HotwashError`.
    """
    return {
        f"{kind}:{Path(path).resolve()}": partial(read, Path(path))
        for kind, read, paths in (("workspace", scan_workspace, workspaces), ("research", read_research, research))
        for path in paths
    }
