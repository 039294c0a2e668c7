"""What providers' faults come to. The bodies follow those that the providers send; the server is scripted."""

import json
import logging
from contextlib import suppress

import pytest
from typer.testing import CliRunner

from hotwash import HotwashError
from tests.support.bench import goal
from tests.support.database import databases_in_turn, on_sqlite
from tests.support.scripted_model import INPUT_TOKENS, Failure, FullReply
from workers.delivery.kinds import CONSULT_MODEL, IMMEDIATE_LEARNING, SPARK_CHECK
from workers.delivery.results import JobFailed
from workers.delivery.tables import jobs
from workers.interfaces.cli import status as status_command
from workers.interfaces.cli.app import _build
from workers.interfaces.local import checkup
from workers.interfaces.local.model_checkup import check_language_model
from workers.judgement import budget
from workers.judgement.llm import health
from workers.judgement.llm.client import language_model
from workers.store.schema import counters

LESSON = "Always warm the cache after a restart."
GOOD = {"lessons": [LESSON]}


def error(status, message, **fields):
    return Failure(status, body={"error": {"message": message, **fields}})


NO_CREDIT = error(400, "Your credit balance is too low to access the Anthropic API.", type="invalid_request_error")
BAD_GEMINI_KEY = Failure(
    400, body=[{"error": {"code": 400, "message": "API key not valid. Please pass a valid API key."}}]
)
NO_SUCH_MODEL = error(404, "The model `scripted` does not exist.", code="model_not_found")
FLAGGED = error(403, "Your input was flagged", code=403, metadata={"reasons": ["violence"], "flagged_input": "…"})


@pytest.fixture
def bench(make_bench, model):
    return make_bench(**model.settings)


def unless_poisoned(reply):
    return lambda request: reply if "poison" in json.dumps(request["messages"]) else GOOD


def waiting(bench):
    return [(it["cause"], it["jobs"]) for it in bench.get("status")["llm"]["waiting"]]


def try_again(bench):
    """Run what is due, once the waits are over."""
    bench.make_due()
    with suppress(JobFailed):
        bench.work()


@pytest.mark.parametrize(
    ("provider", "failure", "cause", "cure"),
    [
        ("anthropic", NO_CREDIT, "balance", "Add credit"),
        ("gemini", BAD_GEMINI_KEY, "key", "HOTWASH_LLM_API_KEY"),
        ("openai", error(429, "You exceeded your current quota.", code="insufficient_quota"), "balance", "Add credit"),
        ("openai", error(403, "Your project has no access."), "key", "HOTWASH_LLM_API_KEY"),
        ("deepseek", error(402, "Insufficient Balance"), "balance", "Add credit"),
        ("openrouter", error(400, "scripted is not a valid model ID", code=400), "model_name", "Correct HOTWASH_LLM"),
        ("openai", error(400, "This organization has been disabled."), "settings", "HOTWASH_LLM settings"),
    ],
)
@databases_in_turn
def test_trouble_with_the_account_waits_names_its_cure_and_then_drains(
    make_bench, model, provider, failure, cause, cure, caplog
):
    bench = make_bench(**{**model.settings, "llm": f"{provider}:maker/scripted"})
    model.says(failure)
    bench.learn(goal(), goal())
    [wait], (verdict, said) = bench.get("status")["llm"]["waiting"], check_language_model(bench.backend.settings)
    assert (wait["cause"], wait["jobs"], wait["needs_operator"], bench.get("dead")) == (cause, 2, True, [])
    assert (verdict, cure in wait["cure"], cure in said, caplog.text.count(cure)) == ("failure", True, True, 1)
    model.says(GOOD)
    language_model.cache_clear()  # As a restart does, which also ends the pause.
    try_again(bench)
    assert (bench.get("lessons")[0]["support"], waiting(bench)) == (2, [])


@pytest.mark.parametrize(
    ("reply", "calls", "reason"),
    [
        (Failure(500), 5, "failed 5 times on this event"),
        (FLAGGED, 1, "moderation blocked this event"),
        (error(403, "Blocked by the firewall."), 2, "rejects this event"),
        (error(400, "The response was filtered.", code="content_filter"), 1, "moderation blocked this event"),
        (FullReply(None, beside_the_text={"refusal": "Not this one."}), 1, "refused this event: 'Not this one.'"),
        (FullReply("I'm sorry, but I can't help with that."), 1, "refused this event"),
        (FullReply("", "content_filter"), 1, "content filter"),
        (FullReply('{"lessons": ["Again and again', "length", written=4096), 1, "Raise HOTWASH_LLM_REPLY_TOKENS"),
    ],
)
@databases_in_turn
def test_trouble_with_one_event_ends_as_its_dead_letter_and_delays_no_other(bench, model, reply, calls, reason):
    model.script = unless_poisoned(reply)
    bench.accept(goal(goal_id="bad", title="poison"), goal())
    try_again(bench)
    bench.learn(goal(), goal(namespace="other"))
    assert [bench.get("lessons", namespace=it)[0]["support"] for it in ("default", "other")] == [2, 1]
    for _ in range(calls - 1):
        try_again(bench)
    [letter] = bench.get("dead")
    assert (letter["subject"], reason in letter["reason"], waiting(bench)) == ("bad", True, []), letter["reason"]
    assert sum("poison" in str(it) for it in model.requests) == calls


@on_sqlite
def test_a_server_that_fails_on_every_event_makes_no_dead_letters_and_other_events_get_their_turn(bench, model):
    model.script = unless_poisoned(Failure(500))
    bench.learn(*(goal(title="poison") for _ in range(3)))
    for _ in range(health.STRIKES):
        try_again(bench)
    assert (waiting(bench), bench.get("dead")) == ([("failing", 3)], [])
    bench.accept(goal(goal_id="sound"))
    bench.work(IMMEDIATE_LEARNING, SPARK_CHECK)
    bench.make_due()
    bench.run(bench.lease(CONSULT_MODEL, at_most=1))
    put_off = bench.rows(jobs, jobs.c.waits_for.is_not(None), jobs.c.due_at > 0)
    assert min(put_off, key=lambda it: it.due_at).label == "sound"


@on_sqlite
def test_a_wrong_model_name_leaves_pairs_to_local_entailment(make_bench, model, embeddings, caplog):
    bench = make_bench(**model.settings, embedding_model=embeddings)
    model.says(NO_SUCH_MODEL)
    bench.learn(*(goal(f"Use port {number} for the proxy.", outcome_class="routine") for number in (80, 81)))
    assert (list(bench.statuses().values()), bench.get("status")["deferred"]) == (["contested", "active"], [])
    assert [(it.levelno, "Correct HOTWASH_LLM" in it.message) for it in caplog.records] == [(logging.WARNING, True)]


@on_sqlite
def test_status_wait_fails_and_doctor_warns_while_work_is_stuck(bench, model, served, monkeypatch):
    monkeypatch.setenv("HOTWASH_URL", served)
    monkeypatch.setenv("HOTWASH_TOKEN", bench.backend.settings.token)
    monkeypatch.setattr(status_command, "_PATIENCE_WITH_AN_ACCOUNT", 0)
    model.says(NO_SUCH_MODEL)
    bench.learn(goal())
    done = CliRunner().invoke(_build(["status"]), ["status", "--wait"])
    assert (type(done.exception), "Correct HOTWASH_LLM" in str(done.exception)) == (HotwashError, True)
    assert "is not known to its server" in " ".join(done.output.split())
    verdict, said = checkup._service(None)
    assert (verdict, "Correct HOTWASH_LLM" in said) == ("warning", True)


@on_sqlite
def test_status_wait_names_a_spent_budget_and_succeeds(bench, served, monkeypatch):
    monkeypatch.setenv("HOTWASH_URL", served)
    monkeypatch.setenv("HOTWASH_TOKEN", bench.backend.settings.token)
    monkeypatch.setattr(status_command, "_PATIENCE_WITH_AN_ACCOUNT", 0)
    monkeypatch.setattr(budget, "reserve", lambda *_, **__: 0)
    bench.learn(goal())
    done = CliRunner().invoke(_build(["status"]), ["status", "--wait"])
    assert (done.exit_code, "HOTWASH_LLM_DAILY_TOKENS" in done.output) == (0, True)


def test_the_token_counter_never_falls(bench, model):
    def counted():
        return [it for it in bench.http.get("/metrics").text.splitlines() if it.startswith("hotwash_llm_tokens_total")]

    bench.learn(goal())
    before, during = counted(), []
    model.script = lambda _: during.append(counted()) or Failure(503)
    bench.accept(goal())
    bench.work(IMMEDIATE_LEARNING, SPARK_CHECK)
    bench.run(bench.lease(CONSULT_MODEL))
    assert (during, counted(), float(before[0].split()[-1])) == ([before], before, INPUT_TOKENS)
    assert bench.rows(counters, counters.c.name.startswith("tokens reserved")) == []
