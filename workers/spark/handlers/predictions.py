"""Answers that become hypotheses: predictions, and assumptions that nobody checked."""

from dataclasses import replace

from hotwash.findings import Assumption, LessonFinding, Prediction
from workers.goals.filing import NewGoal
from workers.hypotheses.create import from_spark
from workers.lessons.bank import deposits
from workers.lessons.extract.drafts import ASSUMPTION_TAG, from_finding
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
    checking = spark.file(
        NewGoal(
            title=f"Check the prediction: {hypothesis.claim}",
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


def surface_assumption(spark: Spark, found: Assumption) -> Gate:
    """Store an unverified assumption as a lesson.

    Where it is untested and the goal succeeded, a micro-hypothesis also watches for it to fail.
    """
    if found.status == "verified":
        return refuse("the assumption was verified")
    goal, assumption = spark.goal, found.text.rstrip(".")
    # No goal id in the text, so that the same assumption from another goal strengthens this lesson.
    lesson = LessonFinding(
        text=f"Unverified assumption: {assumption}." + (f" To verify it: {found.check}" if found.check else ""),
        kind="reasoning",
        title=f"Assumption: {assumption}",
        applies_to="any",
        tags=["first-principles", ASSUMPTION_TAG],
    )
    draft = replace(from_finding(lesson, goal, spark.judged_by), is_templated=True)
    # Its vectors follow from a job of their own, as nothing slow may run here.
    [stored] = deposits.deposit(spark.change, [deposits.prepare(spark.completion, draft, None)])
    detail = f"It is {found.status}."
    # A success is the dangerous case: it makes the assumption look tested.
    if found.status == "untested" and goal.status == "completed" and not draft.distrust:
        condition = found.fails_when or "conditions change"
        micro = from_spark.form_micro(
            spark.change,
            f"The assumption that {assumption} fails when {condition}.",
            spark.meaning,
            spark.completion,
            resolves_when=f"the next {goal.category} goal that relies on it shows whether it holds",
            consumer=f"{stored.record_id}, which warns against relying on it",
            judged_by=spark.judged_by,
        )
        detail += f" {micro.id} watches for it to fail." if micro else ""
    return Gate(stored.outcome, detail, stored.record_id)
