"""The scheduled task of the spark check. The tasks that each completion runs are in `pipeline`."""

from workers.delivery.kinds import ROTATE_QUESTIONS
from workers.delivery.runner import Batch, Effects, handles
from workers.spark.questions import rotate


@handles(ROTATE_QUESTIONS)
def rotate_questions(batch: Batch) -> Effects:
    """Retire the questions that yield little, and bring in candidates."""
    return rotate
