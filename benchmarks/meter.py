"""Time, CPU and memory, over whole trees of processes."""

import statistics
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil


def family(roots: Iterable[int]) -> list[psutil.Process]:
    return [it for root in map(psutil.Process, roots) for it in (root, *root.children(recursive=True))]


def cpu_seconds(roots: Iterable[int]) -> float:
    """Children that have ended count too."""
    total = 0.0
    for process in family(roots):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def pss_mb(processes: Iterable[psutil.Process]) -> float:
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 1e6


@dataclass
class Run:
    count: int
    seconds: float = 0
    cpu_seconds: float = 0

    @property
    def rate(self) -> float:
        return self.count / self.seconds


@contextmanager
def metered(count: int, roots: Sequence[int]) -> Iterator[Run]:
    run, cpu_before = Run(count), cpu_seconds(roots)
    started = time.monotonic()
    yield run
    run.seconds = time.monotonic() - started
    run.cpu_seconds = cpu_seconds(roots) - cpu_before


def median_rate(runs: Sequence[Run]) -> float:
    return statistics.median(run.rate for run in runs)


def describe(runs: Sequence[Run]) -> str:
    rates = sorted(run.rate for run in runs)
    cpu_ms = statistics.median(1000 * run.cpu_seconds / run.count for run in runs)
    return f"{median_rate(runs):,.1f} a second ({rates[0]:,.1f} to {rates[-1]:,.1f}), {cpu_ms:.2f} ms of CPU each"


def percentile(values: Sequence[float], share: int) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[share - 1]
