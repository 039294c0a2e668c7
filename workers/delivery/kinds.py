"""Every kind of job. A feature queues work for one above it by these names, with no import."""

from dataclasses import dataclass

QUEUES = ("learn", "spark", "hypotheses", "reflect", "beliefs")


@dataclass(frozen=True)
class JobKind:
    task: str
    """The Celery task's name, which operators see in Flower and may rely on."""
    queue: str
    batch_size: int = 1
    one_at_a_time: bool = False
    """At most one is in flight for a namespace."""


IMMEDIATE_LEARNING = JobKind("hotwash.immediate_learning", "learn", batch_size=50)
SPARK_CHECK = JobKind("hotwash.spark_check", "spark", batch_size=50)
EMBED_BACKLOG = JobKind("hotwash.embed_backlog", "reflect", one_at_a_time=True)
PRUNE_JOBS = JobKind("hotwash.prune_jobs", "reflect", one_at_a_time=True)

KINDS = {kind.task: kind for kind in (IMMEDIATE_LEARNING, SPARK_CHECK, EMBED_BACKLOG, PRUNE_JOBS)}

FIRST_JOB_OF = {"goal.completed": IMMEDIATE_LEARNING}
