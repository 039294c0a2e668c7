"""Answers about what is stored: patterns, and lessons that are obsolete or contradicted."""

from hotwash.experience import project_of
from hotwash.findings import AboutRecord, Contradiction, Pattern
from workers.beliefs import own_evidence
from workers.delivery.notices import notify
from workers.delivery.trail import Decision
from workers.goals.filing import NewGoal
from workers.goals.rules import RECHECK_SIGNAL
from workers.judgement.meaning import slug
from workers.lessons.bank.conflicts import OUTWEIGHS
from workers.lessons.bank.doubt import Ground, cast_doubt
from workers.lessons.bank.protection import may_overturn
from workers.lessons.bank.usefulness import cited_ids
from workers.lessons.extract.drafts import effective_class
from workers.lessons.extract.quarantine import addresses_the_model, is_tainted
from workers.lessons.lifecycle import set_status
from workers.lessons.queries import lesson_named
from workers.lessons.recall import patterns
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import Cause
from workers.spark.completions import Completion
from workers.spark.handlers.base import REFUSED, Gate, Spark, is_elsewhere, refuse
from workers.spark.handlers.rechecks import recheck_of
from workers.store.transactions import Change


def _refuse_as_elsewhere(name: str | None) -> Gate:
    return refuse(f"{name} belongs to another project", name)


def note_pattern(spark: Spark, found: Pattern) -> Gate:
    """Record a pattern that the agent saw. It gets a signature on its second occurrence."""
    name, is_new = patterns.observe(
        spark.change,
        found,
        spark.meaning,
        message_id=spark.completion.id,
        judged_by=spark.judged_by,
        project=project_of(spark.goal),
    )
    if name is None:
        return Gate("noted", f"{found.text}. It gets a signature on its second occurrence.")
    return Gate("created", found.text, name) if is_new else refuse(f"{name} is already its signature", name)


def retire_obsolete(spark: Spark, found: AboutRecord) -> Gate:
    """Retire the signature or lesson that a goal made obsolete.

    The operator is asked instead where a person stands behind the lesson, or it has more or later evidence.
    """
    change, goal, name = spark.change, spark.goal, found.id or next(iter(cited_ids(found.text)), "")
    if (
        signature := patterns.signature_named(change.connection, change.namespace, name)
    ) and signature.status != "retired":
        if is_elsewhere(signature.project, goal):
            return _refuse_as_elsewhere(signature.name)
        patterns.retire_signature(change, signature)
        return Gate("retired", found.text, signature.name)
    lesson = lesson_named(change.connection, change.namespace, name, for_agent=goal.agent)
    if lesson is None or lesson.status != LessonStatus.ACTIVE:
        return refuse(f"'{name}' is not the id of an active lesson or signature")
    if is_elsewhere(lesson.project, goal):
        return _refuse_as_elsewhere(lesson.name)
    was_applied = name.lower() in map(str.lower, goal.applied or ())
    if lesson.category.split("/")[0] != goal.category.split("/")[0] and not was_applied:
        return refuse(f"{lesson.name} is in '{lesson.category}', outside the goal's category", lesson.name)
    reason = f"{goal.goal_id} made it obsolete: {found.text.rstrip('.')}"
    if lesson.support >= OUTWEIGHS or not may_overturn(lesson) or lesson.last_seen_at > spark.completion.at:
        question = (
            f"{goal.agent} thinks that {lesson.name} should be retired, as {reason}. "
            f"If you agree, run `hotwash lessons retire {lesson.name}`."
        )
        notify(change, "lesson.obsolete", agent=goal.agent, subject_id=lesson.name, text=question)
        return Gate(
            "asked the operator about",
            "It has more or later evidence than this one goal, or a person stands behind it.",
            lesson.name,
        )
    set_status(change, lesson, LessonStatus.RETIRED, cause=Cause.CURATION, reason=reason)
    return Gate("retired", found.text, lesson.name)


def flag_contradiction(spark: Spark, found: Contradiction) -> Gate:
    """File a goal to recheck what a completion contradicts, and cast doubt on that lesson or belief."""
    change, goal = spark.change, spark.goal
    lesson = lesson_named(change.connection, change.namespace, found.id or "", for_agent=goal.agent)
    believed = own_evidence.known_claim(change, found.id or found.claim or found.text)
    if found.id and not believed and (lesson is None or lesson.status != LessonStatus.ACTIVE):
        return refuse(f"'{found.id}' is not the id of an active lesson or a belief")
    if lesson and is_elsewhere(lesson.project, goal):
        return _refuse_as_elsewhere(lesson.name)
    subject = lesson.name if lesson else believed or found.claim or found.text
    description = f"{goal.goal_id} contradicts it: {found.text}"
    if lesson:
        # The warning is told with the lesson, so outside text stays out of it.
        is_trusted = not (is_tainted(goal) or addresses_the_model(found.text))
        warning = f"{description.rstrip('.')}." if is_trusted else "A later goal contradicts it."
        cast_doubt(change, lesson, Ground.CONTRADICTED, warning, message_id=spark.completion.id)
        gate = spark.file(recheck_of(lesson, [warning]))
        gate = Gate("doubted", gate.detail, lesson.name) if gate.outcome == REFUSED else gate
    else:
        meaning = spark.meaning if subject == found.text else None
        gate = spark.file(
            NewGoal(f"Investigate: recheck {subject}", description, RECHECK_SIGNAL + slug(subject), meaning=meaning)
        )
    # A bare text may as well state the correction, so it is doubted only where it is a known claim.
    if claim := believed or found.claim or (lesson and own_evidence.known_claim(change, lesson.text)):
        cause = {"agent": goal.agent, "goal_id": goal.goal_id, "reason": found.text}
        node_id = own_evidence.record_contradiction(change, claim, **cause, message_id=spark.completion.id)
        return Gate("doubted", gate.detail, node_id) if gate.outcome == REFUSED else gate
    return gate


def record_pattern_outcomes(change: Change, completion: Completion) -> list[Decision]:
    """Record whether each pattern signature that a goal applied or reported on held.

    One that was only shown says nothing about its worth, so it does not count.
    """
    goal = completion.message
    stated = {outcome.id.lower(): outcome.held for outcome in goal.findings.pattern_outcomes}
    decisions = []
    for name in dict.fromkeys([*patterns.signatures_among(goal.applied), *stated]):
        signature = patterns.signature_named(change.connection, change.namespace, name)
        if signature is None:
            gate = refuse(f"there is no signature {name}")
        elif is_elsewhere(signature.project, goal):
            gate = _refuse_as_elsewhere(name)
        elif signature.is_meta:
            gate = refuse("a pattern about predictions is tested only by a hypothesis", name)
        elif goal.origin == "external-content" or (effective_class(goal) == "routine" and name not in stated):
            gate = refuse("a routine outcome, or external content, is no test of a pattern", name)
        elif goal.status == "uncertain" and name not in stated:
            gate = refuse("an uncertain outcome is no test of a pattern", name)
        else:
            held = stated.get(name, goal.status == "completed")
            patterns.record_outcome(change, signature, held=held)
            gate = Gate(
                "held" if held else "diverged",
                "The findings say so." if name in stated else "The goal's status says so.",
                name,
            )
        decisions.append(Decision(completion.id, "patterns", *gate))
    return decisions
