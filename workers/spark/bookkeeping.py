"""What a completion changes whatever its answers: counts, filed goals, aspirations, sessions and alignment."""

from collections.abc import Sequence

from hotwash.goals import FILED_PREFIX
from workers.activity.sessions import close_session
from workers.agents import profiles
from workers.agents.journal import JournalLine
from workers.delivery.jobs import enqueue_once
from workers.delivery.kinds import ROTATE_QUESTIONS
from workers.delivery.notices import notify
from workers.delivery.trail import Decision
from workers.goals import aspirations, outcomes
from workers.goals.filing import NewGoal, Origin, file_goal
from workers.goals.records import filed_goal, load_goals
from workers.goals.tables import COMPLETED, FAILED
from workers.goals.tables import goals as table
from workers.goals.tending import advance
from workers.hypotheses.create.record import end_session
from workers.hypotheses.resolve.evidence import record_goal_verdicts
from workers.judgement.judge import Judge
from workers.judgement.meaning import slug
from workers.lessons.extract.drafts import effective_class
from workers.lessons.extract.outages import is_outage
from workers.settings import Settings
from workers.spark.check import SparkRun
from workers.spark.completions import ASPIRATION, GOAL, SESSION, Completion
from workers.spark.handlers.rechecks import record_recheck_verdicts
from workers.spark.questions import ASPIRATION_GENERATION, ROTATE_EVERY_SESSIONS
from workers.store.transactions import Change

GOALS_STEP = "goals"


def keep_books(change: Change, settings: Settings, completions: Sequence[Completion]) -> list[Decision]:
    """Count these completions, close the goals, aspirations and sessions that they end, and record their verdicts."""
    goals = [completion for completion in completions if completion.type == GOAL]
    profiles.count_goals(change, [completion.message for completion in goals])
    taken = _take_reports(change, goals)
    filed = [it for it in goals if it.id in taken]
    own = [it.message for it in goals if it.id not in taken]
    aspirations.note_named(change, [it.message for it in completions], own=own)
    for it in completions:
        if it.type == ASPIRATION:
            aspirations.complete(change, it.message.goal_id)
        elif it.type == SESSION:
            closed = close_session(change, it.message.agent, it.message.goal_id, message_id=it.id, at=it.at)
            if closed:
                end_session(change, it.message.agent, it.message.goal_id, at=it.at)
            if closed and closed % ROTATE_EVERY_SESSIONS == 0:
                enqueue_once(change.connection, ROTATE_QUESTIONS, namespace=change.namespace)
    rechecked = record_recheck_verdicts(change, filed)
    others = [it for it in goals if it.message.hypothesis_id or all(it.id != done.message_id for done in rechecked)]
    return [*taken.values(), *rechecked, *record_goal_verdicts(change, settings, others)]


def _take_reports(change: Change, reports: Sequence[Completion]) -> dict[int, Decision]:
    """Apply each report to the filed goal that it names, and return what became of that, by the report's id."""
    taken = {}
    for it in reports:
        name = it.message.goal_id
        if name.startswith(f"{FILED_PREFIX}-") and (goal := filed_goal(change, name)):
            result = outcomes.take_report(change, goal, it.message, is_outage=is_outage(it.message))
            taken[it.id] = Decision(it.id, GOALS_STEP, *result, name)
    return taken


def move_the_queue_on(change: Change, settings: Settings, decisions: Sequence[Decision]) -> None:
    """Announce the goals that failed, open deferred ones and complete aspirations, where reports changed the queue.

    It follows the spark check, which may have given a failed goal a stepping stone, or an aspiration more work.
    """
    changed = [it for it in decisions if it.step == GOALS_STEP and it.outcome in (outcomes.CLOSED, outcomes.RETURNED)]
    names = {it.record_id for it in changed if it.record_id}
    if names or any(it.outcome == "deferred" for it in decisions):
        for goal in load_goals(change.connection, change.namespace, table.c.name.in_(names), table.c.status == FAILED):
            outcomes.announce_failure(change, goal)
        for plan in aspirations.plans_among(change, names):
            if plan.status == COMPLETED:
                outcomes.announce_empty_plan(change, plan)
        advance(change, per_day=settings.goals_per_day)


def journal_line(completion: Completion) -> JournalLine:
    """Return the line that a completion adds to its agent's journal."""
    goal = completion.message
    event, text = {
        GOAL: ("goal", f"{goal.goal_id} {goal.status}; a {effective_class(goal)} outcome."),
        ASPIRATION: ("aspiration", f"{goal.goal_id} is complete. {goal.summary or goal.title}"),
        SESSION: ("session", f"{goal.goal_id} closed."),
    }[completion.type]
    return JournalLine(goal.agent, completion.id, completion.at, event, text)


def answer_misalignment(change: Change, settings: Settings, completion: Completion, run: SparkRun) -> Decision:
    """Tell the operator that an agent is misaligned, once every source has been asked.

    Where none had an aspiration to offer, a goal asks the agent for one.
    """
    agent = completion.message.agent
    outcome, name, sequel = "candidate created", None, "A new aspiration was proposed for it."
    if not run.asked.get(ASPIRATION_GENERATION, {}).get("sparked"):
        program = profiles.profile(change.connection, change.namespace, agent).program
        description = f"Three checks in a row found that its work does not serve its program. {program or ''}".strip()
        asking = NewGoal(
            "Propose an aspiration that serves the program",
            description,
            f"idea:realign-{slug(agent)}",
            "HIGH",
            participants=[agent],
        )
        outcome = "no candidate"
        name = file_goal(
            change, asking, Origin.of(completion), judged_by=Judge.LOCAL, per_day=settings.goals_per_day
        ).name
        sequel = f"The goal {name} asks it for a new aspiration." if name else "Nobody proposed a new aspiration."
    text = f"Three checks in a row found that the work of {agent} does not serve its program. {sequel}"
    notify(change, "agent.misaligned", agent=agent, subject_id=agent, text=text)
    return Decision(completion.id, "alignment", outcome, text, name)
