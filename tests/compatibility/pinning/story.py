"""Fill a store with every kind of record, through the service's own code, and leave work of every kind unfinished."""

import json
import logging
import sys
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from unittest.mock import patch

from tests.compatibility.pinning.messages import MESSAGES
from tests.compatibility.service import NOW, finish_jobs
from tests.support.bench import goal
from tests.support.busy import fill
from tests.support.predictions import formed, seen
from tests.support.talks import ABOUT_REFUNDS, REFUNDS, session
from workers.delivery.jobs import enqueue_once
from workers.delivery.kinds import KINDS
from workers.delivery.results import JobFailed

FORGOTTEN = {"goal_id": "forgotten", "title": "Forget this", "findings": ["Oil the lighthouse lamp."]}
_REVIEW_STEPS = (
    "resolve_hypotheses",
    "learn_from_hypotheses",
    "report_accuracy",
    "patterns_and_replay",
    "cycle_spark",
    "recommend_strategy",
)
JOB_ARGUMENTS = {
    **dict.fromkeys(_REVIEW_STEPS, ("review",)),
    **dict.fromkeys(("check_hypothesis", "research_hypothesis"), ("is_settled", "is_review", "is_named")),
    "resolve_hypotheses": ("review", "after", "swept_at"),
    "reflect": ("run", "up_to", "agent"),
    "judge_candidates": ("run",),
    "prune_jobs": ("message",),
    "immediate_learning": ("light",),
}
"""Each task that takes an argument, and the keys that its unfinished jobs have between them."""


def left_out_of_the_story():
    """Return the fields of jobs' arguments that no task in `JOB_ARGUMENTS` has."""
    told = {(_kind(task).args, name) for task, names in JOB_ARGUMENTS.items() for name in names}
    declared = {(kind.args, name) for kind in KINDS.values() for name in kind.args.model_fields}
    return sorted(f"the job argument {args.__name__}.{name}" for args, name in declared - told)


def _kind(name):
    return KINDS[f"hotwash.{name}"]


def _ago(**span):
    return (NOW - timedelta(**span)).isoformat()


def _run_one(bench, name):
    bench.run(bench.lease(_kind(name)))


def _queue(bench, name):
    with bench.store.write() as connection:
        enqueue_once(connection, _kind(name), namespace="default")


def publish(bench, messages):
    """Post messages as JSON with escapes, which can hold broken Unicode too, and return the answer."""
    response = bench.http.post("/v1/events", content=json.dumps(messages))
    assert response.is_success, response.text
    return response.json()


def add_records(bench):
    """Store finished work of every kind that needs no language model."""
    fill(bench, NOW)
    bench.learn(goal("Always pin dependency versions."), goal("Lock every dependency to an exact version."))
    for day, port in enumerate((80, 8080)):
        bench.learn(goal(f"Serve the admin panel on port {port}", at=_ago(days=9 - day)))
    bench.learn(goal("Never force-push to a shared branch."), goal("Water the office plants on Mondays."))
    bench.learn(goal("Take the dog to the vet when it is sick.", title="Care for the dog"))
    ids = {it["text"]: it["id"] for it in bench.get("lessons")}
    bench.post(f"lessons/{ids['Never force-push to a shared branch.']}/block")
    bench.post(f"lessons/{ids['Water the office plants on Mondays.']}/retire", reason="They are plastic")
    claims = [
        {"claim": text, "truth_value": "T", "confidence": 0.9, "source": text}
        for text in ("The queue is thread-safe", "The queue is not thread-safe")
    ]
    bench.learn({"type": "beliefs.observed", "claims": claims})
    bench.learn(
        formed("measured", claim="The page will load in under 200 ms", check="load_ms < 200", at=_ago(days=2)),
        {"type": "measurement.recorded", "metric": "load_ms", "value": 120, "at": _ago(days=1)},
        formed("lapsed", claim="The vendor will answer", at=_ago(days=40), resolves_by=_ago(days=30)),
        formed("small", 0.6, horizon="micro", resolves_when="The build ends", consumer="The plan", at=_ago(hours=1)),
    )
    _add_optional_fields(bench)
    _add_what_agents_said_and_did(bench)
    _add_an_operators_lessons(bench)
    _add_a_plan(bench)
    bench.post("reviews", mode="full-cycle")
    bench.post("goals/claim")
    bench.post("agents/stage", stage="autonomy")
    accepted = bench.post("proposals", title="Cache the builds", consequence="They are slow", change="Add a cache")
    bench.post(f"proposals/{accepted['id']}/accept", note="Go ahead", session_id="s-1")
    bench.post("tokens/revoke", id=bench.post("tokens", label="lost")["id"])
    bench.learn(goal("Keep each tenant's lessons apart.", namespace="shop"), FORGOTTEN)
    bench.post("forget", goal_id=FORGOTTEN["goal_id"])
    publish(bench, list(MESSAGES.values()))
    finish_jobs(bench)
    _add_a_dead_job(bench)


def _add_optional_fields(bench):
    """Give values to columns that are mostly null, as no test can tell that a null was lost."""
    labels = {"hypothesis_type": "contrarian", "evaluation_method": "system-2", "research_depth": "deep"}
    briefing = bench.post("recall", query="pin the base image")["briefing_id"]
    context = {"session_id": "s-1", "impact": 0.5, "briefing_id": briefing, "applied": ["guard-1"]}
    bench.learn(
        {"type": "agent.described", "id": "program", "program": "A shop that is always open."},
        {"type": "routine.fired", "routine_id": "digest-quokka7", "channel": "mail", "at": _ago(hours=3)},
        formed("labelled", claim="The sale will double the orders", at=_ago(days=2), **labels, **context),
        seen("YES", "labelled", detail="Ada said so", evidence_override="She counted them", at=_ago(days=1)),
        goal(source="backlog", skill="audit", findings={"discoveries": ["Nobody checks the harbour lights"]}),
    )


def _add_what_agents_said_and_did(bench):
    """Store a decision from a conversation, a fix that was offered and followed, and a lesson that was rechecked."""
    bench.learn(*({**it, "at": _ago(hours=9 - turn)} for turn, it in enumerate(session("refunds", REFUNDS))))
    bench.recall(ABOUT_REFUNDS, project="shop", session_id="s-2")
    failed = {"tool": "bash", "input": "make ferry", "output": "fatal: the cache is locked", "ok": False}
    steps = [failed, {"tool": "bash", "input": "CACHE=off make ferry"}]
    bench.learn(goal(project="ferry", session_id="s-3", steps=steps))
    bench.post("remedy", input=failed["input"], output=failed["output"], project="ferry", session_id="s-4")
    bench.learn(goal(project="ferry", session_id="s-4", steps=steps))

    def believe(value):
        claim = {"claim": "The pier is lit", "truth_value": value, "confidence": 0.9, "source": "pilot"}
        bench.learn({"type": "beliefs.observed", "feed": "pilot", "claims": [claim]})

    believe("T")
    bench.learn(goal({"text": (cites := "Always dock at the pier after dark."), "cites": ["The pier is lit"]}))
    believe("F")
    [doubted] = (it["id"] for it in bench.get("lessons") if it["text"] == cites)
    bench.post(f"lessons/{doubted}/approve")


def _add_an_operators_lessons(bench):
    """Store a lesson that is pinned and reworded, and one from a file."""
    pinned = bench.post("remember", text="Never refuel with passengers aboard.", project="ferry", pin=True)["id"]
    bench.post(f"lessons/{pinned}/edit", text="Never refuel with cars aboard.")
    rules = {"path": "CLAUDE.md", "text": "- Always count the passengers before casting off."}
    bench.post("lesson-files", files=[rules], project="ferry")


def _add_a_plan(bench):
    """Store an aspiration whose steps are done, failed, handed off, dropped and blocked."""
    titles = ["Scrape the hull", "Order the primer", "Sand the rails", "Gild the mast"]
    last = {"title": "Launch the tug", "blocked_by": titles[:3]}
    plan = bench.post("aspirations", title="Refit the tug", project="ferry", goals=[*titles, last])
    done, failed, handed_off, dropped = ({it["title"]: it["id"] for it in plan["goals"]}[it] for it in titles)
    for name in (done, failed, handed_off):
        bench.post("goals/claim", id=name, project="ferry")
    bench.post("goals/release", id=handed_off, handoff_to="painter")
    bench.post("goals/decide/drop", ids=[dropped])
    bench.learn(
        goal(goal_id=done, project="ferry"),
        goal(goal_id=failed, project="ferry", status="failed", summary="The vendor's API answered 503."),
        goal(title="Look the tug over", project="ferry", aspiration_id=plan["id"]),
    )


def _add_a_dead_job(bench):
    def fails(_):
        raise ValueError("the disk is on fire")

    bench.accept({"type": "cost.recorded", "id": "doomed", "cost_usd": 1})
    while lease := bench.lease(_kind("record_activity")):
        with suppress(JobFailed), patch.object(logging.Logger, "error"):  # These failures are no news.
            bench.run(lease, fails)
        bench.make_due()


@contextmanager
def _pages_of_one(constant):
    """Shrink a job's page, so that it queues its successor without hundreds of rows."""
    modules = [it for name, it in list(sys.modules.items()) if name.startswith("workers.") and constant in vars(it)]
    assert modules, f"no module has {constant}"
    with ExitStack() as stack:
        for module in modules:
            stack.enter_context(patch.object(module, constant, 1))
        yield


def add_unfinished_work(bench):
    """Leave a job waiting for each shape of argument. The bench needs a language model, and to drop old traces."""
    bench.learn(goal(summary="The tide was higher than the chart said."))
    finish_jobs(bench)
    _hold_reflections(bench)
    # The furthest first, so that no review is carried along by the next one's steps.
    for done in range(len(_REVIEW_STEPS) - 1, 0, -1):
        bench.post("reviews", mode="full-cycle")
        for _ in range(2):  # The first step comes back once its checks have answered.
            bench.work(*map(_kind, (*_REVIEW_STEPS[:done], "check_hypothesis")))
            bench.make_due()
    _hold_sweeps(bench)

    _queue(bench, "prune_jobs")
    with _pages_of_one("TRACES_PER_JOB"), patch("workers.store.clock.now", lambda: NOW + timedelta(days=2)):
        _run_one(bench, "prune_jobs")
    bench.accept(goal("Finish what a worker had begun."))
    bench.lease(_kind("immediate_learning"))
    bench.accept(goal("Finish what was still waiting."), goal(outcome_class="routine"))


def _hold_reflections(bench):
    """Leave runs that wait for the model, for a page of the ledger, to begin, and after a routine."""

    def start(agent):
        blocked = {"type": "session.closed", "agent": agent, "blockers": ["The staging database is read-only"]}
        bench.accept(*({**blocked, "session_id": f"{agent}-{day}", "at": _ago(days=day)} for day in (1, 0)))
        bench.work(*(kind for kind in KINDS.values() if kind not in (_kind("reflect"), _kind("judge_candidates"))))
        bench.http.post("/v1/reflections", params={"agent": agent}, json={}).raise_for_status()

    start("judged")
    bench.work(_kind("reflect"))
    start("paged")
    _run_one(bench, "reflect")
    start("queued")
    bench.accept({"type": "agent.described", "agent": "regular", "routines": {"id": "brief", "reflect_after": True}})
    bench.work(_kind("update_agent"))
    bench.accept({"type": "routine.fired", "agent": "regular", "routine_id": "brief", "at": _ago(hours=1)})
    bench.work(_kind("record_activity"))


def _hold_sweeps(bench):
    """Leave a check and a research job, reviews that await them, and sweeps that are between two pages."""
    bench.accept(
        formed("checked", claim="The cart will load in under 300 ms", check="load_ms < 300", at=_ago(days=2)),
        formed("read", claim="The harbour will reopen", resolution_url="https://example.org/news", at=_ago(days=2)),
    )
    bench.work(_kind("record_hypotheses"))
    for name in ("checked", "read"):
        bench.post("reviews", mode="resolve", hypothesis=name)
    bench.post("reviews", mode="full-cycle")
    _queue(bench, "resolve_hypotheses")
    # All are leased first, or the job that one of them queues could be taken for the next.
    named, paged = ([bench.lease(_kind("resolve_hypotheses")) for _ in range(2)] for _ in range(2))
    for lease in named:
        bench.run(lease)
    with _pages_of_one("RESOLVED_PER_JOB"):
        for lease in paged:
            bench.run(lease)
    bench.post("reviews", mode="resolve", hypothesis="checked")
