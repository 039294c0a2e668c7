"""Answers about assumptions: those that nobody checked, and those that a goal has now tested."""

import re
from dataclasses import replace

from hotwash.experience import project_of
from hotwash.findings import Assumption, LessonFinding
from workers.hypotheses.create import from_spark
from workers.hypotheses.queries import by_name
from workers.hypotheses.resolve.assumptions import watched_lessons
from workers.hypotheses.resolve.evidence import keep, queue_settling
from workers.hypotheses.rules.tally import GOAL, NO, YES, Observation
from workers.judgement.judge import Judge
from workers.judgement.meaning import Meaning
from workers.lessons.bank import assumptions, deposits
from workers.lessons.extract.drafts import ASSUMPTION_TAG, from_finding
from workers.lessons.extract.quarantine import is_tainted
from workers.lessons.queries import find_lesson, lesson_named
from workers.lessons.rows import LessonRow, watcher_among
from workers.spark.handlers.base import Gate, Spark, is_elsewhere, refuse
from workers.spark.handlers.substance import subject_terms, why_baseless

_DENIES = re.compile(r"(?i)\b(?:no|not|never|cannot|without)\b|n['’]t\b")


def surface_assumption(spark: Spark, found: Assumption) -> Gate:
    """Store an unverified assumption as a lesson, or settle one that the goal verified or contradicted.

    Where it is untested and the goal succeeded, a micro-hypothesis also watches for it to fail.
    """
    if found.status in ("verified", "contradicted"):
        return _settle(spark, found, holds=found.status == "verified")
    if not (assumption := assumptions.assumption_in(found.text)):
        return refuse("an assumption that is given only by its id needs the status verified or contradicted")
    if spark.judged_by is Judge.MODEL and (reason := why_baseless(assumption, spark.goal)):
        return refuse(reason)
    if not subject_terms(assumption):
        return refuse("it names too little that is specific to be of use later")
    outcome, lesson = _bank(spark, assumption, found.check)
    detail = f"It is {found.status}."
    # A success is the dangerous case: it makes the assumption look tested.
    is_hidden = found.status == "untested" and spark.goal.status == "completed" and not is_tainted(spark.goal)
    if is_hidden and assumptions.is_open(lesson):
        micro = from_spark.form_micro(
            spark.change,
            f"The assumption that {assumption} fails when {found.fails_when or 'conditions change'}.",
            spark.meaning,
            spark.completion,
            resolves_when=f"the next {spark.goal.category} goal that relies on it shows whether it holds",
            consumer=f"{lesson.name}, which warns against relying on it",
            judged_by=spark.judged_by,
            is_same=lambda other: _denies_alike(assumption, other),
        )
        assumptions.set_watcher(spark.change, lesson, micro)
        detail += f" {micro} watches for it to fail."
    return Gate(outcome, detail, lesson.name)


def _bank(spark: Spark, assumption: str, check: str | None) -> tuple[str, LessonRow]:
    finding = LessonFinding(
        text=assumptions.unverified_wording(assumption, check),
        kind="reasoning",
        title=f"Assumption: {assumption}",
        applies_to="any",
        tags=["first-principles", ASSUMPTION_TAG],
    )
    draft = replace(from_finding(finding, spark.goal, spark.judged_by), is_templated=True)
    # Its vectors follow from a job of their own, as nothing slow may run here.
    [stored] = deposits.deposit(spark.change, [deposits.prepare(spark.completion, draft, None)])
    return stored.outcome, find_lesson(spark.change.connection, spark.change.namespace, str(stored.record_id))


def _settle(spark: Spark, found: Assumption, *, holds: bool) -> Gate:
    """Give a stored assumption a goal's verdict: through its micro-hypothesis where it has one, and else directly."""
    change, goal, assumption = spark.change, spark.goal, assumptions.assumption_in(found.text)
    if spark.judged_by is not Judge.AGENT or is_tainted(goal):
        return refuse(f"the assumption was {found.status}, but only an agent's word on its own work settles one")
    meant = _named(spark, found.id) if found.id else _alike(spark, assumption)
    if found.id and not meant:
        return refuse(f"'{found.id}' is not the id of an assumption that holds here, or of its micro-hypothesis")
    if not meant and holds:
        return refuse("the assumption was verified, and no stored one has those words. Give its `id` if it has one")
    if not meant:
        _, new = _bank(spark, assumption, None)
        meant = [new]
    if not (found.id or _denies_alike(assumption, assumptions.assumption_in(meant[0].text))):
        return refuse(f"it may be the opposite of {meant[0].name}. Give that `id` to settle it", meant[0].name)
    lesson, name = meant[0], watcher_among(meant[0].tags) or found.id or ""
    if (micro := by_name(change.connection, change.namespace, [name]).get(name)) and micro.outcome is None:
        detail, cause = f"It reports the assumption as {found.status}.", spark.completion
        said = Observation(
            f"goal {goal.goal_id}", GOAL, NO if holds else YES, detail, cause.at, goal.goal_id, None, cause.id
        )
        keep(change, micro.name, [said])
        queue_settling(change, spark.settings, [micro.name])
        return Gate(found.status, f"That is its verdict on {micro.name}.", lesson.name)
    fate = assumptions.record_test(change, lesson, holds=holds, tested_by=goal.goal_id)
    if fate == "unchanged":
        return refuse(f"{lesson.name} is {lesson.status}, and is told to nobody", lesson.name)
    return Gate(fate, f"The assumption is {found.status}.", lesson.name)


def _named(spark: Spark, name: str) -> list[LessonRow]:
    """Return the lessons of the assumption that an id means, be it a lesson's or a micro-hypothesis's."""
    connection, namespace = spark.change.connection, spark.change.namespace
    lesson = lesson_named(connection, namespace, name, for_agent=spark.goal.agent)
    micro = by_name(connection, namespace, [name]).get(name)
    found = [lesson] if lesson else watched_lessons(spark.change, micro) if micro else []
    return [it for it in found if assumptions.is_assumption(it) and not is_elsewhere(it.project, spark.goal)]


def _alike(spark: Spark, assumption: str) -> list[LessonRow]:
    """Return the stored assumptions that have these words, the one most likely meant first."""
    wanted, project = Meaning(assumption), project_of(spark.goal)
    stored = [(it, assumptions.assumption_in(it.text)) for it in assumptions.tagged_assumptions(spark.change)]
    alike = [(it, words) for it, words in stored if it.project in (None, project) and wanted.is_same_as(Meaning(words))]
    alike.sort(key=lambda pair: (not _denies_alike(assumption, pair[1]), not assumptions.is_open(pair[0])))
    return [lesson for lesson, _ in alike]


def _denies_alike(a: str, b: str) -> bool:
    """Whether two texts deny equally often. Terms and vectors both miss a "not"."""
    return len(_DENIES.findall(a)) == len(_DENIES.findall(b))
