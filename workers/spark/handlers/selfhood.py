"""Answers about the agent itself: its purpose, and how it improves."""

import shlex

from hotwash.findings import Finding, Improvement, Purpose
from workers.agents.journal import HEURISTIC_ADOPTED, SELF_KNOWLEDGE
from workers.agents.profiles import revise_purpose
from workers.agents.stages import may_change_itself
from workers.delivery.notices import notify
from workers.judgement.judge import Judge
from workers.judgement.sentences import one_line
from workers.judgement.words import terms
from workers.lessons.extract.quarantine import addresses_the_model, is_tainted
from workers.spark.handlers import insights
from workers.spark.handlers.base import REFUSED, Gate, Spark, refuse
from workers.spark.handlers.substance import why_vague

MAX_COSMETIC_TERMS = 2
_MAX_TITLE_LENGTH = 60
_READINGS = {
    (False, "completed"): "it deviated and succeeded, so the procedure may be outdated",
    (False, "failed"): "it deviated and failed, which speaks for the procedure",
    (True, "completed"): "it followed the procedure and succeeded, which speaks for it",
    (True, "failed"): "it followed the procedure and failed, so that may need revising",
}
_UNCERTAIN = "the outcome is uncertain, so it says nothing of the procedure"


def evolve_purpose(spark: Spark, found: Purpose) -> Gate:
    """Revise the agent's purpose, unless the signal is weak or its stage allows no self edits.

    The operator is told of any change that is more than cosmetic.
    """
    goal, agent = spark.goal, spark.agent
    if found.strength == "weak":
        spark.log("self_signal", found.text)
        return Gate("noted", "One weak signal is too little to change the agent's purpose.")
    if not may_change_itself(agent.stage):
        spark.log("self_edit_blocked", found.text)
        return Gate("blocked", f"At the {agent.stage} stage, an agent may not change its own purpose.")
    reason = f"{goal.goal_id}: {found.reason or 'the outcome changed how it sees its purpose'}"
    version = revise_purpose(
        spark.change, goal.agent, found.text, reason=reason, judged_by=spark.judged_by, message_id=spark.completion.id
    )
    if version is None:
        return refuse("that is already its description")
    # Calling an edit cosmetic must not be a way to keep it from the operator.
    is_cosmetic = found.cosmetic and len(set(terms(found.text)) ^ set(terms(agent.purpose or ""))) <= MAX_COSMETIC_TERMS
    if not is_cosmetic:
        undo = shlex.join(["hotwash", "agents", "rollback", goal.agent])
        text = f"{goal.agent} now describes itself as: {found.text}\n`{undo}` undoes that."
        notify(spark.change, "agent.self_edit", agent=goal.agent, subject_id=goal.agent, text=text)
    return Gate(
        "edited", f"Its purpose is at version {version}. The change is {'cosmetic' if is_cosmetic else 'material'}."
    )


def note_improvement(spark: Spark, found: Improvement) -> Gate:
    """Bank an idea about the agent's procedure as a lesson, and say what the outcome shows of that procedure."""
    gate = insights.IMPROVEMENT(spark, found)
    reading = _READINGS.get((found.followed, spark.goal.status), _UNCERTAIN)
    return gate if gate.outcome == REFUSED else gate._replace(detail=f"{gate.detail.rstrip('.')}. Here {reading}.")


def adopt_heuristic(spark: Spark, found: Finding) -> Gate:
    """Put a strategy into the agent's standing, with a notice. Where its stage allows no meta edits, it is a lesson."""
    if reason := why_vague(found.text, spark.goal, by_model=spark.judged_by is Judge.MODEL, least=1):
        return refuse(reason)
    if not may_change_itself(spark.agent.stage):
        banked = insights.INITIATIVE(spark, found)
        detail = f"At the {spark.agent.stage} stage, an agent may not adopt a strategy, so this is only a lesson."
        return banked if banked.outcome == REFUSED else Gate("blocked", detail, banked.record_id)
    spark.log(HEURISTIC_ADOPTED, found.text)
    notify(spark.change, "agent.strategy", agent=spark.goal.agent, subject_id=spark.goal.agent, text=found.text)
    return Gate("adopted", found.text)


def learn_about_itself(spark: Spark, found: Finding) -> Gate:
    """Put what an agent found out about its competence or its expectations into its standing."""
    goal = spark.goal
    if is_tainted(goal) or addresses_the_model(goal.title):
        return refuse("external content never changes what an agent is told about itself")
    if reason := why_vague(found.text, goal, by_model=spark.judged_by is Judge.MODEL):
        return refuse(reason)
    spark.log(SELF_KNOWLEDGE, f'After "{one_line(goal.title, _MAX_TITLE_LENGTH)}": {found.text}')
    return Gate("noted", found.text)
