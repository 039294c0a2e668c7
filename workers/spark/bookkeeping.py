"""What a completion changes whatever its answers: counts, filed goals, aspirations, sessions and alignment."""

from collections.abc import Sequence

from workers.activity.sessions import close_session
from workers.agents import profiles
from workers.agents.journal import JournalLine
from workers.delivery.jobs import enqueue_once
from workers.delivery.kinds import ROTATE_QUESTIONS
from workers.delivery.notices import notify
from workers.delivery.trail import Decision
from workers.goals import aspirations
from workers.goals.filing import NewGoal, Origin, close_goals, file_goal
from workers.hypotheses.create.record import end_session
from workers.hypotheses.resolve.evidence import record_goal_verdicts
from workers.judgement.judge import Judge
from workers.judgement.meaning import slug
from workers.lessons.extract.drafts import effective_class
from workers.settings import Settings
from workers.spark.check import SparkRun
from workers.spark.completions import ASPIRATION, GOAL, SESSION, Completion
from workers.spark.handlers.rechecks import record_recheck_verdicts
from workers.spark.questions import ASPIRATION_GENERATION, ROTATE_EVERY_SESSIONS
from workers.store.transactions import Change


def keep_books(change: Change, settings: Settings, completions: Sequence[Completion]) -> list[Decision]:
    """Count these completions, close the goals, aspirations and sessions that they end, and record their verdicts."""
    goals = [completion for completion in completions if completion.type == GOAL]
    profiles.count_goals(change, [completion.message for completion in goals])
    aspirations.note_named(change, (completion.message for completion in completions))
    for it in completions:
        if it.type == ASPIRATION:
            aspirations.complete(change, it.message.goal_id)
        elif it.type == SESSION:
            closed = close_session(change, it.message.agent, it.message.goal_id, message_id=it.id, at=it.at)
            if closed:
                end_session(change, it.message.agent, it.message.goal_id, at=it.at)
            if closed and closed % ROTATE_EVERY_SESSIONS == 0:
                enqueue_once(change.connection, ROTATE_QUESTIONS, namespace=change.namespace)
    filed = close_goals(change, goals)
    closed_goals = [Decision(it.id, "goals", "closed", f"It {it.message.status}.", it.message.goal_id) for it in filed]
    rechecked = record_recheck_verdicts(change, filed)
    others = [it for it in goals if it.message.hypothesis_id or all(it.id != done.message_id for done in rechecked)]
    return [*closed_goals, *rechecked, *record_goal_verdicts(change, settings, others)]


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
    outcome, name = "candidate created", None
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
    text = f"{agent} was misaligned three times in a row, so it was asked for a new aspiration: {outcome}."
    notify(change, "agent.misaligned", agent=agent, subject_id=agent, text=text)
    return Decision(completion.id, "alignment", outcome, text, name)
