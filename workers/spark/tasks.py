"""The spark check's own tasks. The tasks that each completion runs are in `pipeline`."""

from datetime import datetime

from workers.deeds import Deed
from workers.delivery.due_work import Signs, has_rows, signs_of_work
from workers.delivery.kinds import RECHECK_LESSON, ROTATE_QUESTIONS
from workers.delivery.runner import Batch, Effects, handles
from workers.settings import Settings
from workers.spark.handlers.rechecks import keep_recheck
from workers.spark.questions import JUDGED_AFTER_ASKS, rotate
from workers.spark.tables import questions
from workers.store.transactions import Change


@signs_of_work(ROTATE_QUESTIONS)
def _has_a_question_to_judge(settings: Settings, now: datetime) -> Signs:
    yield has_rows(questions, questions.c.status == "active", questions.c.asks >= JUDGED_AFTER_ASKS)


@handles(ROTATE_QUESTIONS)
def rotate_questions(batch: Batch) -> Effects:
    """Retire the questions that yield little, and bring in candidates."""
    return rotate


@handles(RECHECK_LESSON)
def recheck_lesson(batch: Batch) -> Effects:
    """File a goal to recheck each of these lessons that is in doubt, and drop the goals of those that are not."""

    def effects(change: Change) -> None:
        for name in dict.fromkeys(job.label for job in batch.jobs):
            change.count(Deed.LESSON_RECHECKED)
            keep_recheck(change, name, per_day=batch.backend.settings.goals_per_day)

    return effects
