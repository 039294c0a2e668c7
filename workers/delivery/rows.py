"""The rows that delivery passes between functions, as typed records."""

from typing import NamedTuple

from workers.delivery.tables import dead_letters, jobs
from workers.store.rows import row_of


@row_of(jobs)
class FailedJobRow(NamedTuple):
    """What it takes to retry a job that failed, or to make it a dead letter."""

    id: int
    namespace: str
    task: str
    message_id: int | None
    label: str
    attempts: int


class InFlightRow(NamedTuple):
    """The jobs of one lease, added up."""

    lease: str
    state: str
    task: str
    namespace: str
    size: int
    attempts: int
    """The most that any of its jobs has used."""
    expired: bool


@row_of(dead_letters)
class DeadLetterRow(NamedTuple):
    """A dead letter as it is stored: a job that kept failing, or else the body of a refused stream entry."""

    id: int
    reason: str
    job_id: int | None
    body: str | None
    body_is_whole: bool
