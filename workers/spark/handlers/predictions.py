"""Answers that become hypotheses."""

from hotwash.findings import Prediction
from workers.goals.filing import NewGoal
from workers.goals.rules import CHECK_TITLE
from workers.hypotheses.create import from_spark
from workers.spark.handlers.base import REFUSED, Gate, Spark, refuse

USER_EXPERIENCE = "user-experience"
HOW_TO_GIVE_A_VERDICT = (
    "Report this goal with `verdict` set to YES if it came true or NO if it did not, and say what you saw in the "
    "summary. With UNCLEAR, the goal comes back in a day."
)


def predict(spark: Spark, found: Prediction, *, default_category: str | None = None) -> Gate:
    """Turn a prediction into a hypothesis, and file a goal to check it."""
    category = found.category or default_category or spark.goal.category
    hypothesis, detail, twin = from_spark.form(
        spark.change, found, spark.meaning, spark.completion, category=category, judged_by=spark.judged_by
    )
    if hypothesis is None:
        return refuse(detail, twin)
    criteria = hypothesis.resolution_criteria or "Decide what would show it true or false, and check that."
    criteria += "" if criteria.endswith((".", "!", "?")) else "."
    checking = spark.file(
        NewGoal(
            title=CHECK_TITLE + hypothesis.claim,
            description=f"{criteria} It is due by {hypothesis.resolves_by:%Y-%m-%d}. {HOW_TO_GIVE_A_VERDICT}",
            origin_signal=f"investigate:{hypothesis.id}",
            category=category,
            hypothesis_id=hypothesis.id,
            not_before=hypothesis.resolves_no_earlier_than,
            may_be_deferred=True,
        )
    )
    goal = (
        f"No goal was filed for it. {checking.detail}"
        if checking.outcome == REFUSED
        else f"{checking.record_id} is to check it."
    )
    return Gate("formed", f"{hypothesis.claim.rstrip('.')} ({hypothesis.stage}; {detail}). {goal}", hypothesis.id)


def predict_user_effect(spark: Spark, found: Prediction) -> Gate:
    """Handle a prediction about users like any other, by default in the category `user-experience`."""
    return predict(spark, found, default_category=USER_EXPERIENCE)
