"""The demo's last part: the other things that Hotwash does, each in a sentence about what the service really did."""

from collections import Counter
from typing import Any

from hotwash import Client
from hotwash.goals import FiledGoal
from workers.admin.responses import Forgotten, Status
from workers.beliefs.responses import Belief
from workers.interfaces.cli.answers import Answer
from workers.interfaces.cli.data import summary_of
from workers.interfaces.cli.demo import story
from workers.interfaces.cli.demo.plan import play_plan
from workers.interfaces.cli.demo.stage import DRAINS_WITHIN_SECONDS, drained
from workers.interfaces.cli.demo.telling import show
from workers.interfaces.cli.options import Service
from workers.interfaces.cli.reflect import run_reflections
from workers.interfaces.cli.review import CycleResults, run_full_cycle
from workers.interfaces.cli.terminal import heading
from workers.lessons.responses import Lesson
from workers.reflect.responses import Proposal
from workers.wording import counted

_TOPIC_WIDTH = len("Predictions")


def play_the_rest(client: Client, service: Service) -> dict[str, Any]:
    """Play a few days of another agent's work, and return the service's answers as JSON."""
    heading("4. Any other agent reports its work, and Hotwash learns from that too")
    aspiration = play_plan(service)
    status = _play_days(client, service)
    cycle = _play_predictions(client, service)
    beliefs = _play_beliefs(client, service)
    proposals = _play_reflection(client, service)

    lessons, goals = service.get(list[Lesson], "lessons"), service.get(list[FiledGoal], "goals")
    statuses = Counter(it.status.value for it in lessons.value)
    _say(
        "Upkeep",
        f"Hotwash merges {counted(statuses['merged'], 'duplicate lesson')}, sets aside {statuses['contested']} that a "
        f"later one contradicts, and holds back {statuses['quarantined']} that came from a web page.",
    )
    _say(
        "Goals",
        f"The agent is handed the goals of a plan until the plan is {aspiration.value.status}. "
        f"Its reports give {counted(len(goals.value), 'follow-up goal')}.",
    )
    briefings = {task: client.recall(task) for task in story.NEXT_TASKS}
    check = client.check(story.NEXT_ACTION)
    forgotten = service.post(Forgotten, "forget", goal_id=story.ABOUT_A_CUSTOMER)
    _say(
        "Forgetting",
        f"A customer asks to be forgotten. `hotwash forget` removes {summary_of(forgotten.value.removed)}.",
    )
    for model in (it for it in (status.value.embeddings, status.value.entailment) if not it.ready):
        _say("Note", f"Without {model.name}, this was {model.detail}.")
    return {
        "aspiration": aspiration.json,
        "status": status.json,
        "lessons": lessons.json,
        "goals": goals.json,
        "briefings": {task: it.model_dump(mode="json") for task, it in briefings.items()},
        "check": check.model_dump(mode="json"),
        "cycle": cycle.json,
        "beliefs": beliefs.json,
        "proposals": proposals.json,
        "forgotten": forgotten.json,
    }


def _say(topic: str, sentences: str) -> None:
    show((topic.ljust(_TOPIC_WIDTH), sentences))


def _play_days(client: Client, service: Service) -> Answer[Status]:
    days = story.messages_by_day()
    for day in days:
        for message in day:
            client.publish(message)
        before = drained(service).value.messages
    for lesson in client.recall(story.RETRY_CHARGES).lessons[:1]:
        _say("Lessons", f'A goal fails. Before the task "{story.RETRY_CHARGES}", the agent is told: "{lesson.text}"')

    for message in (message for day in days for message in day):
        client.publish(message)
    status = drained(service)
    after = status.value.messages
    repeats, applied = counted(after.duplicate - before.duplicate, "repeat"), after.done - before.done or "none"
    _say("Repeats", f"The agent sends all its reports again. Hotwash drops {repeats}, and applies {applied} twice.")
    return status


def _play_predictions(client: Client, service: Service) -> Answer[CycleResults]:
    for message in story.predictions_and_evidence():
        client.publish(message)
    results = run_full_cycle(service, timeout=DRAINS_WITHIN_SECONDS)
    drained(service)
    _say(
        "Predictions",
        f"Hotwash checks {counted(results.value.report.overall.total, 'prediction')} against the evidence. "
        f"When this agent next says 90%, Hotwash takes it as {client.calibrate(0.9).calibrated:.0%}.",
    )
    return results


def _play_beliefs(client: Client, service: Service) -> Answer[list[Belief]]:
    for said in story.BELIEFS:
        client.publish({"type": "beliefs.observed", "claims": [{"claim": story.SAFE_TO_RETRY, **said}]})
    drained(service)
    beliefs = service.get(list[Belief], "beliefs")
    for belief in (it for it in beliefs.value if it.escalated):
        _say("Beliefs", f'Two sources disagree on "{belief.claim}", so Hotwash asks you.')
    return beliefs


def _play_reflection(client: Client, service: Service) -> Answer[list[Proposal]]:
    for message in story.closed_sessions():
        client.publish(message)
    drained(service)
    run_reflections(service, timeout=DRAINS_WITHIN_SECONDS)
    proposals = service.get(list[Proposal], "proposals")
    for it in proposals.value:
        _say("Proposals", f'The npm registry blocked two sessions, so Hotwash proposes: "{it.change}"')
    return proposals
