"""Every kind of job. A feature queues work for one above it by these names, with no import."""

from dataclasses import dataclass
from typing import Literal

QUEUES = ("learn", "spark", "hypotheses", "reflect", "beliefs")
LIGHT = {"light": True}
"""The argument of a job that costs far less than the sending and committing of its batch."""


@dataclass(frozen=True, eq=False)
class JobKind:
    task: str
    """The Celery task's name, which operators see in Flower and may rely on."""
    queue: str
    batch_size: int = 1
    light_jobs_per_place: int = 1
    """This many jobs that are marked `LIGHT` take one place in a batch."""
    one_at_a_time: bool = False
    """At most one is in flight for a namespace."""
    waits_on: Literal["model", "source"] | None = None
    """These have a bound of their own on what is in flight, so they never hold up the rest of their queue."""
    gives_way_to: tuple["JobKind", ...] = ()
    """It is held back, for a while, as long as its namespace has a backlog of these."""

    @property
    def label(self) -> str:
        return self.task.removeprefix("hotwash.").replace("_", "-")

    @property
    def pool(self) -> str:
        return self.waits_on or self.queue


IMMEDIATE_LEARNING = JobKind("hotwash.immediate_learning", "learn", batch_size=50, light_jobs_per_place=4)
SPARK_CHECK = JobKind("hotwash.spark_check", "spark", batch_size=50)
EMBED_BACKLOG = JobKind("hotwash.embed_backlog", "reflect", one_at_a_time=True)
PRUNE_JOBS = JobKind("hotwash.prune_jobs", "reflect", one_at_a_time=True)
PURGE_NOTICES = JobKind("hotwash.purge_notices", "reflect", one_at_a_time=True)
UPDATE_AGENT = JobKind("hotwash.update_agent", "learn", batch_size=50)
CONSULT_MODEL = JobKind("hotwash.consult_model", "spark", batch_size=8, waits_on="model")
DEDUPLICATE_LESSONS = JobKind(
    "hotwash.settle_lessons", "reflect", one_at_a_time=True, gives_way_to=(IMMEDIATE_LEARNING, CONSULT_MODEL)
)
ROTATE_QUESTIONS = JobKind("hotwash.rotate_questions", "reflect", one_at_a_time=True)
STREAM_NOTICES = JobKind("hotwash.stream_notices", "spark", one_at_a_time=True)
PUSH_NOTICES = JobKind("hotwash.push_notices", "reflect", one_at_a_time=True)
RECORD_ACTIVITY = JobKind("hotwash.record_activity", "learn", batch_size=200)

RECORD_HYPOTHESES = JobKind("hotwash.record_hypotheses", "learn", batch_size=50)
SETTLE_HYPOTHESIS = JobKind("hotwash.settle_hypothesis", "hypotheses", batch_size=50)
CHECK_HYPOTHESIS = JobKind("hotwash.check_hypothesis", "hypotheses", waits_on="source")
RESEARCH_HYPOTHESIS = JobKind("hotwash.research_hypothesis", "spark", waits_on="model")
EXPLAIN_MISS = JobKind("hotwash.explain_miss", "spark", waits_on="model")
FULL_CYCLE = JobKind("hotwash.full_cycle", "hypotheses", one_at_a_time=True)
RESOLVE_HYPOTHESES = JobKind("hotwash.resolve_hypotheses", "hypotheses", one_at_a_time=True)
LEARN_FROM_HYPOTHESES = JobKind("hotwash.learn_from_hypotheses", "hypotheses", one_at_a_time=True)
REPORT_ACCURACY = JobKind("hotwash.report_accuracy", "hypotheses", one_at_a_time=True)
PATTERNS_AND_REPLAY = JobKind("hotwash.patterns_and_replay", "hypotheses", one_at_a_time=True)
CYCLE_SPARK = JobKind("hotwash.cycle_spark", "hypotheses", one_at_a_time=True)
RECOMMEND_STRATEGY = JobKind("hotwash.recommend_strategy", "hypotheses", one_at_a_time=True)

RECORD_BELIEFS = JobKind("hotwash.record_beliefs", "beliefs", batch_size=20, one_at_a_time=True)
BELIEF_LOOP = JobKind("hotwash.belief_loop", "beliefs", one_at_a_time=True)
REVISE_BELIEFS = JobKind("hotwash.revise_beliefs", "beliefs", one_at_a_time=True)
LINK_BELIEFS = JobKind("hotwash.link_beliefs", "beliefs", one_at_a_time=True)
VERIFY_CITATIONS = JobKind("hotwash.verify_citations", "beliefs", one_at_a_time=True)

REFLECT_LOOP = JobKind("hotwash.reflect_loop", "reflect", one_at_a_time=True)
REFLECT = JobKind("hotwash.reflect", "reflect", one_at_a_time=True)
JUDGE_CANDIDATES = JobKind("hotwash.judge_candidates", "spark", waits_on="model")

KINDS = {kind.task: kind for kind in list(globals().values()) if isinstance(kind, JobKind)}

FIRST_JOB_OF = {
    "goal.completed": IMMEDIATE_LEARNING,
    "aspiration.completed": IMMEDIATE_LEARNING,
    "session.closed": IMMEDIATE_LEARNING,
    "alignment.checked": UPDATE_AGENT,
    "agent.described": UPDATE_AGENT,
    "hypothesis.formed": RECORD_HYPOTHESES,
    "evidence.observed": RECORD_HYPOTHESES,
    "beliefs.observed": RECORD_BELIEFS,
    "measurement.recorded": RECORD_ACTIVITY,
    "cost.recorded": RECORD_ACTIVITY,
    "routine.fired": RECORD_ACTIVITY,
    "operator.replied": RECORD_ACTIVITY,
}
