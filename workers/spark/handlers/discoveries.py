"""Answers that grow an aspiration: a new one, the steps of its plan, and work that was found on the way."""

from collections.abc import Sequence

from hotwash.experience import project_of
from hotwash.findings import Aspiration, Discovery, DiscoveryType
from hotwash.goals import Priority
from workers.delivery.notices import notify
from workers.delivery.trail import Decision
from workers.goals import aspirations
from workers.goals.dependencies import goal_meant, wait_for
from workers.goals.filing import NewGoal, Origin, signal_for
from workers.goals.records import amend, as_title, filed_goal
from workers.goals.rows import AspirationRow
from workers.goals.tables import OPEN, QUARANTINED
from workers.goals.tables import aspirations as table
from workers.judgement.judge import Judge
from workers.judgement.meaning import Meaning, slug
from workers.judgement.words import normalise
from workers.lessons.extract.quarantine import is_tainted
from workers.spark.completions import Completion
from workers.spark.handlers.base import REFUSED, Gate, Spark, refuse
from workers.store.transactions import Change

_ROUTES: dict[DiscoveryType, tuple[Priority, str]] = {
    "dependency": ("HIGH", "unblock"),
    "requirement": ("HIGH", "maintain"),
    "fix": ("HIGH", "maintain"),
    "follow-up": ("MEDIUM", "investigate"),
    "capability_gap": ("MEDIUM", "idea"),
    "opportunity": ("LOW", "idea"),
}


def is_plan_step(spark: Spark) -> bool:
    """Whether the goal that was completed plans an aspiration, so that each of its discoveries is a step."""
    is_done = spark.filed is not None and spark.goal.status == "completed"
    return is_done and bool(aspirations.plans_among(spark.change, [spark.goal.goal_id]))


def _home_for(spark: Spark, found: Discovery) -> AspirationRow | None:
    """Return the aspiration that a discovery goes to: the one it names, the current one, or one that covers it."""
    connection, namespace = spark.change.connection, spark.change.namespace
    for name in filter(None, (found.aspiration_id, spark.goal.aspiration_id)):
        if named := aspirations.load_aspirations(connection, namespace, table.c.name == name, table.c.status == OPEN):
            return named[0]
    active = aspirations.homes_for_work(spark.change, project_of(spark.goal))
    started_here = (it for it in active if it.message_id == spark.completion.id)
    return next(started_here, None) or aspirations.covering(spark.meaning, spark.goal.category, active)


def discover_work(spark: Spark, found: Discovery) -> Gate:
    """File a goal for work that was found on the way, under an aspiration that fits, or else under a new one.

    A dependency also blocks the goals that it names, and the goal that failed for want of it.
    """
    change, goal = spark.change, spark.goal
    home, is_step = _home_for(spark, found), is_plan_step(spark)
    # A bare title from a language model is too little to add to an aspiration that it only picked from a list.
    is_thin = found.type not in ("fix", "dependency") and not (found.description and found.outcomes)
    if spark.judged_by is Judge.MODEL and home and home.name == found.aspiration_id != goal.aspiration_id and is_thin:
        return refuse(f"work for the aspiration {home.name} needs a description and outcomes")
    priority, prefix = _ROUTES[found.type]
    step_signal = signal_for(found.text, aspiration_id=goal.aspiration_id, project=project_of(goal))
    found_in = f"A step of: {home.title}" if is_step and home else f"Found while working on: {goal.title}"
    gate = spark.file(
        NewGoal(
            title=found.text,
            description=found.description or found_in,
            origin_signal=step_signal if is_step else f"{prefix}:{slug(found.text)}",
            priority=found.priority or ("MEDIUM" if is_step else priority),
            meaning=spark.meaning,
            discovery_type=found.type,
            aspiration_id=home and home.name,
            skill=found.skill,
            handoff_to=found.handoff_to,
            participants=found.participants,
            outcomes=found.outcomes,
            is_step=is_step,
        )
    )
    if gate.record_id and found.type == "dependency":
        for name in [*found.blocks, *([goal.goal_id] if goal.status == "failed" else [])]:
            wait_for(change, goal_meant(change, name, project=project_of(goal)) or name, gate.record_id)
    if gate.outcome != REFUSED and gate.record_id and home is None:
        amend(change, gate.record_id, aspiration_id=_start_follow_up(spark, found))
    return gate


def _start_follow_up(spark: Spark, found: Discovery) -> str:
    """Start an aspiration for work that no other covers, and return its name."""
    name, title = spark.change.next_name(aspirations.PREFIX), as_title(f"Follow up on: {spark.goal.title}")
    motivation = found.description or found.text
    aspirations.create(spark.change, name, Meaning(title), motivation=motivation, origin=Origin.of(spark.completion))
    return name


def _titles_by_reference(listed: Sequence[Discovery]) -> dict[str, str]:
    """Map each way in which a report may name one of its discoveries to that one's text: its words, `id` or number."""
    first = 0 if any("0" in it._waits_for for it in listed) else 1
    numbered = {f"{word}{n}": it.text for n, it in enumerate(listed, first) for word in ("", "#", "step ")}
    keyed = {normalise(str(key)): it.text for it in listed if (key := (it.model_extra or {}).get("id")) is not None}
    return numbered | keyed | {normalise(it.text): it.text for it in listed}


def order_discoveries(change: Change, completion: Completion) -> list[Decision]:
    """Make each discovery wait for the goals in its `blocked_by`. It runs once all are filed, as any may name any."""
    project, decisions = project_of(completion.message), []
    waiting = [it for it in completion.message.findings.discoveries if it.blocked_by]
    titles = _titles_by_reference(completion.message.findings.discoveries) if waiting else {}
    for found in waiting:
        name = goal_meant(change, found.text, project=project)
        if name and is_tainted(completion.message) and (its := filed_goal(change, name)) and its.status != QUARANTINED:
            continue  # Outside content must not hold up a goal that is already in the queue.
        for reference in found._waits_for if name else ():
            blocker = goal_meant(change, titles.get(normalise(reference), reference), project=project)
            if not (blocker and wait_for(change, str(name), blocker)):
                why = "they would wait for each other" if blocker else "no goal has that id or title"
                text = f"{name} does not wait for {as_title(reference)!r}, as {why}."
                decisions.append(Decision(completion.id, "goals", "not ordered", text, name))
                if not is_tainted(completion.message):  # Agents read notices.
                    notify(change, "goal.not_ordered", agent=completion.message.agent, subject_id=str(name), text=text)
    return decisions


def start_aspiration(spark: Spark, found: Aspiration) -> Gate:
    """Create an aspiration and file a goal to plan it, unless an active one already covers it."""
    if spark.is_misaligned and found.focus == "framework":
        return refuse("work on the agent itself is what drifted from its program")
    if other := aspirations.same_as(spark.meaning, aspirations.active_in(spark.change, project_of(spark.goal))):
        return refuse(f"the aspiration {other.name} already covers it", other.name)
    name, motivation = spark.change.next_name(aspirations.PREFIX), found.description or found.text
    planning = spark.file(aspirations.plan_for(name, title=found.text, motivation=motivation))
    if planning.outcome == REFUSED:
        return planning
    aspirations.create(spark.change, name, spark.meaning, motivation=motivation, origin=Origin.of(spark.completion))
    return Gate("created", f"{found.text}. {planning.record_id} is to plan it.", name)
