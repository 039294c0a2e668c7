"""Every kind of job. A feature queues work for one above it by these names, with no import."""

from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from workers.deeds import Deed
from workers.delivery.job_args import JobArgs, MessageArgs, PruneArgs, ReflectArgs, ReviewArgs, Urgency

QUEUES = ("learn", "spark", "hypotheses", "reflect", "beliefs")
A = TypeVar("A", bound=JobArgs)


@dataclass(frozen=True, eq=False)
class JobKind(Generic[A]):
    """A kind of job: the task that runs it, the type of its argument, and how it is batched."""

    task: str
    """The Celery task's name, which operators see in Flower and may rely on."""
    queue: str
    args: type[A]
    deed: Deed
    """What it is there to do. A task that counts no deed at all says that it did none of these."""
    batch_size: int = 1
    light_jobs_per_place: int = 1
    """This many jobs that are marked light take one place in a batch."""
    one_at_a_time: bool = False
    """At most one is in flight for a namespace."""
    waits_on: Literal["model", "source"] | None = None
    """These have a bound of their own on what is in flight, so they never hold up the rest of their queue."""
    gives_way_to: tuple["JobKind[Any]", ...] = ()
    """It is held back, for a while, as long as its namespace has a backlog of these."""

    @property
    def label(self) -> str:
        """What Flower shows for a job that is about no goal."""
        return self.task.removeprefix("hotwash.").replace("_", "-")

    @property
    def pool(self) -> str:
        """The name under which dispatch bounds what is in flight."""
        return self.waits_on or self.queue

    def read_args(self, stored: object) -> A:
        """Turn a job's stored argument into this kind's type."""
        return self.args.model_validate(stored or {})


IMMEDIATE_LEARNING = JobKind(
    "hotwash.immediate_learning", "learn", MessageArgs, Deed.COMPLETION_READ, batch_size=50, light_jobs_per_place=4
)
RECORD_LESSONS = JobKind("hotwash.record_lessons", "learn", MessageArgs, Deed.LESSON_LEARNED, batch_size=50)
SPARK_CHECK = JobKind("hotwash.spark_check", "spark", JobArgs, Deed.COMPLETION_CHECKED, batch_size=50)
EMBED_BACKLOG = JobKind("hotwash.embed_backlog", "reflect", JobArgs, Deed.PASSAGE_EMBEDDED, one_at_a_time=True)
PRUNE_JOBS = JobKind("hotwash.prune_jobs", "reflect", PruneArgs, Deed.ROW_PRUNED, one_at_a_time=True)
PURGE_NOTICES = JobKind("hotwash.purge_notices", "reflect", JobArgs, Deed.FORGET_TIDIED, one_at_a_time=True)
FINISH_LONG_WRITE = JobKind("hotwash.finish_long_write", "reflect", JobArgs, Deed.LONG_WRITE_ENDED, one_at_a_time=True)
UPDATE_AGENT = JobKind("hotwash.update_agent", "learn", MessageArgs, Deed.AGENT_UPDATE_APPLIED, batch_size=50)
CONSULT_MODEL = JobKind(
    "hotwash.consult_model", "spark", JobArgs, Deed.COMPLETION_PUT_TO_MODEL, batch_size=16, waits_on="model"
)
DEDUPLICATE_LESSONS = JobKind(
    "hotwash.settle_lessons",
    "reflect",
    JobArgs,
    Deed.LESSON_COMPARED,
    one_at_a_time=True,
    gives_way_to=(IMMEDIATE_LEARNING, CONSULT_MODEL),
)
RECHECK_LESSON = JobKind("hotwash.recheck_lesson", "spark", JobArgs, Deed.LESSON_RECHECKED, batch_size=50)
TEND_GOALS = JobKind("hotwash.tend_goals", "spark", JobArgs, Deed.GOAL_EXPIRED, one_at_a_time=True)
ROTATE_QUESTIONS = JobKind("hotwash.rotate_questions", "reflect", JobArgs, Deed.QUESTION_ROTATED, one_at_a_time=True)
STREAM_NOTICES = JobKind("hotwash.stream_notices", "spark", JobArgs, Deed.NOTICE_STREAMED, one_at_a_time=True)
PUSH_NOTICES = JobKind("hotwash.push_notices", "reflect", JobArgs, Deed.NOTICE_PUSHED, one_at_a_time=True)
RECORD_ACTIVITY = JobKind("hotwash.record_activity", "learn", MessageArgs, Deed.ACTIVITY_RECORDED, batch_size=200)

RECORD_HYPOTHESES = JobKind("hotwash.record_hypotheses", "learn", MessageArgs, Deed.HYPOTHESIS_RECORDED, batch_size=50)
SETTLE_HYPOTHESIS = JobKind("hotwash.settle_hypothesis", "hypotheses", JobArgs, Deed.HYPOTHESIS_RESOLVED, batch_size=50)
CHECK_HYPOTHESIS = JobKind(
    "hotwash.check_hypothesis", "hypotheses", Urgency, Deed.HYPOTHESIS_CHECKED, waits_on="source"
)
RESEARCH_HYPOTHESIS = JobKind(
    "hotwash.research_hypothesis", "spark", Urgency, Deed.HYPOTHESIS_RESEARCHED, waits_on="model"
)
EXPLAIN_MISS = JobKind("hotwash.explain_miss", "spark", JobArgs, Deed.MISS_EXPLAINED, waits_on="model")
FULL_CYCLE = JobKind("hotwash.full_cycle", "hypotheses", JobArgs, Deed.REVIEW_STARTED, one_at_a_time=True)
RESOLVE_HYPOTHESES = JobKind(
    "hotwash.resolve_hypotheses", "hypotheses", ReviewArgs, Deed.HYPOTHESIS_RESOLVED, one_at_a_time=True
)
LEARN_FROM_HYPOTHESES = JobKind(
    "hotwash.learn_from_hypotheses", "hypotheses", ReviewArgs, Deed.OUTCOME_STUDIED, one_at_a_time=True
)
REPORT_ACCURACY = JobKind("hotwash.report_accuracy", "hypotheses", ReviewArgs, Deed.REPORT_WRITTEN, one_at_a_time=True)
PATTERNS_AND_REPLAY = JobKind(
    "hotwash.patterns_and_replay", "hypotheses", ReviewArgs, Deed.OUTCOME_REPLAYED, one_at_a_time=True
)
CYCLE_SPARK = JobKind("hotwash.cycle_spark", "hypotheses", ReviewArgs, Deed.GOAL_FILED, one_at_a_time=True)
RECOMMEND_STRATEGY = JobKind(
    "hotwash.recommend_strategy", "hypotheses", ReviewArgs, Deed.AGENT_ADVISED, one_at_a_time=True
)

RECORD_BELIEFS = JobKind(
    "hotwash.record_beliefs", "beliefs", MessageArgs, Deed.BELIEF_MESSAGE_READ, batch_size=20, one_at_a_time=True
)
BELIEF_LOOP = JobKind("hotwash.belief_loop", "beliefs", JobArgs, Deed.BELIEF_WEIGHED, one_at_a_time=True)
REVISE_BELIEFS = JobKind("hotwash.revise_beliefs", "beliefs", JobArgs, Deed.BELIEF_WEIGHED, one_at_a_time=True)
LINK_BELIEFS = JobKind("hotwash.link_beliefs", "beliefs", JobArgs, Deed.BELIEF_COMPARED, one_at_a_time=True)
VERIFY_CITATIONS = JobKind("hotwash.verify_citations", "beliefs", JobArgs, Deed.CITATION_FETCHED, one_at_a_time=True)

REFLECT_LOOP = JobKind("hotwash.reflect_loop", "reflect", JobArgs, Deed.REFLECTION_STARTED, one_at_a_time=True)
REFLECT = JobKind("hotwash.reflect", "reflect", ReflectArgs, Deed.REFLECTION_RUN, one_at_a_time=True)
JUDGE_CANDIDATES = JobKind("hotwash.judge_candidates", "spark", ReflectArgs, Deed.CANDIDATE_JUDGED, waits_on="model")

KINDS: dict[str, JobKind[Any]] = {kind.task: kind for kind in list(globals().values()) if isinstance(kind, JobKind)}

FIRST_JOB_OF = {
    "goal.completed": IMMEDIATE_LEARNING,
    "aspiration.completed": IMMEDIATE_LEARNING,
    "session.closed": IMMEDIATE_LEARNING,
    "lesson.stated": RECORD_LESSONS,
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
