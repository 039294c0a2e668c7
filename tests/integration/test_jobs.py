import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from celery import Celery
from sqlalchemy import select, update

from tests.support.bench import goal
from tests.support.waiting import until
from workers.admin.fence import Fence
from workers.delivery import dispatch, leases
from workers.delivery.broker import celery_config
from workers.delivery.dispatch import Dispatcher
from workers.delivery.jobs import NewJob, enqueue
from workers.delivery.kinds import CONSULT_MODEL, DEDUPLICATE_LESSONS, IMMEDIATE_LEARNING, PRUNE_JOBS, SPARK_CHECK
from workers.delivery.periodic import fire
from workers.delivery.results import JobFailed
from workers.delivery.runner import HANDLERS, Deferred
from workers.delivery.tables import jobs
from workers.delivery.wake import report_lost_lease
from workers.store.sql import DatabaseClock

learn = HANDLERS[IMMEDIATE_LEARNING]
DONE = "1 completion read"


def expire_leases(bench):
    with bench.store.write() as connection:
        connection.execute(update(jobs).where(jobs.c.lease.is_not(None)).values(lease_expires_at=0))


def start(bench, token):
    with bench.store.write() as connection:
        return leases.start(connection, token, seconds=60)


def supports(bench):
    return [lesson["support"] for lesson in bench.get("lessons")]


@pytest.fixture
def dispatcher(bench, monkeypatch):
    monkeypatch.setattr(dispatch, "POLL_SECONDS", 0.01)
    with Celery(set_as_current=False) as app:
        app.conf.update(celery_config(bench.backend.settings))
        yield Dispatcher(bench.backend, app)


def tokens(bench):
    return {job.lease for job in bench.rows(jobs)} - {None}


def test_a_celery_message_that_comes_twice_runs_once(bench):
    bench.accept(goal("Use UTC."))
    lease = bench.lease(IMMEDIATE_LEARNING)
    assert [bench.run(lease).split(":")[0][: len(DONE)] for _ in range(2)] == [DONE, "skipped"]
    assert supports(bench) == [1]


def test_a_task_that_lost_its_lease_writes_nothing(bench):
    bench.accept(goal("Use UTC."))
    slow = bench.lease(IMMEDIATE_LEARNING)

    def overtaken(batch):
        with bench.store.write() as connection:
            leases.fail(connection, slow.token, reason="taken for dead")
        bench.work()
        return learn(batch)

    assert bench.run(slow, overtaken).startswith("discarded")
    assert supports(bench) == [1]


def test_effects_that_fail_half_way_leave_nothing(bench):
    bench.accept(goal("Use UTC."))

    def half(batch):
        effects = learn(batch)
        return lambda change: (effects(change), 1 / 0)

    with pytest.raises(JobFailed):
        bench.run(bench.lease(IMMEDIATE_LEARNING), half)
    assert (supports(bench), bench.count(jobs)) == ([], 1)


def test_a_failed_batch_runs_one_by_one_and_only_the_culprit_dies_after_five_tries(bench):
    bench.accept(goal("Use UTC."), goal("Use UTC.", goal_id="bad"), goal("Use UTC."))
    sizes = []

    def picky(batch):
        sizes.append(len(batch.jobs))
        if 2 in batch.message_ids:
            raise ValueError("cannot reach postgres://app:hunter2@db")
        return learn(batch)

    while lease := bench.lease(IMMEDIATE_LEARNING):
        try:
            bench.run(lease, picky)
        except JobFailed:
            bench.make_due()
    bench.work()
    assert sizes == [3] + [1] * 7
    assert bench.get("status")["messages"] == {"done": 2, "pending": 0, "dead": 1, "duplicate": 0}
    [letter] = bench.get("dead")
    assert letter["subject"] == "bad"
    assert letter["reason"].endswith(
        "failed 5 times; the last time: ValueError: cannot reach postgres://app:[REDACTED]@db"
    )

    bench.post(f"dead/{letter['id']}/retry")
    bench.work()
    assert (supports(bench), bench.get("status")["messages"]["done"], bench.get("dead")) == ([3], 3, [])


def test_waiting_for_a_dependency_is_never_a_failure(bench):
    bench.accept(goal("Use UTC."))
    with pytest.raises(JobFailed):
        bench.run(bench.lease(IMMEDIATE_LEARNING), lambda _: 1 / 0)

    def waiting(_):
        raise Deferred("the model", seconds=60)

    for _ in range(8):
        bench.make_due()
        bench.run(bench.lease(IMMEDIATE_LEARNING), waiting)
    status = bench.get("status")
    assert (status["idle"], status["deferred"][0]["reason"], bench.rows(jobs)[0].attempts) == (True, "the model", 0)
    assert bench.lease(IMMEDIATE_LEARNING) is None
    bench.make_due()
    bench.work()
    assert supports(bench) == [1]


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_task_outlasts_a_database_restart(bench, postgres):
    bench.accept(goal("Use UTC."))
    comeback = threading.Timer(0.7, postgres.start)

    def crashing(batch):
        effects = learn(batch)
        postgres.crash()
        comeback.start()
        return effects

    assert bench.run(bench.lease(IMMEDIATE_LEARNING), crashing).startswith(DONE)
    comeback.join()
    assert supports(bench) == [1]


def test_long_work_renews_its_lease(make_bench):
    bench = make_bench(lease_seconds=1)
    bench.accept(goal())

    def slow(batch):
        first = bench.rows(jobs)[0].lease_expires_at
        until(lambda: bench.rows(jobs)[0].lease_expires_at > first, what="a renewal")
        return learn(batch)

    assert bench.run(bench.lease(IMMEDIATE_LEARNING), slow).startswith(DONE)


def test_eight_workers_with_one_lesson_make_one_lesson(bench):
    granted = []
    for _ in range(8):
        bench.accept(goal("Never deploy on Fridays."))
        granted.append(bench.lease(IMMEDIATE_LEARNING))
    together = threading.Barrier(8)

    def racing(batch):
        effects = learn(batch)
        together.wait()
        return effects

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(lambda lease: bench.run(lease, racing).startswith(DONE), granted))
    [lesson] = bench.get("lessons")
    assert (lesson["id"], lesson["status"], lesson["support"], len(lesson["source_goals"])) == (
        "guard-1",
        "active",
        8,
        8,
    )


def test_a_backlog_is_bounded_and_is_not_sent_again_while_it_is_queued(bench, dispatcher):
    bench.accept(*(goal() for _ in range(600)))
    dispatcher.step()
    first = tokens(bench)
    expire_leases(bench)
    dispatcher.step()
    assert (len(first), bench.redis.llen("learn"), tokens(bench)) == (8, 8, first)


def test_jobs_whose_queue_was_deleted_are_sent_again_at_no_cost(bench, dispatcher):
    bench.accept(goal(), goal())
    dispatcher.step()
    [lost] = tokens(bench)
    bench.redis.delete("learn")
    expire_leases(bench)
    dispatcher.step()
    dispatcher.step()
    assert (bench.redis.llen("learn"), start(bench, lost)) == (1, [])
    assert [(job.state, job.solo, job.attempts) for job in bench.rows(jobs)] == [("sent", False, 0)] * 2


def test_a_flood_in_one_namespace_leaves_room_for_another(bench, dispatcher):
    bench.accept(*(goal(namespace="flood") for _ in range(600)), goal(namespace="quiet"))
    dispatcher.step()
    assert [job.state for job in bench.rows(jobs, jobs.c.namespace == "quiet")] == ["sent"]


def states(bench, kind, namespace="default"):
    return Counter(job.state for job in bench.rows(jobs, jobs.c.task == kind.task, jobs.c.namespace == namespace))


def test_settling_gives_way_to_its_own_namespaces_backlog_but_not_for_ever(bench, dispatcher, monkeypatch):
    bench.accept(*(goal() for _ in range(600)), goal(namespace="quiet"), goal(namespace="quiet"))
    with bench.store.write() as connection:
        enqueue(connection, DEDUPLICATE_LESSONS, [NewJob(name, None, "settle") for name in ("default", "quiet")])
    assert all(bench.lease(IMMEDIATE_LEARNING, "quiet", at_most=1) for _ in range(2))
    dispatcher.step()
    assert (states(bench, DEDUPLICATE_LESSONS), states(bench, DEDUPLICATE_LESSONS, "quiet")) == (
        {"waiting": 1},
        {"sent": 1},
    )
    monkeypatch.setattr(dispatch, "MAX_GIVING_WAY_SECONDS", 0)
    dispatcher.step()
    assert states(bench, DEDUPLICATE_LESSONS) == {"sent": 1}


def test_the_bound_on_a_language_model_counts_requests_and_not_batches(bench, dispatcher):
    bench.accept(goal())
    with bench.store.write() as connection:
        enqueue(connection, CONSULT_MODEL, [NewJob("default", None, str(number)) for number in range(76)])
    leased_before = len(bench.lease(CONSULT_MODEL, at_most=3).labels)
    dispatcher.step()
    dispatcher.step()
    assert (leased_before, states(bench, CONSULT_MODEL)) == (3, {"sent": 64, "waiting": 12})


def test_four_short_routine_completions_take_one_place_in_a_batch(bench):
    heavy = [goal(), goal(outcome_class="routine", status="failed"), goal(outcome_class="routine", trace="x" * 3000)]
    bench.accept(*heavy, *(goal(outcome_class="routine") for _ in range(400)))
    assert [len(bench.lease(IMMEDIATE_LEARNING).labels) for _ in range(3)] == [3 + 47 * 4, 200, 12]


def test_a_routine_completion_with_no_findings_is_one_job_and_still_sets_its_sentinel(bench):
    plain = {"goal_id": "plain", "title": "Check the disks", "outcome_class": "routine"}
    bench.learn(plain, {**plain, "goal_id": "finding", "findings": {"discoveries": ["Replace the second disk"]}})
    assert [job.label for job in bench.rows(jobs, jobs.c.task == SPARK_CHECK.task)] == ["finding"]
    assert (bench.get("agents")[0]["goals"], len(bench.get("goals")), len(bench.redis.keys("hotwash:spark:*"))) == (
        2,
        1,
        2,
    )


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_looking_for_due_jobs_neither_scans_a_backlog_nor_compiles(bench):
    with bench.store.write() as connection:
        enqueue(connection, IMMEDIATE_LEARNING, [NewJob("default", None, str(number)) for number in range(2000)])
        connection.exec_driver_sql("ANALYZE jobs")
        statement = dispatch._DUE_LANES.compile(connection, compile_kwargs={"literal_binds": True})
        plan = "\n".join(connection.exec_driver_sql(f"EXPLAIN {statement}").scalars())
        assert "Seq Scan on jobs" not in plan
        assert connection.exec_driver_sql("SHOW jit").scalar() == "off"


def test_a_reported_death_frees_the_jobs_at_once(bench, dispatcher):
    bench.accept(goal(), goal())
    dispatcher.step()
    [token] = tokens(bench)
    start(bench, token)
    report_lost_lease(bench.redis, token)
    dispatcher.step()
    dispatcher.step()
    assert len(tokens(bench) - {token}) == 2


def test_jobs_that_keep_dying_take_turns(bench, dispatcher):
    bench.accept(goal(), goal(), goal())
    with bench.store.write() as connection:
        connection.execute(update(jobs).where(jobs.c.id < 3).values(solo=True, attempts=2))
    dispatcher.step()
    assert [job.state for job in bench.rows(jobs)] == ["sent", "waiting", "sent"]


def test_behind_a_fence_only_the_job_that_takes_it_over_is_sent(bench, dispatcher):
    bench.accept(goal(), goal(namespace="other"))
    with Fence(bench.store, "default").putting_up("forget", hide=False):
        pass
    bench.make_due()
    dispatcher.step()
    sent = [(job.namespace, job.task) for job in bench.rows(jobs, jobs.c.state == "sent")]
    assert sent == [("other", "hotwash.immediate_learning"), ("default", "hotwash.finish_long_write")]


def test_a_slot_fires_once_however_many_beats_there_are(bench):
    bench.learn(goal(), goal(namespace="other"))

    def beat(slot):
        with bench.store.write() as connection:
            return fire(connection, "prune", PRUNE_JOBS, bench.backend.settings, slot=slot)

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(beat, [60] * 4)) == [False, False, False, True]
    bench.work()
    assert [beat(60), beat(0), beat(6000)] == [False, False, True]
    assert (
        sorted(job.namespace for job in bench.rows(jobs, jobs.c.task == PRUNE_JOBS.task))
        == ["default"] * 2 + ["other"] * 2
    )


def test_pruning_deletes_old_upkeep_jobs_and_keeps_a_messages(bench):
    bench.learn(goal())
    for slot in (1, 2, 3):
        with bench.store.write() as connection:
            two_days_ago = connection.scalar(select(DatabaseClock())) - 2 * 86400
            connection.execute(update(jobs).values(finished_at=two_days_ago))
            fire(connection, "prune", PRUNE_JOBS, bench.backend.settings, slot=slot)
        bench.work()
    assert [job.message_id for job in bench.rows(jobs)] == [1, 1, None, None]
