"""Prometheus metrics. They are read from the store at each scrape, so every API process gives the same."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from prometheus_client import generate_latest
from prometheus_client.metrics_core import Metric
from prometheus_client.registry import Collector
from sqlalchemy import ColumnElement, Connection, Table, func, select

from workers.admin import flow
from workers.delivery.backend import Backend
from workers.delivery.inbox import DUPLICATES
from workers.delivery.tables import MessageState, dead_letters, messages
from workers.judgement.budget import today
from workers.judgement.llm.waits import model_waits
from workers.judgement.tables import model_usage
from workers.lessons.tables import lessons
from workers.store.schema import counters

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
    "hotwash_llm_waiting_jobs": "Jobs that wait for the language model, by cause. Absent where none does.",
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
        names = [namespace] if namespace else flow.namespace_names(connection)
        samples += _of_the_flow(connection, namespace, names)
        samples += _of_the_store(connection, namespace, names)
        samples += _of_the_model(connection, namespace, names, budget=backend.settings.llm_daily_tokens)
    return generate_latest(_Scrape(samples))


def _of_the_stream(backend: Backend) -> Iterator[_Sample]:
    unread = flow.unread(backend.redis)
    yield _Sample("hotwash_redis_up", unread is not None)
    if unread is not None:
        yield _Sample("hotwash_stream_entries", unread.entries)
        yield _Sample("hotwash_stream_oldest_seconds", unread.oldest_seconds)


def _of_the_flow(connection: Connection, namespace: str | None, names: list[str]) -> Iterator[_Sample]:
    backlogs, schedules = flow.backlogs(connection, namespace), flow.schedule_states(connection, namespace)
    learning = flow.lately_learning(connection, namespace)
    for name in names:
        its = {"namespace": name}
        for queue, backlog in backlogs[name].items():
            for state in ("due", "running", "deferred"):
                yield _Sample("hotwash_jobs", getattr(backlog, state), its | {"queue": queue, "state": state})
            yield _Sample("hotwash_jobs_oldest_due_seconds", backlog.oldest_seconds, its | {"queue": queue})
        if name in learning and (latencies := flow.latencies(connection, name)):
            for percent in (50, 95):
                seconds = flow.quantile(latencies, percent / 100)
                yield _Sample("hotwash_learning_latency_seconds", seconds, its | {"percentile": str(percent)})
        for it in schedules[name]:
            labels = its | {"schedule": it.name}
            yield _Sample("hotwash_schedule_period_seconds", it.period.total_seconds(), labels)
            if it.last_success:
                yield _Sample("hotwash_schedule_last_success_timestamp_seconds", it.last_success.timestamp(), labels)


def _of_the_store(connection: Connection, namespace: str | None, names: list[str]) -> Iterator[_Sample]:
    by_state = _totals(connection, namespace, messages, func.count(), by=[messages.c.state])
    by_status = _totals(connection, namespace, lessons, func.count(), by=[lessons.c.status])
    repeats = _totals(connection, namespace, counters, func.sum(counters.c.value).filter(counters.c.name == DUPLICATES))
    dead = _totals(connection, namespace, dead_letters, func.count())
    for name in names:
        its = {"namespace": name}
        for state in (MessageState.DONE, MessageState.PENDING):
            yield _Sample("hotwash_messages", by_state[name, state], its | {"state": state})
        yield _Sample("hotwash_duplicates_total", repeats[name,], its)
        yield _Sample("hotwash_dead_letters", dead[name,], its)
    for (name, status), count in by_status.items():
        yield _Sample("hotwash_lessons", count, {"namespace": name, "status": status})


def _of_the_model(connection: Connection, namespace: str | None, names: list[str], *, budget: int) -> Iterator[_Sample]:
    it = model_usage.c
    spent_today = func.sum(it.input_tokens + it.output_tokens).filter(it.day == today())
    calls, inputs, outputs, spent = (
        _totals(connection, namespace, model_usage, total)
        for total in (*map(func.sum, it["calls", "input_tokens", "output_tokens"]), spent_today)
    )
    for name in names:
        its = {"namespace": name}
        yield _Sample("hotwash_llm_calls_total", calls[name,], its)
        yield _Sample("hotwash_llm_tokens_total", inputs[name,], its | {"direction": "input"})
        yield _Sample("hotwash_llm_tokens_total", outputs[name,], its | {"direction": "output"})
        yield _Sample("hotwash_llm_budget_used_ratio", spent[name,] / budget, its)
    for name, cause, waiting, _ in model_waits(connection, namespace):
        yield _Sample("hotwash_llm_waiting_jobs", waiting, {"namespace": name, "cause": cause.name})


def _totals(
    connection: Connection,
    namespace: str | None,
    table: Table,
    total: ColumnElement[Any],
    *,
    by: Sequence[ColumnElement[str]] = (),
) -> Counter[tuple[str, ...]]:
    """Return an aggregate of a table's rows, keyed by their namespace and by these further columns."""
    key = (table.c.namespace, *by)
    statement = select(total, *key).where(flow.within(table.c.namespace, namespace)).group_by(*key)
    return Counter({tuple(group): int(value or 0) for value, *group in connection.execute(statement)})
