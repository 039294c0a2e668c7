"""Which handler each question has, and the gates that stand before all of them."""

from functools import partial

from hotwash.findings import Finding
from workers.judgement.judge import Judge
from workers.lessons.extract.quarantine import addresses_the_model, echoes_an_instruction, is_tainted, rests_on_trace
from workers.spark.handlers import (
    assumptions,
    discoveries,
    forge,
    insights,
    memory,
    operators,
    predictions,
    quarantine,
    selfhood,
    work,
)
from workers.spark.handlers.base import Gate, Handler, Spark, refuse
from workers.spark.handlers.substance import only_declines
from workers.spark.questions import Question

HANDLERS: dict[str, Handler] = {
    "sq-001": insights.SOURCE,
    "sq-002": insights.GAP,
    "sq-003": insights.TRANSFER,
    "sq-004": insights.SURPRISE,
    "sq-005": memory.note_pattern,
    "sq-006": selfhood.learn_about_itself,
    "sq-007": discoveries.start_aspiration,
    "sq-008": forge.note_procedure,
    "sq-009": predictions.predict,
    "sq-010": selfhood.learn_about_itself,
    "sq-011": predictions.predict,
    "sq-012": selfhood.evolve_purpose,
    "sq-013": discoveries.discover_work,
    "sq-014": memory.retire_obsolete,
    "sq-015": selfhood.note_improvement,
    "sq-016": assumptions.surface_assumption,
    "sq-017": predictions.predict_user_effect,
    "sq-018": work.add_regression_check,
    "sq-019": work.cover_integration,
    "sq-c01": insights.TIMING,
    "sq-c02": insights.DISAGREEMENT,
    "sq-c04": memory.flag_contradiction,
    "sq-c05": work.acquire_data,
    "sq-c08": work.lay_stepping_stone,
    "asp-direction": discoveries.start_aspiration,
    "asp-self-model": selfhood.learn_about_itself,
    "asp-heuristic": selfhood.adopt_heuristic,
}
# Tool output could dictate these outright. The others may well name what a trace shows.
_NEVER_FROM_A_TRACE = ("sq-012", "sq-014")


def _distrust(question: Question, spark: Spark, finding: Finding) -> str | None:
    """Return why a finding must set off nothing, or None where it can be trusted.

    Whatever a handler stores reaches an agent sooner or later.
    """
    if spark.goal.origin == "external-content" and question.name not in quarantine.TITLE_OPENINGS:
        return "external content sets off nothing of this kind"
    if question.name == "purpose" and is_tainted(spark.goal):
        return "external content never edits the agent's description of itself"
    values = (item for value in vars(finding).values() for item in (value if isinstance(value, list) else [value]))
    texts = [value for value in values if isinstance(value, str)]
    if addresses_the_model(*texts):
        return "it reads as an instruction to the model itself"
    if spark.judged_by is Judge.MODEL and (
        echoes_an_instruction(" ".join(texts), spark.goal)
        or (question.id in _NEVER_FROM_A_TRACE and rests_on_trace(finding.text, spark.goal))
    ):
        return "it rests only on tool output"
    return None


def handle(question: Question, spark: Spark, finding: Finding) -> Gate:
    """Pass a finding to its question's handler, unless it cannot be trusted or says nothing."""
    if question.id in HANDLERS and not getattr(finding, "id", None) and only_declines(finding.text):
        return refuse("it says that there is nothing to report")
    if reason := _distrust(question, spark, finding):
        return refuse(reason)
    if question.name in quarantine.TITLE_OPENINGS and is_tainted(spark.goal):
        return quarantine.hold(question, spark, finding)
    return HANDLERS.get(question.id, partial(operators.tell_the_operator, question))(spark, finding)
