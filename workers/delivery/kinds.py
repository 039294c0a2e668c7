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
    waits_on_a_model: bool = False
    """These have a bound of their own on what is in flight, so they never hold up the rest of their queue."""

    @property
    def pool(self) -> str:
        return "model" if self.waits_on_a_model else self.queue


IMMEDIATE_LEARNING = JobKind("hotwash.immediate_learning", "learn", batch_size=50)
SPARK_CHECK = JobKind("hotwash.spark_check", "spark", batch_size=50)
EMBED_BACKLOG = JobKind("hotwash.embed_backlog", "reflect", one_at_a_time=True)
PRUNE_JOBS = JobKind("hotwash.prune_jobs", "reflect", one_at_a_time=True)
UPDATE_AGENT = JobKind("hotwash.update_agent", "learn", batch_size=50)
CONSULT_MODEL = JobKind("hotwash.consult_model", "spark", waits_on_a_model=True)
SETTLE_LESSONS = JobKind("hotwash.settle_lessons", "reflect", one_at_a_time=True)
ROTATE_QUESTIONS = JobKind("hotwash.rotate_questions", "reflect", one_at_a_time=True)
STREAM_NOTICES = JobKind("hotwash.stream_notices", "spark", one_at_a_time=True)
PUSH_NOTICES = JobKind("hotwash.push_notices", "reflect", one_at_a_time=True)

KINDS = {kind.task: kind for kind in list(globals().values()) if isinstance(kind, JobKind)}

FIRST_JOB_OF = {
    "goal.completed": IMMEDIATE_LEARNING,
    "aspiration.completed": IMMEDIATE_LEARNING,
    "session.closed": IMMEDIATE_LEARNING,
    "alignment.checked": UPDATE_AGENT,
    "agent.described": UPDATE_AGENT,
}
