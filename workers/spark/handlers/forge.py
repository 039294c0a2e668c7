"""Forge awareness: a manual procedure that keeps coming back should become a skill."""

from sqlalchemy import Connection, func, insert, select, update

from hotwash.findings import Procedure
from workers.agents.responses import AgentReport
from workers.agents.stages import EXPLORING, may_change_itself
from workers.goals.filing import NewGoal
from workers.goals.records import has_completed
from workers.goals.rules import FORGE_TITLE
from workers.judgement.meaning import slug
from workers.judgement.twins import Twins
from workers.spark.handlers.base import REFUSED, Gate, Spark, refuse
from workers.spark.handlers.rows import SkillGapRow
from workers.spark.responses import SkillGapReport
from workers.spark.tables import encounters, skill_gaps
from workers.store.paging import Window
from workers.store.rows import one_of
from workers.store.sql import upsert

FORGE_AT_ENCOUNTERS = 2
_VALUES = ("low", "medium", "high")
_TWINS = Twins(skill_gaps)
_ENCOUNTERS = select(func.count()).where(encounters.c.gap_id == skill_gaps.c.id).scalar_subquery().label("encounters")


def why_not_forge(*, times: int, value: str, agent: AgentReport) -> str | None:
    """Return why a procedure is not yet to become a skill, or None where it is."""
    if times < FORGE_AT_ENCOUNTERS:
        return "it has come up only once"
    if value == "low":
        return "its value is low"
    if agent.development == EXPLORING:
        return "the agent is still exploring"
    return None if may_change_itself(agent.stage) else f"the agent is still at the {agent.stage} stage"


def note_procedure(spark: Spark, found: Procedure) -> Gate:
    """Count a manual procedure as a skill gap, and file a goal to forge the skill once it qualifies."""
    gap = _encounter(spark, found)
    signal = f"idea:forge-ready-{gap.name}"
    if gap.status == "forged" or has_completed(spark.change, signal) or slug(gap.gist) in map(slug, spark.agent.skills):
        spark.change.connection.execute(update(skill_gaps).where(skill_gaps.c.id == gap.id).values(status="forged"))
        return refuse("it has already been forged into a skill", gap.name)
    if reason := why_not_forge(times=gap.encounters, value=gap.value, agent=spark.agent):
        return Gate("registered", f"{gap.gist}. No goal to make it a skill is filed yet, as {reason}.", gap.name)
    description = f"It has been done by hand {gap.encounters} times." + (
        f" Steps: {'; '.join(gap.steps)}" if gap.steps else ""
    )
    gate = spark.file(NewGoal(f"{FORGE_TITLE}{gap.gist}", description, signal, discovery_type="capability_gap"))
    if gate.outcome != REFUSED:
        spark.log("forge_ready", f"{gap.name}: {gap.gist}")
    return gate


def _encounter(spark: Spark, found: Procedure) -> SkillGapRow:
    """Count this completion towards the procedure's skill gap, which is created if new, and return the gap."""
    connection, namespace = spark.change.connection, spark.change.namespace
    if same := next(iter(_TWINS.of(spark.change, spark.meaning, select(skill_gaps))), None):
        gap_id = same.id
        latest = {"value": max(same.value, found.value, key=_VALUES.index), "steps": found.steps or same.steps}
        connection.execute(update(skill_gaps).where(skill_gaps.c.id == gap_id).values(latest))
    else:
        new = {
            "name": spark.change.next_name("gap"),
            "status": "registered",
            "value": found.value,
            "steps": found.steps,
        }
        row = {**new, "namespace": namespace, "judged_by": spark.judged_by, **spark.meaning.as_columns()}
        gap_id = connection.execute(insert(skill_gaps).values(row).returning(skill_gaps.c.id)).scalar_one()
    connection.execute(
        upsert(connection, encounters).values(gap_id=gap_id, message_id=spark.completion.id).on_conflict_do_nothing()
    )
    return one_of(SkillGapRow, connection.execute(select(skill_gaps, _ENCOUNTERS).where(skill_gaps.c.id == gap_id)))


def list_skill_gaps(connection: Connection, namespace: str, page: Window) -> list[SkillGapReport]:
    """Return a namespace's skill gaps, the oldest first."""
    rows = connection.execute(
        page.of(select(skill_gaps, _ENCOUNTERS).where(skill_gaps.c.namespace == namespace).order_by(skill_gaps.c.id))
    )
    return [SkillGapReport.model_validate({**row._mapping, "id": row.name, "name": row.gist}) for row in rows]
