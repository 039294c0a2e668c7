"""Answers that become goals: missing tests and checks, data to fetch, and stepping stones."""

from hotwash.findings import Coverage, DataSource, RegressionCheck, SteppingStone
from workers.goals.dependencies import wait_for
from workers.goals.filing import NewGoal
from workers.goals.rules import FETCH_TITLE
from workers.judgement.meaning import slug
from workers.spark.handlers.base import Gate, Spark, refuse
from workers.spark.local_answers import changed_source, normal_path, watched_files

STEPPING_STONE = "Stepping stone:"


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
    return spark.file(NewGoal(FETCH_TITLE + found.text, description, signal, priority="LOW", meaning=spark.meaning))


def lay_stepping_stone(spark: Spark, found: SteppingStone) -> Gate:
    """File an easier variant of a goal that failed, unless it is one itself, or a retry would help more.

    A filed goal that failed returns once its stepping stone is done.
    """
    goal, filed = spark.goal, spark.filed
    if goal.status != "failed":
        return refuse("the goal did not fail")
    if any(title.lower().startswith(STEPPING_STONE.lower()) for title in (goal.title, filed.title if filed else "")):
        return refuse("the goal is itself a stepping stone")
    if found.failure_mode in ("infrastructure", "blocked"):
        return refuse("a retry or a wait helps here, and an easier goal does not")
    description = (
        f"An easier variant of {goal.goal_id}, {goal.title!r}, which failed as {found.failure_mode.replace('_', ' ')}."
    )
    gate = spark.file(
        NewGoal(
            title=f"{STEPPING_STONE} {found.text}",
            description=f"{description} {found.description or ''}".strip(),
            origin_signal=f"unblock:{slug(goal.goal_id)}",
            priority=filed.priority if filed else "MEDIUM",
            meaning=spark.meaning,
        )
    )
    if filed and gate.record_id:
        wait_for(spark.change, filed.name, gate.record_id)
    return gate
