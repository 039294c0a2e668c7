"""Tell the story, and show what the service made of it."""

import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.text import Text

from hotwash import Client
from hotwash.discovery import read_service_file
from hotwash.goals import FiledGoal
from workers.admin.responses import CompletionReport, Explanation, Forgotten, Status
from workers.beliefs.responses import Belief
from workers.hypotheses.responses import HypothesisDetail
from workers.interfaces.cli.answers import Answer
from workers.interfaces.cli.belief_views import print_beliefs
from workers.interfaces.cli.curation import print_check
from workers.interfaces.cli.data import summary_of
from workers.interfaces.cli.demo import story
from workers.interfaces.cli.demo.calls import play_calls
from workers.interfaces.cli.demo.correction import play_correction
from workers.interfaces.cli.demo.plan import play_plan
from workers.interfaces.cli.goals import print_goals
from workers.interfaces.cli.lessons import print_briefing, print_lessons
from workers.interfaces.cli.options import Json, Service
from workers.interfaces.cli.proposals import print_raised
from workers.interfaces.cli.reflect import run_reflections
from workers.interfaces.cli.review import CycleResults, run_full_cycle
from workers.interfaces.cli.running import fetch_models
from workers.interfaces.cli.terminal import err, heading, out, pairs, plain, print_json, say
from workers.interfaces.cli.waiting import Patience
from workers.lessons.responses import Lesson
from workers.reflect.responses import Proposal
from workers.settings import read_settings
from workers.wording import counted

_MAX_WIDTH = 110
_DRAINS_WITHIN_SECONDS = 120
_OUTCOME_STYLES = {"created": "green", "strengthened": "green", "quarantined": "red", "filed": "cyan", "formed": "cyan"}


def demo(
    stay: Annotated[bool, typer.Option("--stay", help="Leave the service running, until Ctrl-C.")] = False,
    as_json: Json = False,
) -> None:
    """Watch the real services learn from a few days of an agent's work, on a throw-away home."""
    from workers.interfaces.cli.demo.stage import throwaway_service

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # So that the home is removed.
    settings = read_settings()
    fetch_models(settings)
    out.width, out.quiet = min(out.width, _MAX_WIDTH), as_json
    say(plain("Hotwash", "bold"), ": the learning loop behind an AI agent")
    started = time.monotonic()
    starting = err.status("Starting Redis, intake, Celery workers, beat, the API and Flower")
    starting.start()
    try:
        with throwaway_service(settings) as home, Client(agent=story.AGENT) as client:
            starting.stop()
            processes = ", ".join(read_service_file(home)["pids"])
            say(plain(f"Started in {time.monotonic() - started:.0f} s, with no API key: {processes}.", "dim"))
            service = Service(None)
            shown = {
                "told_after_a_correction": play_correction(home, lambda: _drained(service)),
                "told_at_calls": play_calls(home, service, lambda: _drained(service)),
                "aspiration": play_plan(service, lambda: _drained(service)),
                **_play(client, service),
            }
            if as_json:
                print_json(shown | ({"home": str(home)} if stay else {}))
            if stay:
                _stay(home)
    finally:
        starting.stop()
    say()
    say(
        "Next: ",
        plain("hotwash start", "bold"),
        " runs it for your own agents. ",
        plain("hotwash demo --stay", "bold"),
        " lets you look around in the dashboard.",
    )


def _drained(service: Service) -> Answer[Status]:
    patience = Patience(_DRAINS_WITHIN_SECONDS)
    while not (status := service.get(Status, "status")).value.idle:
        patience.pause()
    return status


def _play(client: Client, service: Service) -> dict[str, Any]:
    days = story.messages_by_day()
    for number, day in enumerate(days, 1):
        heading(f"Day {number}: {story.AGENT} publishes its goals and moves on")
        for message in day:
            client.publish(message)
        _drained(service)
        for message in day:
            _print_goal(service.get(Explanation, "explain", goal_id=message["goal_id"]).value.completions[0])

    before = _drained(service).value.messages
    for message in (message for day in days for message in day):
        client.publish(message)
    status = _drained(service)
    heading("The agent crashes, and sends everything again")
    after = status.value.messages
    repeats, applied = after.duplicate - before.duplicate, after.done - before.done
    say(f"{counted(repeats, 'repeat')} dropped, {applied} applied again.")

    heading("Its predictions meet the evidence, in the nightly cycle")
    cycle = _play_predictions(client, service)

    heading("Two sources disagree, so the belief goes to an operator")
    for said in story.BELIEFS:
        client.publish({"type": "beliefs.observed", "claims": [{"claim": story.SAFE_TO_RETRY, **said}]})
    _drained(service)
    beliefs = service.get(list[Belief], "beliefs")
    print_beliefs([it for it in beliefs.value if it.escalated])

    heading("One blocker in two wordings, so reflection asks the operator")
    proposals = _play_reflection(client, service)

    heading("What was learned, once duplicates are merged and contradictions decided")
    lessons = service.get(list[Lesson], "lessons")
    print_lessons(lessons.value)

    heading("What it is handed as new goals")
    goals = service.get(list[FiledGoal], "goals")
    print_goals(goals.value)

    heading("What the agent is told before its next tasks")
    briefings = {task: client.recall(task) for task in story.NEXT_TASKS}
    for task, briefing in briefings.items():
        say(plain(f"recall({task!r})", "bold"))
        print_briefing(briefing.lessons, briefing.patterns, indent=2)
    check = client.check(story.NEXT_ACTION)
    say(plain(f"check({story.NEXT_ACTION!r})", "bold"))
    print_check(check, indent=2)
    heading("A customer asks to be forgotten")
    forgotten = service.post(Forgotten, "forget", goal_id=story.ABOUT_A_CUSTOMER)
    say(f"hotwash forget --goal {story.ABOUT_A_CUSTOMER} removed {summary_of(forgotten.value.removed)}.")
    for model in (it for it in (status.value.embeddings, status.value.entailment) if not it.ready):
        say(plain(f"Without {model.name}, this was {model.detail}.", "yellow"))
    return {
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


def _play_predictions(client: Client, service: Service) -> Answer[CycleResults]:
    for message in story.predictions_and_evidence():
        client.publish(message)
    results = run_full_cycle(service, timeout=_DRAINS_WITHIN_SECONDS)
    _drained(service)
    for name, *_ in story.PREDICTIONS:
        it = service.get(HypothesisDetail, "hypothesis", id=name).value
        mark, style = ("✓", "green") if it.outcome == "CONFIRMED" else ("✗", "red")
        lines = [
            plain(f"{it.claim} ({it.confidence:.0%})"),
            plain(it.outcome_detail, "dim"),
            plain(f"→ {it.outcome}, surprise {it.surprise}; created {', '.join(it.lessons or ())}"),
        ]
        out.print(pairs([(plain(mark, style) + plain(f" {name}  "), Text("\n").join(lines))]))
    calibration = client.calibrate(0.9)
    brier = results.value.report.overall.brier
    say(f"Its Brier score is {brier:.2f}. Its next 90% is worth {calibration.calibrated:.0%}.")
    return results


def _play_reflection(client: Client, service: Service) -> Answer[list[Proposal]]:
    for message in story.closed_sessions():
        client.publish(message)
        out.print(pairs([(message["session_id"], plain(f'"{message["blockers"][0]}"', "dim"))]))
    _drained(service)
    run_reflections(service, timeout=_DRAINS_WITHIN_SECONDS)
    proposals = service.get(list[Proposal], "proposals")
    for it in proposals.value:
        print_raised(it)
    return proposals


def _print_goal(completion: CompletionReport) -> None:
    message = completion.message
    mark = plain("✗", "red") if message.get("status") == "failed" else plain("✓", "green")
    outcomes = [
        plain(f"{it.outcome} {it.record_id}", _OUTCOME_STYLES.get(it.outcome, ""))
        if it.record_id
        else plain(f"{it.outcome}: {it.detail}", "yellow")
        for it in completion.decisions
        if it.step == "lessons" or it.record_id
    ]
    given = [f"finding: {it['text']}" for it in message.get("findings", {}).get("lessons", [])]
    given += [f"tool output: {message['trace']}"] if "trace" in message else []
    lines = [
        plain(message["title"]),
        plain(f'"{message["summary"]}"', "dim"),
        *(plain(it, "dim") for it in given),
        Text("→ ") + Text(", ").join(outcomes),
    ]
    out.print(pairs([(mark + plain(f" {message['goal_id']}"), Text("\n").join(lines))]))


def _stay(home: Path) -> None:
    running = read_service_file(home)
    heading("Still running, until Ctrl-C")
    say(f"Dashboard: {running['url']}  (token {running['token']})")
    say(f"Flower:    {running['flower_url']}")
    say(f"API:       {running['url']}/docs")
    say(f"Try:       HOTWASH_HOME={home} hotwash explain g-104")
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(3600)
