"""Prometheus metrics. They are read from the store at each scrape, so every API process gives the same."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from prometheus_client import generate_latest
from prometheus_client.metrics_core import Metric
from prometheus_client.registry import Collector
from sqlalchemy import Connection, func, select

from workers.admin import flow
from workers.admin.status import message_counts
from workers.delivery.backend import Backend
from workers.judgement.budget import today, usage_on
from workers.judgement.tables import model_usage
from workers.lessons.queries import count_by_status

METRICS = {
    "hotwash_redis_up": "Whether Redis answers.",
    "hotwash_stream_entries": "Entries that intake has yet to store.",
    "hotwash_stream_oldest_seconds": "The age of the oldest of them.",
    "hotwash_jobs": "Jobs that are due, running or deferred.",
    "hotwash_jobs_oldest_due_seconds": "How long the oldest due job has waited.",
    "hotwash_messages": "Stored messages that are done or pending.",
    "hotwash_duplicates_total": "Repeats that were not applied again.",
    "hotwash_dead_letters": "Dead letters that wait for an operator.",
    "hotwash_learning_latency_seconds": "From stored to recallable, for the last 10 minutes' latest completions.",
    "hotwash_lessons": "Lessons, by status.",
    "hotwash_llm_tokens_total": "Tokens to and from the language model.",
    "hotwash_llm_calls_total": "Calls to the language model.",
    "hotwash_llm_budget_used_ratio": "The share of today's token budget that is spent.",
    "hotwash_schedule_last_success_timestamp_seconds": "When a schedule's work last finished.",
    "hotwash_schedule_period_seconds": "How often a schedule is to run.",
}


class _Sample(NamedTuple):
    name: str
    value: float
    labels: dict[str, str] = {}  # noqa: RUF012


class _Scrape(Collector):
    """Hands samples that have already been read to the Prometheus client, grouped by metric."""

    def __init__(self, samples: list[_Sample]) -> None:
        self._samples = sorted(samples, key=lambda it: it.name)

    def collect(self) -> Iterator[Metric]:
        for name, samples in groupby(self._samples, key=lambda it: it.name):
            family = Metric(
                name.removesuffix("_total"), METRICS[name], "counter" if name.endswith("_total") else "gauge"
            )
            for sample in samples:
                family.add_sample(name, sample.labels, sample.value)
            yield family


def render_metrics(backend: Backend, namespace: str | None) -> bytes:
    """Return a namespace's metrics in Prometheus's text format.

    With no namespace, for all of them, and for the stream that they share.
    """
    samples = [] if namespace else list(_of_the_stream(backend))
    with backend.store.read() as connection:
        for name in [namespace] if namespace else flow.namespace_names(connection):
            found = _of_a_namespace(connection, name, budget=backend.settings.llm_daily_tokens)
            samples += [it._replace(labels={"namespace": name, **it.labels}) for it in found]
    return generate_latest(_Scrape(samples))


def _of_the_stream(backend: Backend) -> Iterator[_Sample]:
    unread = flow.unread(backend.redis)
    yield _Sample("hotwash_redis_up", unread is not None)
    if unread is not None:
        yield _Sample("hotwash_stream_entries", unread.entries)
        yield _Sample("hotwash_stream_oldest_seconds", unread.oldest_seconds)


def _of_a_namespace(connection: Connection, namespace: str, *, budget: int) -> Iterator[_Sample]:
    for queue, backlog in flow.backlog(connection, namespace).items():
        for state in ("due", "running", "deferred"):
            yield _Sample("hotwash_jobs", getattr(backlog, state), {"queue": queue, "state": state})
        yield _Sample("hotwash_jobs_oldest_due_seconds", backlog.oldest_seconds, {"queue": queue})
    counts = message_counts(connection, namespace)
    yield _Sample("hotwash_messages", counts.done, {"state": "done"})
    yield _Sample("hotwash_messages", counts.pending, {"state": "pending"})
    yield _Sample("hotwash_duplicates_total", counts.duplicate)
    yield _Sample("hotwash_dead_letters", counts.dead)
    if latencies := flow.latencies(connection, namespace):
        for percent in (50, 95):
            seconds = flow.quantile(latencies, percent / 100)
            yield _Sample("hotwash_learning_latency_seconds", seconds, {"percentile": str(percent)})
    for status, count in count_by_status(connection, namespace).items():
        yield _Sample("hotwash_lessons", count, {"status": status})
    sums = (func.coalesce(func.sum(it), 0) for it in model_usage.c["calls", "input_tokens", "output_tokens"])
    ever = connection.execute(select(*sums).where(model_usage.c.namespace == namespace)).one()
    yield _Sample("hotwash_llm_calls_total", ever[0])
    yield _Sample("hotwash_llm_tokens_total", ever[1], {"direction": "input"})
    yield _Sample("hotwash_llm_tokens_total", ever[2], {"direction": "output"})
    usage = usage_on(connection, namespace, today())
    yield _Sample("hotwash_llm_budget_used_ratio", usage.tokens / budget)
    for it in flow.schedule_states(connection, namespace):
        yield _Sample("hotwash_schedule_period_seconds", it.period.total_seconds(), {"schedule": it.name})
        if it.last_success:
            yield _Sample(
                "hotwash_schedule_last_success_timestamp_seconds", it.last_success.timestamp(), {"schedule": it.name}
            )
