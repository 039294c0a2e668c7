"""What Flower shows of a task: the ids of its jobs, and how it ended. Nothing here holds a user's text but the ids."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from celery import states
from celery.exceptions import Retry

from hotwash.redaction import redact

NAMESPACE_PREFIX = "namespace: "


def show_labels(labels: Iterable[str]) -> str:
    """Write all of a batch's labels, each in brackets.

    Flower searches for parts of three characters or more. So `[7]` finds a short id, and `[g-1]` does not find `g-10`.
    """
    return " ".join(f"[{label}]" for label in dict.fromkeys(labels))


def read_labels(shown: str) -> list[str]:
    """Return the labels that `show_labels` wrote."""
    return shown.removeprefix("[").removesuffix("]").split("] [")


class _Shown(Exception):
    """An exception that Flower shows as its message alone. Celery sends it the `repr`."""

    def __repr__(self) -> str:
        return str(self)


class _PutBack(_Shown, Retry):  # type: ignore[misc]
    """Ends a task as a RETRY. It only reports: `Task.retry` would send the task again, and here SQL does that."""


class JobFailed(_Shown):
    """Ends a task as a FAILURE. Its jobs have been dealt with by then."""

    @classmethod
    def of(cls, why: str, *, is_dead: bool) -> "JobFailed":
        """Say why a batch failed, and what becomes of it."""
        fate = "It is a dead letter: see `hotwash dead list`." if is_dead else "It will be tried again."
        return cls(f"failed: {why}. {fate}")


@dataclass(frozen=True, repr=False)
class Result:
    """How a task ended: one of Celery's states, and a line for the operator."""

    state: str
    text: str

    @classmethod
    def of_commit(cls, deeds: str, failures: Collection[str]) -> "Result":
        """The jobs are done. Where they had to do without a call that failed, that is no success."""
        if failures:
            return cls(states.FAILURE, f"partly failed: {_listed(failures)}. The rest is done: {deeds}.")
        return cls(states.SUCCESS, deeds)

    @classmethod
    def of_deferral(cls, waits_for: str) -> "Result":
        """The jobs wait for something outside them."""
        return cls(states.RETRY, redact(f"deferred: it waits for {waits_for}"))

    @classmethod
    def of_split(cls, failures: Collection[str]) -> "Result":
        """Some of the jobs met trouble, and each runs again alone."""
        return cls(states.RETRY, f"split: for some of these jobs, {_listed(failures)}. Each runs again alone.")

    def for_celery(self) -> "Result":
        """Return a success, and raise for any other state, as that is how a task tells Celery its state."""
        if self.state == states.RETRY:
            # A pool of threads shows the outer exception, and a pool of processes the inner one.
            raise _PutBack(self.text, exc=_Shown(self.text))  # type: ignore[call-arg]
        if self.state == states.FAILURE:
            raise JobFailed(self.text)
        return self

    def __repr__(self) -> str:
        """Return the text alone, which Celery sends to Flower."""
        return self.text


def _listed(failures: Collection[str]) -> str:
    return ", and ".join(sorted(failures))


SKIPPED = Result(states.RETRY, "skipped: these jobs were sent again in another task, or were forgotten")
DISCARDED = Result(states.RETRY, "discarded: these jobs went to another task, or were forgotten, while this one ran")
LOST = Result(states.RETRY, "lost: its worker stopped without a report. Work that it had not stored runs again")
