"""The jobs that wait for the language model or its budget."""

from collections import Counter
from typing import NamedTuple

from sqlalchemy import Connection, func, select, update

from workers.delivery.kinds import DEDUPLICATE_LESSONS, KINDS
from workers.delivery.tables import IN_FLIGHT, JobState, jobs
from workers.judgement.llm.causes import WAITS_FOR_BUDGET, WAITS_FOR_MODEL, WaitCause, cause_of_waiting
from workers.store.sql import DatabaseClock

_TASKS = [DEDUPLICATE_LESSONS.task, *(it.task for it in KINDS.values() if it.waits_on == "model")]
# A job keeps its reason while it is tried again, so an outage shows with no gaps.
_WAITS = (
    jobs.c.state.in_((JobState.WAITING, *IN_FLIGHT)),
    jobs.c.task.in_(_TASKS),
    jobs.c.waits_for.startswith(WAITS_FOR_MODEL) | jobs.c.waits_for.startswith(WAITS_FOR_BUDGET),
)


class Wait(NamedTuple):
    """The jobs of a namespace that wait for one cause."""

    namespace: str
    cause: WaitCause
    jobs: int
    reason: str
    """The latest of theirs."""


def model_waits(connection: Connection, namespace: str | None) -> list[Wait]:
    """Count the jobs that wait for the model, by cause and with the largest count first. None is every namespace."""
    group = jobs.c.namespace, jobs.c.waits_for
    found = select(*group, func.count()).where(*_WAITS).group_by(*group).order_by(func.max(jobs.c.due_at))
    counts, reasons = Counter[tuple[str, WaitCause]](), {}
    for name, reason, count in connection.execute(found.where(jobs.c.namespace == namespace) if namespace else found):
        key = name, cause_of_waiting(reason)
        counts[key] += count
        reasons[key] = reason
    return [Wait(*key, count, reasons[key]) for key, count in counts.most_common()]


def end_waits(connection: Connection, namespace: str) -> None:
    """Clear the reasons of the jobs that are due again, now that the model has answered one that waited."""
    due = select(jobs.c.id).where(*_WAITS, jobs.c.namespace == namespace, jobs.c.due_at <= DatabaseClock())
    connection.execute(update(jobs).where(jobs.c.id.in_(due.with_for_update(skip_locked=True))).values(waits_for=None))
