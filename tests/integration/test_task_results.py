"""What each task tells Flower. The model's server is scripted, which proves the plumbing alone."""

import logging
from collections import defaultdict

import pytest
from celery import states
from sqlalchemy import update

from tests.support.bench import goal
from tests.support.busy import fill
from tests.support.database import on_sqlite
from tests.support.predictions import ago, formed, seen
from tests.support.scripted_model import Failure
from workers.beliefs.tables import beliefs
from workers.delivery import kinds
from workers.delivery.jobs import enqueue_once
from workers.delivery.results import JobFailed
from workers.delivery.retry import MAX_ATTEMPTS
from workers.delivery.runner import HANDLERS, run_batch
from workers.spark.tables import questions

pytestmark = on_sqlite
PRIVATE = "quokka7"
# Each reader takes its own keys from this.
MODELS_REPLY = {
    "lessons": [],
    "verdicts": [{"candidate": it, "verdict": "ACCEPT", "tier": 2} for it in range(1, 9)],
    **{"cause": "Wrong assumption", "lesson": "Most carts are new.", "guardrail": "None"},
}


def run(bench, kind, handler=None):
    return run_batch(bench.backend, bench.lease(kind).token, handler or HANDLERS[kind])


def tick(bench, *swept):
    with bench.store.write() as connection:
        for kind in swept:
            enqueue_once(connection, kind, namespace="default")
    bench.make_due()
    bench.work()


def test_a_result_counts_what_was_committed(bench):
    bench.accept(goal("Use UTC."), goal("Use UTC."), goal("Pin the base image."))
    assert "; 2 lessons learned, 1 strengthened" in run(bench, kinds.IMMEDIATE_LEARNING).text
    lapsed = formed("lapsed", claim="The vendor will answer in time", at=ago(days=400), resolves_by=ago(days=390))
    bench.accept(formed(), seen("YES", at=ago()), lapsed)
    assert run(bench, kinds.RECORD_HYPOTHESES).text == "2 hypotheses recorded; 1 piece of evidence read"
    bench.post("reviews", mode="resolve")
    assert run(bench, kinds.RESOLVE_HYPOTHESES).text == "1 hypothesis resolved, 1 expired"


def test_every_kind_of_job_says_that_it_did_what_it_is_there_for(
    make_diary, make_bench, make_site, model, embeddings, entailment, monkeypatch
):
    said = defaultdict(set)

    def noting(backend, token, handler):
        result = run_batch(backend, token, handler)
        said[next(kind for kind, it in HANDLERS.items() if it is handler)].add(result.text)
        return result

    monkeypatch.setattr("tests.support.bench.run_batch", noting)
    site = make_site(news="The harbour reopened on Monday.", hook="ok")
    diary = make_diary(settle_seconds=0)
    fill(diary.bench, diary.now, PRIVATE)
    diary.bench.learn(goal(goal_id="gone"))
    diary.bench.post("forget", goal_id="gone")
    with diary.bench.store.write() as connection:
        connection.execute(update(questions).values(asks=1000, sparks=0))
        connection.execute(update(beliefs).values(is_stale=True))
        enqueue_once(connection, kinds.BELIEF_LOOP, namespace="default")
    diary.bench.work(kinds.BELIEF_LOOP)
    for number in range(20):
        name = f"sure-{number}"
        diary.bench.accept(formed(name, claim=f"Release {number} will pass its load test", at=diary.now))
        diary.bench.accept(seen("NO", name, at=diary.now))
    diary.wait(days=2)
    diary.bench.post("reviews", mode="resolve")
    diary.bench.work(kinds.RECORD_HYPOTHESES)
    diary.bench.work(kinds.RESOLVE_HYPOTHESES)
    tick(diary.bench, kinds.FULL_CYCLE, kinds.ROTATE_QUESTIONS, kinds.FINISH_LONG_WRITE)

    models = {"embedding_model": embeddings, "entailment_model": entailment, **model.settings}
    outside = {"allowed_hosts": site.host, "notify_urls": f"json://{site.host}/hook"}
    bench = diary.bench = make_bench(**models, **outside, settle_seconds=0, timezone="UTC")
    model.says(MODELS_REPLY)
    claim = {"claim": "The harbour is open", "truth_value": "T", "confidence": 0.9, "source": "a"}
    diary.wait(days=400)
    bench.learn(
        goal(summary="The tide was higher than the chart said."),
        {"type": "lesson.stated", "text": "Read the tide table first."},
        {"type": "beliefs.observed", "claims": [{**claim, "evidence": f"{site.url}/news"}]},
        formed("checked", claim="The cart will load in under 300 ms", check="load_ms < 300", at=diary.now),
        formed("read", claim="The harbour will reopen", resolution_url=f"{site.url}/news", at=diary.now),
        formed("missed", at=diary.now),
    )
    diary.sessions(2, "The staging database is read-only")
    bench.learn(seen("NO", "missed", at=diary.now))
    for name in ("checked", "read"):
        bench.post("reviews", mode="resolve", hypothesis=name)
    swept = (kinds.EMBED_BACKLOG, kinds.TEND_GOALS, kinds.PRUNE_JOBS, kinds.REFLECT_LOOP)
    tick(bench, *swept, kinds.FULL_CYCLE)
    for _ in range(2):
        tick(bench)

    def says_its_deed(kind):
        return any(not text.startswith("no ") and f" {kind.deed.verb}" in text for text in said[kind])

    assert {kind.task: said[kind] for kind in kinds.KINDS.values() if not says_its_deed(kind)} == {}
    assert PRIVATE not in str(said.values())


def asking_the_model(make_bench, model, *replies, goals=1):
    bench = make_bench(**model.settings)
    bench.accept(*(goal(summary=f"{PRIVATE} was slow, number {number}.") for number in range(goals)))
    bench.work(kinds.IMMEDIATE_LEARNING, kinds.SPARK_CHECK)
    model.says(*replies)
    return bench


def test_a_refused_key_is_no_success_and_the_providers_words_stay_out(make_bench, model):
    bench = asking_the_model(make_bench, model, Failure(401, body={"error": {"message": PRIVATE}}))
    result = run(bench, kinds.CONSULT_MODEL)
    assert (result.state, result.text) == (
        states.RETRY,
        "deferred: it waits for the language model, which has no key that it accepts (it answered 401)",
    )


def test_a_batch_that_partly_fails_is_split_and_the_bad_job_is_a_dead_letter(make_bench, model, caplog):
    bench = asking_the_model(make_bench, model, None, goals=2)
    model.script = lambda request: f"{PRIVATE}?" if "number 0" in str(request) else {"lessons": []}
    result = run(bench, kinds.CONSULT_MODEL)
    assert (result.state, result.text) == (
        states.RETRY,
        "split: for some of these jobs, the language model gave no usable reply. Each runs again alone.",
    )
    with pytest.raises(JobFailed) as failed:
        run(bench, kinds.CONSULT_MODEL)
    assert repr(failed.value) == (
        "failed: the language model gave no usable reply. It is a dead letter: see `hotwash dead list`."
    )
    assert PRIVATE in bench.get("dead")[0]["reason"]
    assert [it.exc_info for it in caplog.records if it.levelno >= logging.WARNING] == [None]
    assert run(bench, kinds.CONSULT_MODEL).state == states.SUCCESS


def test_a_job_that_goes_on_without_a_failed_call_is_no_success(make_bench, tmp_path):
    bench = make_bench(belief_research=str(tmp_path / "missing.json"))
    bench.learn(goal())
    with bench.store.write() as connection:
        enqueue_once(connection, kinds.BELIEF_LOOP, namespace="default")
    result = run(bench, kinds.BELIEF_LOOP)
    assert (result.state, result.text) == (
        states.FAILURE,
        "partly failed: a workspace or research file could not be read. The rest is done: no belief weighed.",
    )


def test_a_failure_says_whether_the_job_runs_again_and_not_what_the_error_quotes(bench):
    def fails(_):
        raise KeyError(PRIVATE)

    bench.accept(goal())
    texts = []
    for _ in range(MAX_ATTEMPTS + 1):
        with pytest.raises(JobFailed) as failed:
            run(bench, kinds.IMMEDIATE_LEARNING, fails)
        texts.append(str(failed.value).removeprefix("failed: KeyError, as the worker's log shows. "))
        bench.make_due()
    assert texts == [*["It will be tried again."] * MAX_ATTEMPTS, "It is a dead letter: see `hotwash dead list`."]
