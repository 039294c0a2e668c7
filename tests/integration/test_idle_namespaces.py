"""A namespace with nothing to do costs no job, and what looks at all of them takes the same few statements."""

from datetime import timedelta
from itertools import count

import pytest
from sqlalchemy import delete

from beat_schedule import beat_schedule
from tests.integration.test_monitoring import scrape
from tests.support.bench import goal
from tests.support.busy import fill
from tests.support.database import on_sqlite
from tests.support.effort import effort_of
from tests.support.predictions import formed, settled
from workers.delivery import dispatch
from workers.delivery.jobs import enqueue_once
from workers.delivery.kinds import EMBED_BACKLOG, KINDS, PRUNE_JOBS, REFLECT_LOOP, RESOLVE_HYPOTHESES
from workers.delivery.periodic import fire
from workers.delivery.tables import jobs
from workers.store import clock
from workers.store.sql import ensure_namespaces

SCHEDULED = {name: KINDS[entry["task"]] for name, entry in beat_schedule.items()}
LAST_SUCCESS = "hotwash_schedule_last_success_timestamp_seconds"
_slots = count(1)


def beat(bench, *, slot=None):
    """Fire every schedule, and return the kinds of job that then wait."""
    with bench.store.write() as connection:
        for name, kind in SCHEDULED.items():
            fire(connection, name, kind, bench.backend.settings, slot=slot or next(_slots))
    return {KINDS[job.task] for job in bench.rows(jobs, jobs.c.state == "waiting")}


def test_a_namespace_with_nothing_to_do_is_only_pruned(make_bench, embeddings):
    bench = make_bench(embedding_model=embeddings)
    bench.learn(goal("Warm the cache before a deploy.", findings={"discoveries": ["The index is missing"]}))
    assert beat(bench) == {PRUNE_JOBS, REFLECT_LOOP}
    bench.work()
    assert beat(bench) == {PRUNE_JOBS}


def test_predictions_are_swept_only_once_one_can_move(bench, monkeypatch):
    bench.learn(formed(days_ago=0, horizon="long"), *settled("done", 0.9, "YES"))
    bench.make_due()
    bench.work()
    assert RESOLVE_HYPOTHESES not in beat(bench)
    bench.work()
    later = clock.now() + timedelta(days=400)
    monkeypatch.setattr(clock, "now", lambda: later)
    assert RESOLVE_HYPOTHESES in beat(bench)


@on_sqlite
def test_lessons_from_before_a_model_are_embedded_on_schedule(make_bench, embeddings):
    make_bench().learn(goal("Warm the cache before a deploy."))
    assert EMBED_BACKLOG in beat(make_bench(embedding_model=embeddings))


@on_sqlite
def test_a_job_that_beat_leaves_out_would_have_changed_nothing(bench, monkeypatch):
    start = clock.now()
    fill(bench, start)
    for days in (1.5, 45, 400):
        monkeypatch.setattr(clock, "now", lambda later=start + timedelta(days=days): later)
        left_out = set(SCHEDULED.values()) - beat(bench)
        with bench.store.write() as connection:
            connection.execute(delete(jobs).filter_by(state="waiting"))
        before = bench.snapshot("belief_feeds")
        with bench.store.write() as connection:
            for kind in left_out:
                enqueue_once(connection, kind, namespace="default")
        bench.work()
        assert (bool(left_out), bench.snapshot("belief_feeds")) == (True, before), days
        beat(bench)
        bench.work()


def test_a_slot_with_nothing_to_do_is_a_success_and_one_whose_job_waits_is_not(bench):
    bench.learn(goal())
    beat(bench, slot=(later := int(clock.now().timestamp()) + 3600))
    found = scrape(bench)
    assert found[LAST_SUCCESS, "default", "resolve-hypotheses"] == later
    assert found[LAST_SUCCESS, "default", "reflect-loop"] < later - 3600


def look_for_due_jobs(bench):
    with bench.store.read() as connection:
        return dispatch._lanes_with_due_jobs(connection)


@on_sqlite
@pytest.mark.parametrize("look", [scrape, beat, lambda bench: bench.get("agents")])
def test_statements_do_not_grow_with_namespaces_or_agents(bench, look, monkeypatch):
    monkeypatch.delitem(SCHEDULED, "prune-jobs")

    def statements_with(number):
        with bench.store.write() as connection:
            ensure_namespaces(connection, map(str, range(number)))
        bench.learn(*({"type": "agent.described", "agent": f"a{it}", "purpose": "I test"} for it in range(number)))
        return effort_of(bench, lambda: look(bench)).statements

    few = statements_with(2)
    assert 0 < statements_with(30) <= few


@on_sqlite
def test_dispatch_reads_no_idle_namespace(bench):
    bench.accept(goal())
    few = effort_of(bench, lambda: look_for_due_jobs(bench))
    with bench.store.write() as connection:
        ensure_namespaces(connection, map(str, range(200)))
    assert effort_of(bench, lambda: look_for_due_jobs(bench)).is_level_with(few)


def test_each_listed_agent_has_its_own_record(bench):
    described = {"type": "agent.described", "agent": "ada"}
    checked = [{"type": "alignment.checked", "agent": it, "aligned": False, "id": str(n)} for n, it in enumerate("bb")]
    bench.learn({**described, "purpose": "I plan"}, goal(agent="b"), *checked)
    bench.learn({**described, "purpose": "I build"})
    listed = [(it["name"], it["purpose"], it["purpose_version"], it["goals"]) for it in bench.get("agents")]
    assert listed == [("ada", "I build", 2, 0), ("b", None, 0, 1)]
    bench.learn({**checked[0], "id": "3"})
    assert [it["misaligned_streak"] > 0 for it in bench.get("agents")] == [False, True]
