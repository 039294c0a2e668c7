from datetime import timedelta

from sqlalchemy import update

from tests.support.bench import goal
from workers.admin import retention
from workers.delivery.jobs import enqueue_once
from workers.delivery.kinds import PRUNE_JOBS
from workers.delivery.tables import conflicts, jobs, messages
from workers.lessons.tables import briefings


def prune_after(diary, *, days):
    diary.wait(days=days)
    with diary.bench.store.write() as connection:
        connection.execute(update(jobs).values(finished_at=jobs.c.finished_at - timedelta(days=days).total_seconds()))
        enqueue_once(connection, PRUNE_JOBS, namespace="default", label="prune-jobs")
    diary.bench.work(PRUNE_JOBS)


def test_each_kind_goes_at_its_own_age_and_a_replay_is_still_a_repeat(make_diary, monkeypatch):
    monkeypatch.setattr(retention, "ROWS_PER_JOB", 2)
    monkeypatch.setattr(retention, "TRACES_PER_JOB", 2)
    diary = make_diary(keep_traces_days=10, keep_jobs_days=20, keep_briefings_days=30)
    bench = diary.bench
    done = [goal("Warm the cache.", id="1", trace="raw output", extra={"trace": 1}) for _ in range(3)]
    bench.learn(*done, {**done[0], "title": "Other"})
    bench.recall("warm the cache")
    bench.accept(goal(trace="raw output"))

    def left():
        traces = sum("raw output" in row.body for table in (messages, conflicts) for row in bench.rows(table))
        return traces, len(bench.rows(jobs, jobs.c.message_id.is_not(None))), bench.count(briefings)

    seen = [prune_after(diary, days=days) or left() for days in (9, 2, 10, 10)]
    assert seen == [(5, 7, 1), (1, 7, 1), (1, 1, 1), (1, 1, 0)]
    assert (bench.accept(*done), bench.count(conflicts)) == (0, 1)
    assert bench.recall("warm the cache")[0]["support"] == 3
    assert bench.decisions(done[0]["goal_id"], "lessons")


def test_zero_keeps_for_ever_and_only_the_latest_upkeep_job_stays(make_diary):
    diary = make_diary(keep_jobs_days=0, keep_briefings_days=0)
    diary.bench.learn(goal("Warm the cache.", trace="raw output"))
    diary.bench.recall("warm the cache")
    for _ in range(3):
        prune_after(diary, days=5000)
    assert "raw output" in diary.bench.rows(messages)[0].body
    assert (len(diary.bench.rows(jobs, jobs.c.message_id == 1)), diary.bench.count(briefings)) == (2, 1)
    assert len(diary.bench.rows(jobs, jobs.c.task == PRUNE_JOBS.task)) == 2  # With the one that pruned.
