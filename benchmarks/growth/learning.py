"""Rows for what one completion costs."""

from itertools import count, islice

from benchmarks import workload
from benchmarks.growth.rows import FLAT, MakeBench, Work, row


@row(FLAT, size=200, of="routine completions")
def routine(make_bench: MakeBench, size: int) -> Work:
    """Take in 50 routine completions."""
    bench, messages = make_bench(), map(workload.routine, count())
    bench.learn(*islice(messages, size))
    return lambda: bench.learn(*islice(messages, 50))
