"""Recall, `check` and `remedy` answer while the database is locked or the model is stuck, and lose no receipt."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta

import pytest
from anyio import to_thread

from hotwash.briefing import CheckRequest, RecallRequest, RemedyRequest
from tests.support.bench import goal
from tests.support.database import on_sqlite
from tests.support.waiting import until
from workers.delivery.tables import jobs
from workers.lessons.fixes import advice
from workers.lessons.recall import query_embedding, receipt_join
from workers.lessons.recall.recaller import Recaller
from workers.lessons.recall.receipt_book import ReceiptBook
from workers.lessons.recall.receipts import new_briefing_id
from workers.lessons.tables import briefed, briefings, fix_offers
from workers.store.transactions import Store

LESSON, TASK = "Always warm the cache before a deploy.", "warm the cache before a deploy"
FAILS = {"tool": "bash", "input": "shopctl sync", "output": "Error: the schema is out of date", "ok": False}


@contextmanager
def locked(bench):
    """Another process holds a lock that every write needs."""
    other, bench.stores_receipts_at_once = Store(bench.store.engine.url), False
    with other.write() as connection:
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql("LOCK briefings, fix_offers, messages IN EXCLUSIVE MODE")
        yield
    other.engine.dispose()
    bench.stores_receipts_at_once = True
    assert bench.state.recaller.receipts.flush(seconds=30)


def test_all_three_answer_under_a_write_lock_and_their_receipts_follow(bench):
    bench.learn(
        goal(LESSON, "Never run `git push --force`."),
        goal(steps=[FAILS, {"tool": "bash", "input": "shopctl sync --fresh"}]),
    )

    def answers():
        return (
            len(bench.recall(TASK, session_id="s")),
            bench.post("check", action="git push --force", tool="bash", session_id="s")["verdict"],
            len(
                bench.post("remedy", tool="bash", input=FAILS["input"], output=FAILS["output"], session_id="s")[
                    "lessons"
                ]
            ),
        )

    with locked(bench):
        assert answers() == (1, "warn", 1)
        assert answers() == (0, "allow", 0)
        assert len(bench.recall(TASK, session_id="s", new_context=True)) == 1
        assert answers() == (0, "warn", 1)
        assert bench.count(briefings) == 0
    assert answers() == (0, "allow", 0)
    assert (bench.count(briefed), bench.count(fix_offers)) == (6, 2)
    assert sum(it.session is None for it in bench.rows(briefings)) == 4
    assert not list(bench.backend.settings.home.glob("receipts/*"))


def test_publishers_that_wait_for_the_lock_take_neither_recalls_threads_nor_its_connections(bench):
    bench.learn(goal(LESSON))
    threads = bench.http.portal.call(to_thread.current_default_thread_limiter)
    with ThreadPoolExecutor(threads.total_tokens) as pool, locked(bench):
        publishing = [pool.submit(bench.http.post, "/v1/events", json=goal()) for _ in range(threads.total_tokens)]
        until(lambda: threads.available_tokens == 0 or any(it.done() for it in publishing))
        assert len(bench.recall(TASK)) == 1
        assert sum(it.done() for it in publishing) < 10


def test_a_goal_that_overtakes_its_receipt_waits_for_it_and_a_restart_reads_it_back(bench, monkeypatch):
    bench.learn(goal(LESSON))
    killed = Recaller(bench.store, bench.backend.settings)
    monkeypatch.setattr(killed.receipts, "_write_all", lambda: None)
    briefing = killed.recall(RecallRequest(query=TASK))
    [spool] = bench.backend.settings.home.glob("receipts/*")
    assert b"cache" not in spool.read_bytes()

    bench.learn(goal(briefing_id=briefing.briefing_id))
    assert [it.waits_for for it in bench.rows(jobs, jobs.c.state == "waiting")] == ["the receipt of its briefing"]
    restarted = bench.state.recaller.receipts
    restarted.adopt_orphans()
    assert len(restarted) == 0, "its process is still alive"

    killed.receipts._spool._file.write(b'{"id": "torn')
    killed.receipts._spool._file.close()
    restarted.adopt_orphans()
    assert restarted.flush(seconds=30)
    bench.make_due()
    bench.work()
    assert [(it["outcomes"], it["helped"]) for it in bench.get("lessons")] == [(1, 1)]
    assert not spool.exists()


@on_sqlite
def test_a_goal_does_not_wait_for_ever_or_for_an_id_that_is_not_a_recent_briefings(bench, monkeypatch):
    bench.learn(goal(briefing_id="b-1"), goal(briefing_id="0" * 32))
    monkeypatch.setattr(receipt_join, "WAIT_AT_MOST", timedelta(0))
    bench.learn(goal(briefing_id=new_briefing_id()))
    assert bench.rows(jobs, jobs.c.state != "done") == []


def test_a_receipt_that_is_stored_after_a_forget_holds_nothing_of_it(bench, monkeypatch):
    bench.learn(goal(LESSON, agent="leaver"))
    recaller = Recaller(bench.store, bench.backend.settings)
    monkeypatch.setattr(recaller.receipts, "_write_all", lambda: None)
    assert recaller.recall(RecallRequest(query=TASK, agent="leaver")).lessons
    bench.post("forget", agent="leaver")
    ReceiptBook._write_all(recaller.receipts)
    assert ([(it.agent, it.query) for it in bench.rows(briefings)], bench.count(briefed)) == ([("", "")], 0)


@on_sqlite
def test_a_warning_or_a_fix_that_is_stored_after_a_forget_does_not_name_the_agent(bench, monkeypatch):
    failed = {"tool": "bash", "input": "shardctl sync", "output": "Error: the shard cache is stale", "ok": False}
    steps = [failed, {"tool": "bash", "input": "shardctl sync --fresh"}]
    bench.learn(goal("Never run `helm destroy`.", steps=steps), goal(agent="leaver"))
    recaller, who = Recaller(bench.store, bench.backend.settings), {"agent": "leaver", "session_id": "s"}
    monkeypatch.setattr(recaller.receipts, "_write_all", lambda: None)
    assert recaller.check(CheckRequest(tool="bash", action="helm destroy", **who)).guardrails
    asked = RemedyRequest(tool="bash", input=failed["input"], output=failed["output"], **who)
    assert advice.remedy(bench.store, recaller.receipts, asked).lessons
    bench.post("forget", agent="leaver")
    ReceiptBook._write_all(recaller.receipts)
    assert ([it.agent for it in bench.rows(briefings)], bench.count(fix_offers)) == (["", ""], 0)


@on_sqlite
@pytest.mark.parametrize("fault", ["stalls", "raises"])
def test_words_do_while_the_embedder_fails(make_bench, embeddings, monkeypatch, fault):
    bench, calls, mended = make_bench(embedding_model=embeddings), [], threading.Event()
    bench.learn(goal(LESSON))
    model, paraphrase = bench.state.recaller.model, "prime cached data ahead of releasing it"
    embed = model.load().embed

    def state():
        return bench.get("status")["embeddings"]

    def failing(text):
        calls.append(text)
        if fault == "raises":
            raise RuntimeError("out of memory")
        mended.wait(30)
        return embed(text)

    with monkeypatch.context() as patch:
        patch.setattr(query_embedding, "PATIENCE_SECONDS", 0.01 if fault == "stalls" else 30)
        patch.setattr(model.load(), "embed", failing)
        assert [len(bench.recall(it, debrief=True)) for it in (TASK, paraphrase)] == [1, 0]
        assert bench.post("check", action=TASK)["verdict"] == "warn"
        assert {"stalls": "did not answer", "raises": "out of memory"}[fault] in state()["detail"]
        assert not state()["ready"]
        assert fault == "raises" or len(calls) <= 1
        mended.set()
    until(lambda: bench.recall(paraphrase))
    assert state()["ready"]
