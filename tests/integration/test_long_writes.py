"""An import or a forget goes in short transactions, and is all or nothing wherever it stops."""

import io
import itertools
import json
import time
from contextlib import suppress
from functools import partial
from types import SimpleNamespace

import pytest

from hotwash.errors import ServiceUnavailable
from tests.integration.test_forget import MARK, places_with
from tests.integration.test_transfer import export, import_
from tests.support.bench import goal
from tests.support.busy import fill, marked_goal
from tests.support.cutting import (
    Cut,
    before_each_transaction,
    cut_before,
    import_into_copy,
    kill_before,
    let_the_hold_run_out,
)
from tests.support.database import databases_in_turn, on_sqlite
from tests.support.workload import incident
from workers.admin import long_work
from workers.admin.fence import Fence
from workers.admin.forget.forgetting import forget
from workers.admin.forget.scope import Scope
from workers.admin.own_process import in_own_process
from workers.admin.takeover import finish_abandoned
from workers.admin.transfer.importing import import_namespace
from workers.beliefs import revising
from workers.delivery.kinds import FINISH_LONG_WRITE, IMMEDIATE_LEARNING
from workers.delivery.tables import messages
from workers.interfaces.local.server_checks import check_database
from workers.lessons.files import importing
from workers.lessons.files.requests import ImportRequest
from workers.store import pacing, transactions
from workers.store.fences import Fenced
from workers.store.schema import fence_notes

WARM, DRAIN = "Always warm the cache first.", f"Always drain the {MARK} replica first."
with_one_fork_server = pytest.mark.xdist_group("killed")  # Each process that runs one of these has to start its own.


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    monkeypatch.setattr(transactions, "WAIT_AT_A_FENCE_SECONDS", 0)
    monkeypatch.setattr(pacing, "_PAUSE_SHARE", 0)


def texts(bench, query, **options):
    return [it["text"] for it in bench.recall(query, **options)]


def catch_up(bench):
    bench.make_due()
    bench.work()


def take_over(bench):
    let_the_hold_run_out(bench.store)
    bench.make_due()
    bench.work(FINISH_LONG_WRITE)
    catch_up(bench)


@on_sqlite
def test_a_forget_that_is_cut_again_and_again_still_leaves_no_mark(make_diary):
    diary = make_diary(settle_seconds=0)
    bench = diary.bench
    bench.learn(goal(WARM))
    fill(bench, diary.now, MARK, agent=f"{MARK}-bot")
    with pytest.raises(Cut), cut_before(1):
        forget(bench.backend, Scope("default", agent=f"{MARK}-bot"))
    for reached in itertools.count(2):
        assert MARK not in json.dumps(bench.post("recall", query="Restart the cluster, with its slow starts"))
        with suppress(Cut), cut_before(reached), Fence(bench.store, "default") as fence:
            finish_abandoned(fence)
            break
    catch_up(bench)
    assert reached > 4
    assert (places_with(bench, MARK), texts(bench, "warm the cache")) == (set(), [WARM])


@on_sqlite
def test_between_the_transactions_of_a_forget_all_else_goes_on(bench):
    bench.learn(goal(WARM), marked_goal(MARK, goal_id="g"))
    bench.recall("Slow starts after deploys")
    seen = []

    def meanwhile(number):
        bench.learn(goal(f"Check pump {number} of the well.", namespace="other"))
        bench.accept(goal(f"Oil gate {number} of the lock.", goal_id="late", id=number))
        told = bench.post("recall", query="Warm the cache. Slow after deploys. Restart during the nightly backup.")
        seen.append((len(bench.get("lessons", namespace="other")) == number, WARM in str(told), MARK in str(told)))

    with before_each_transaction(meanwhile):
        forget(bench.backend, Scope("default", goal_id="g"))
    catch_up(bench)
    assert (len(seen) > 2, set(seen)) == (True, {(True, True, False)})
    assert (places_with(bench, MARK), len(bench.statuses())) == (set(), 1 + len(seen))


@on_sqlite
def test_a_blocking_guardrail_holds_all_through_a_large_forget(bench, monkeypatch):
    monkeypatch.setattr(pacing, "FIRST_PAGE", 1)
    bench.learn(goal("Never run `helm destroy`."))
    bench.post("lessons/guard-1/block")
    bench.learn(*(goal(f"Never run `{it} destroy`.", agent="gone") for it in ("pulumi", "terraform", "cdk")))
    seen = []

    def meanwhile(_):
        checked = [bench.post("check", tool="Bash", action=f"{it} destroy")["verdict"] for it in ("helm", "pulumi")]
        seen.append((bool(texts(bench, "Run helm destroy")), *checked))

    with before_each_transaction(meanwhile):
        forget(bench.backend, Scope("default", agent="gone"))
    assert list(dict.fromkeys(seen)) == [(False, "block", "warn"), (False, "block", "allow"), (True, "block", "allow")]


@on_sqlite
def test_what_is_published_during_a_forget_of_everything_is_learned_afterwards(bench):
    bench.learn(goal(DRAIN))
    with before_each_transaction(lambda number: number == 1 and bench.accept(goal(WARM))):
        forget(bench.backend, Scope("default"))
    bench.work()
    assert (list(bench.statuses()), places_with(bench, MARK)) == ([WARM], set())


def test_a_half_imported_namespace_shows_nothing_and_others_go_on_learning(bench):
    bench.learn(goal(WARM))
    content, seen = export(bench), set()

    def meanwhile(number):
        if number % 4 == 0:  # Its rows take ids in the same tables.
            bench.learn(goal(f"Check pump {number} of the well.", namespace="other"))
        listed = bench.http.get("/v1/lessons?namespace=copy")
        seen.add((*texts(bench, "warm the cache", namespace="copy"), listed.status_code, listed.json()["detail"]))

    with before_each_transaction(meanwhile):
        import_into_copy(content, bench.backend)
    waits = "Namespace 'copy' has an unfinished import. Try again when `hotwash status` no longer shows it."
    assert (seen, texts(bench, "warm the cache", namespace="copy")) == ({(503, waits)}, [WARM])
    assert len(bench.get("lessons", namespace="other")) > 1


def test_an_import_that_is_cut_leaves_only_what_was_there_or_was_published(bench):
    forgotten, repeated = goal(DRAIN, id="1"), goal(WARM, id="2")
    bench.learn(forgotten, repeated, goal("Pin the base image."))
    content = export(bench)
    bench.post("forget", everything=True)

    def cut_once_the_lessons_are_in(_):
        if bench.snapshot()["lessons"]:
            bench.accept(repeated, goal("Oil the gate."))
            raise Cut

    with pytest.raises(Cut), before_each_transaction(cut_once_the_lessons_are_in):
        import_namespace(bench.store, io.BytesIO(content), namespace=None)
    take_over(bench)
    assert (list(bench.statuses()), bench.accept(forgotten, repeated)) == (["Oil the gate."], 0)
    assert (places_with(bench, MARK), bench.count(fence_notes)) == (set(), 0)


def test_a_message_of_the_file_that_is_also_published_meanwhile_counts_once(bench):
    bench.learn(message := goal(WARM, id="1"))
    content = export(bench)
    with before_each_transaction(lambda number: number == 1 and bench.accept({**message, "namespace": "copy"})):
        import_into_copy(content, bench.backend)
    bench.work()
    assert [it["support"] for it in bench.get("lessons", namespace="copy")] == [1]


@with_one_fork_server
def test_a_killed_import_is_reported_and_cleared_away(bench):
    bench.learn(goal(WARM))
    content, before = export(bench), bench.snapshot()
    kill_before(8, partial(import_into_copy, content), bench.backend)
    assert bench.rows(messages, messages.c.namespace == "copy")
    assert import_(bench, content, namespace="copy").status_code == 409
    bench.make_due()
    bench.work(FINISH_LONG_WRITE)
    status = bench.get("status", namespace="copy")
    assert (status["idle"], status["unfinished"]["interrupted"]) == (False, False)

    let_the_hold_run_out(bench.store)
    detail = bench.get("status", namespace="copy")["unfinished"]["detail"]
    assert ("was interrupted" in detail, "`hotwash import` again" in detail) == (True, True)
    assert check_database(bench.backend.settings) == ("warning", detail)
    take_over(bench)
    assert (bench.snapshot(), bench.get("status", namespace="copy")["unfinished"]) == (before, None)
    assert import_(bench, content, namespace="copy").status_code == 200


@with_one_fork_server
def test_a_killed_forget_is_finished(bench):
    bench.learn(goal(WARM), marked_goal(MARK, goal_id="g"))
    kill_before(2, partial(forget, scope=Scope("default", "g")), bench.backend)
    assert "messages.body" in places_with(bench, MARK)
    assert bench.http.post("/v1/lessons/guard-1/block").status_code == 503
    take_over(bench)
    assert (places_with(bench, MARK), list(bench.statuses())) == (set(), [WARM])


@pytest.mark.parametrize("work", ["forget", "import"])
@databases_in_turn
def test_running_the_command_again_is_a_cure(bench, work):
    bench.learn(goal(DRAIN, goal_id="g"))
    run = partial(forget, scope=Scope("default", "g")) if work == "forget" else partial(import_into_copy, export(bench))
    with pytest.raises(Cut), cut_before(2):
        run(bench.backend)
    run(bench.backend)
    assert texts(bench, "drain the replica", namespace="default" if work == "forget" else "copy") == (
        [] if work == "forget" else [DRAIN]
    )


@on_sqlite
def test_a_holder_that_stalled_writes_no_more_once_another_took_over(bench):
    bench.learn(goal(WARM))
    content, before = export(bench), bench.snapshot()
    with (
        pytest.raises(ServiceUnavailable, match="took over"),
        before_each_transaction(lambda number: number == 3 and take_over(bench)),
    ):
        import_into_copy(content, bench.backend)
    assert bench.snapshot() == before


def test_a_change_waits_for_a_fence_to_lift_and_a_refused_one_leaves_no_revision(bench, monkeypatch):
    def lift(_seconds):
        with fence.lifting():
            pass

    with Fence(bench.store, "default") as fence:
        with fence.putting_up("forget", hide=False) as putting_up:
            pass
        with pytest.raises(Fenced), bench.store.change("default"):
            pass
        monkeypatch.setattr(transactions, "WAIT_AT_A_FENCE_SECONDS", 600)
        monkeypatch.setattr(transactions, "time", SimpleNamespace(monotonic=time.monotonic, sleep=lift))
        with bench.store.change("default") as change:
            assert (change.fenced_for, change.revision) == (None, putting_up.revision + 2)  # The lifting took one.


@on_sqlite
def test_a_batch_that_was_sent_as_the_fence_went_up_waits(bench):
    bench.learn(goal(DRAIN, goal_id="g"))
    with pytest.raises(Cut), cut_before(1):
        forget(bench.backend, Scope("default", "g"))
    bench.accept(goal(WARM))
    assert bench.run(bench.lease(IMMEDIATE_LEARNING)) == "deferred: it waits for the namespace's forget"


@on_sqlite
def test_large_work_gives_the_same_answers_from_another_process(bench, monkeypatch):
    bench.learn(goal(WARM))
    content, started = export(bench), []
    monkeypatch.setattr(
        long_work, "in_own_process", lambda *it, **more: started.append(1) or in_own_process(*it, **more)
    )
    monkeypatch.setattr(long_work, "MANY_ROWS", 0)
    monkeypatch.setattr(long_work, "MANY_BYTES", 0)
    assert export(bench).splitlines()[1:] == content.splitlines()[1:]
    refused = import_(bench, content)
    assert (refused.status_code, "already holds data" in refused.text, len(started)) == (409, True, 2)


def rules_file(*numbers, reworded=None):
    lines = [{"id": f"r{it}", "text": incident(it).rule + " Twice." * (it == reworded)} for it in numbers]
    return {"files": [{"path": "rules.jsonl", "text": "\n".join(map(json.dumps, lines))}]}


@on_sqlite
def test_a_long_file_of_lessons_ends_as_a_short_one_does_wherever_it_is_cut(bench, monkeypatch):
    first, second = rules_file(1, 2, 3), rules_file(2, 3, 4, 5, 6, reworded=3)

    def send(namespace, files, **options):
        report = bench.http.post("/v1/lesson-files", params={"namespace": namespace}, json=files | options)
        return report.raise_for_status().json()["lessons"]

    def bank(namespace):
        listed = bench.get("lessons", namespace=namespace)
        return [(it["id"], it["text"], it["status"], it["support"], it["origin_file"]) for it in listed]

    reports = send("short", first), send("short", second)
    assert {it["outcome"] for it in reports[1]} == {"unchanged", "updated", "added", "retired"}
    monkeypatch.setattr(importing, "MAX_IN_ONE_TRANSACTION", 1)
    monkeypatch.setattr(pacing, "MAX_PAGE", 2)
    assert (send("long", first), send("long", second, dry_run=True), send("long", second)) == (*reports, reports[1])
    for transaction in (2, 5, 6, 8):  # Among the updates, before and among the additions, and after the one that left.
        send(namespace := f"cut-{transaction}", first)
        with pytest.raises(Cut), cut_before(transaction):
            long_work.run_lessons_import(bench.backend, namespace, ImportRequest(**second))
        bench.make_due()
        bench.work(FINISH_LONG_WRITE)
        assert bank(namespace) == bank("short"), transaction


@on_sqlite
def test_many_beliefs_are_revised_page_by_page(bench, monkeypatch):
    monkeypatch.setattr(revising, "CLAIMS_PER_TRANSACTION", 2)

    def claims(value):
        return [
            {"claim": incident(it).cause, "truth_value": value, "confidence": 0.9, "source": "a"} for it in range(5)
        ]

    transactions_seen = []
    with before_each_transaction(transactions_seen.append):
        result = bench.post("beliefs/run", feeds=[{"name": "feed:notes", "entries": claims("T")}])
    assert (result["appended"], transactions_seen) == (5, [1, 2, 3])
    bench.learn({"type": "beliefs.observed", "feed": "notes", "claims": claims("F")})
    assert [it["truth_value"] for it in bench.get("beliefs")] == ["F"] * 5
