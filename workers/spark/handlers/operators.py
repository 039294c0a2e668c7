"""Answers to the questions that an operator added."""

from hotwash.findings import Finding
from workers.delivery.notices import notify
from workers.judgement.sentences import one_line
from workers.spark.handlers.base import Gate, Spark
from workers.spark.questions import Question

_MAX_QUESTION_LENGTH, _MAX_ANSWER_LENGTH = 200, 1000


def tell_the_operator(question: Question, spark: Spark, found: Finding) -> Gate:
    """Send an answer to the operator who asked, as only they know what follows from it."""
    asked, answer = one_line(question.ask, _MAX_QUESTION_LENGTH), one_line(found.text, _MAX_ANSWER_LENGTH)
    text = f'After {spark.goal.goal_id}, the answer to "{asked}" is: {answer}'
    notify(spark.change, "spark.answered", agent=spark.goal.agent, subject_id=question.name, text=text)
    return Gate("noted", found.text)
