"""Answers that become goals: discovered work, new aspirations, missing tests and checks, data, stepping stones."""

from hotwash.fields import DEFAULT_CATEGORY
from hotwash.findings import Aspiration, Coverage, DataSource, Discovery, DiscoveryType, RegressionCheck, SteppingStone
from hotwash.goals import Priority
from workers.goals import aspirations
from workers.goals.filing import NewGoal, block, filed_goal
from workers.judgement.meaning import Meaning, slug
from workers.spark.handlers.base import REFUSED, Gate, Spark, refuse
from workers.spark.local_answers import changed_source, normal_path, watched_files

STEPPING_STONE = "Stepping stone:"
_ROUTES: dict[DiscoveryType, tuple[Priority, str]] = {
    "dependency": ("HIGH", "unblock"),
    "requirement": ("HIGH", "maintain"),
    "fix": ("HIGH", "maintain"),
    "follow-up": ("MEDIUM", "investigate"),
    "capability_gap": ("MEDIUM", "idea"),
    "opportunity": ("LOW", "idea"),
}


def discover_work(spark: Spark, found: Discovery) -> Gate:
    """File a goal for work that was found on the way, under an open aspiration where one fits.

    A dependency also blocks the goals that it names.
    """
    known = {row.name: row for row in aspirations.open_aspirations(spark.change)}
    alike = (name for name, row in known.items() if row.category == spark.goal.category != DEFAULT_CATEGORY)
    target = next((name for name in (found.aspiration_id, spark.goal.aspiration_id, *alike) if name in known), None)
    # An aspiration that a spark created is a project, and a bare title is too little to plan one with.
    is_project = target is not None and known[target].message_id is not None
    if (
        is_project
        and target == found.aspiration_id
        and found.type not in ("fix", "dependency")
        and not (found.description and found.outcomes)
    ):
        return refuse(f"work for the project {target} needs a description and outcomes")
    priority, prefix = _ROUTES[found.type]
    gate = spark.file(
        NewGoal(
            title=found.text,
            description=found.description or f"Found while working on: {spark.goal.title}",
            origin_signal=f"{prefix}:{slug(found.text)}",
            priority=found.priority or priority,
            meaning=spark.meaning,
            discovery_type=found.type,
            aspiration_id=target,
            skill=found.skill,
            handoff_to=found.handoff_to,
            participants=found.participants,
            outcomes=found.outcomes,
        )
    )
    if gate.outcome != REFUSED and gate.record_id and found.type == "dependency":
        block(spark.change, found.blocks, by=gate.record_id)
    return gate


def start_aspiration(spark: Spark, found: Aspiration) -> Gate:
    """Create an aspiration and file a goal to plan it, unless an open one already covers it."""
    if spark.is_misaligned and found.focus == "framework":
        return refuse("work on the agent itself is what drifted from its program")
    for other in aspirations.open_aspirations(spark.change):
        if spark.meaning.is_same_as(Meaning.from_row(other)):
            return refuse(f"the aspiration {other.name} already covers it", other.name)
    name, description = spark.change.next_name("hw-asp"), found.description or found.text
    signal = f"idea:plan-{slug(found.text)}"
    planning = spark.file(
        NewGoal(f"Plan: {found.text}", description, signal, aspiration_id=name, outcomes=["It is broken into goals."])
    )
    if planning.outcome == REFUSED:
        return planning
    category, message_id = spark.goal.category, spark.completion.id
    aspirations.create(
        spark.change, name, spark.meaning, description=description, category=category, message_id=message_id
    )
    return Gate("created", f"{found.text}. {planning.record_id} is to plan it.", name)


def cover_integration(spark: Spark, found: Coverage) -> Gate:
    """File a goal to test changed source from trigger to side effect, unless a test already does."""
    if not changed_source(spark.goal):
        return refuse("the goal changed no source file")
    if found.tested == "yes":
        return refuse("a test already runs it from trigger to side effect")
    module = slug(found.text)
    if found.tested == "partly":
        title = f"Idea: extend the integration test for {found.text} to cover {found.gap or 'the rest of its path'}"
        return spark.file(NewGoal(title, f"{spark.goal.goal_id} changed it.", f"idea:integration-test-{module}"))
    description = (
        f"{spark.goal.goal_id} changed it, and no test is known to run it from its trigger to its side effect."
    )
    outcomes = ["The path is traced, and the gap in its tests is closed or written down."]
    title = f"Investigate: integration path coverage for {found.text}"
    return spark.file(NewGoal(title, description, f"investigate:integration-path-{module}", outcomes=outcomes))


def add_regression_check(spark: Spark, found: RegressionCheck) -> Gate:
    """File a goal to add a regression check for a watched file that this goal changed."""
    watched = watched_files(spark.goal, spark.settings.watched_paths)
    path = normal_path(found.file) if found.file else next(iter(watched), None)
    if path is None or path not in watched:
        return refuse("it is not about a changed file among the watched paths")
    description = f"{spark.goal.goal_id} changed {path}. Suggested: {found.text}"
    signal = f"maintain:check-{slug(path)}"
    return spark.file(
        NewGoal(f"Maintain: add a regression check for {path}", description, signal, discovery_type="capability_gap")
    )


def acquire_data(spark: Spark, found: DataSource) -> Gate:
    """File a goal of low priority to fetch a source that this goal referred to."""
    if not found.accessible:
        return refuse("the source cannot be reached")
    description = f"{spark.goal.goal_id} referred to it without fetching it."
    signal = f"investigate:data-{slug(found.text)}"
    return spark.file(
        NewGoal(f"Fetch and study: {found.text}", description, signal, priority="LOW", meaning=spark.meaning)
    )


def lay_stepping_stone(spark: Spark, found: SteppingStone) -> Gate:
    """File an easier variant of a goal that failed, unless it is one itself, or a retry would help more."""
    goal = spark.goal
    filed = filed_goal(spark.change, goal.goal_id)
    if goal.status != "failed":
        return refuse("the goal did not fail")
    if any(title.lower().startswith(STEPPING_STONE.lower()) for title in (goal.title, filed.title if filed else "")):
        return refuse("the goal is itself a stepping stone")
    if found.failure_mode in ("infrastructure", "blocked"):
        return refuse("a retry or a wait helps here, and an easier goal does not")
    description = (
        f"An easier variant of {goal.goal_id}, {goal.title!r}, which failed as {found.failure_mode.replace('_', ' ')}."
    )
    return spark.file(
        NewGoal(
            title=f"{STEPPING_STONE} {found.text}",
            description=f"{description} {found.description or ''}".strip(),
            origin_signal=f"unblock:{slug(goal.goal_id)}",
            priority=filed.priority if filed else "MEDIUM",
            meaning=spark.meaning,
        )
    )
