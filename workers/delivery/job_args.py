"""The arguments of jobs. They are stored as JSON, so a field keeps its name, and a new one has a default."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated

from pydantic import BaseModel, ConfigDict


@dataclass(frozen=True)
class IdOf:
    """Marks a field that holds the id of a row in this table. An import renumbers it."""

    table: str
    is_subject: bool = False
    """The job works on that row, so `forget` deletes the two together. Otherwise the id is only a cursor."""


class JobArgs(BaseModel):
    """The base of all arguments. By itself, it is the argument of a job that takes none."""

    model_config = ConfigDict(frozen=True)

    @classmethod
    @cache
    def id_fields(cls) -> dict[str, IdOf]:
        """Return the fields that are marked `IdOf`, with their marks."""
        marks = ((name, mark) for name, field in cls.model_fields.items() for mark in field.metadata)
        return {name: mark for name, mark in marks if isinstance(mark, IdOf)}

    @classmethod
    def subject_field(cls, table: str) -> str | None:
        """Return the field that names the row of `table` which the job works on, if there is one."""
        return next((name for name, mark in cls.id_fields().items() if mark == IdOf(table, is_subject=True)), None)


class MessageArgs(JobArgs):
    """The argument of a message's first job."""

    light: bool = False
    """The job costs far less than sending and committing its batch, so more of them fit in one."""


class PruneArgs(JobArgs):
    """The argument of a pruning job, which says where retention goes on from."""

    message: Annotated[int, IdOf("messages")] = 0
    """The last message whose trace has been looked at."""


class Urgency(JobArgs):
    """Why a hypothesis is being looked at now. Beat's sweep sets none of these."""

    is_settled: bool = False
    """It does not wait for further evidence."""
    is_review: bool = False
    """Checks run again, however lately they ran."""
    is_named: bool = False
    """An operator asked for this very one, so it need not be due."""


class ReviewArgs(JobArgs):
    """The argument of a step of a review."""

    review: Annotated[int | None, IdOf("reviews", is_subject=True)] = None
    """None where the step runs by itself, between reviews."""
    after: Annotated[int | None, IdOf("hypotheses")] = None
    """The last hypothesis that the sweep has looked at."""
    swept_at: float | None = None
    """When the sweep ended, in epoch seconds. From then on the step only waits for its checks."""


class ReflectArgs(JobArgs):
    """The argument of a step of a reflection. It names a run, or else the agent to start a quick one for."""

    run: Annotated[int | None, IdOf("reflect_runs", is_subject=True)] = None
    agent: str | None = None
    up_to: Annotated[int | None, IdOf("activity")] = None
    """The last activity that the run brings into the ledger."""
