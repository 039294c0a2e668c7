"""Lessons in languages that the default models cannot read, masked lessons, and a change of the embedding model."""

import json

import pytest
from celery import Celery

from tests.support.bench import goal
from tests.support.database import on_sqlite
from tests.support.tiny_model import write_tiny_model
from workers.delivery.kinds import EMBED_BACKLOG
from workers.delivery.periodic import JobScheduler, queue_where_needed
from workers.delivery.tables import messages
from workers.lessons.tables import lessons

LESSONS = {
    "清空消息队列": "上线之前一定要先清空消息队列。",
    "キューを初期化して": "リリースの前に必ずキューを初期化すること。",
    "대기열 초기화": "출시 전에 반드시 대기열을 초기화하세요.",
    "Очисти очередь сообщений": "Перед выпуском всегда очищайте очередь сообщений.",
    "Bitte die Warteschlange leeren": "Vor dem Release immer die Warteschlange leeren.",
    "Drain the queue": "Always drain the queue before a release.",
}
OFF_TOPIC = [
    "出门之前一定要带伞吗",
    "寝る前に必ず歯を磨くこと",
    "자기 전에 반드시 양치하세요",
    "Перед сном всегда чистите зубы",
    "Vor dem Schlafen immer die Zähne putzen",
]


@pytest.fixture
def bank(make_bench, embeddings, entailment):
    return make_bench(embedding_model=embeddings, entailment_model=entailment)


def standing(bench):
    return {it.text: it.status for it in bench.rows(lessons)}


def recalled(bench, query, **options):
    return [it["text"] for it in bench.recall(query, **options)]


@on_sqlite
def test_other_languages_are_recalled_by_their_words_and_off_topic_finds_nothing(bank):
    bank.learn(*(goal(it) for it in LESSONS.values()))
    assert {it: recalled(bank, it) for it in LESSONS} == {query: [text] for query, text in LESSONS.items()}
    assert recalled(bank, "清空消息队列", session_id="s") == [LESSONS["清空消息队列"]]
    assert [it for it in OFF_TOPIC if recalled(bank, it)] == []
    assert "close in meaning" not in json.dumps(bank.recall("清空消息队列"))


@on_sqlite
def test_no_local_model_merges_or_contests_them_but_a_plain_negation_yields(bank):
    distinct = [
        "开票之前一定要核对税号。",
        "关机之前要保存所有草稿。",
        "升级以后必须检查日志。",
        "升级以后必须检查磁盘。",
        "Nach dem Upgrade immer die Protokolle prüfen.",
        "Nach dem Upgrade immer die Festplatte prüfen.",
    ]
    bank.learn(*map(goal, distinct), goal("夜间可以重建索引。", at="2026-01-01T00:00:00Z"))
    bank.learn(goal("夜间不要重建索引。", at="2026-02-01T00:00:00Z"))
    expected = {**dict.fromkeys(distinct, "active"), "夜间可以重建索引。": "contested", "夜间不要重建索引。": "active"}
    assert standing(bank) == expected


@on_sqlite
def test_rules_that_differ_in_code_stay_two_and_no_password_is_stored(bank):
    rules = [f"Always set `shard_key={it}` on the index." for it in ("shop_id_v4_2031", "zone_id_v5_2032")]
    steps = [{"tool": "bash", "input": "cqlsh -u bot -p Xy7sesame", "output": "Kennwort: Xy8sesame", "ok": True}]
    bank.learn(*(goal(it, steps=steps, summary=f"api_key: sk-ws-{'A1' * 12}.Xy9sesameXy9sesame") for it in rules))
    assert {(it.text, it.status, it.support) for it in bank.rows(lessons)} == {(it, "active", 1) for it in rules}
    assert [("sesame" in it.body, "cqlsh" in it.body) for it in bank.rows(messages)] == [(False, True)] * 2


def test_another_model_embeds_old_lessons_as_soon_as_the_service_starts(make_bench, embeddings, tmp_path, monkeypatch):
    make_bench(embedding_model=embeddings).learn(*map(goal, LESSONS.values()))
    write_tiny_model(tmp_path, [])
    changed = make_bench(embedding_model=str(tmp_path))
    assert changed.get("status")["to_embed"] == 6
    assert recalled(changed, "Drain the queue") == [LESSONS["Drain the queue"]]

    monkeypatch.setattr("workers.delivery.periodic.process_backend", lambda: changed.backend)
    monkeypatch.setattr("workers.lessons.tasks._PASSAGES_PER_JOB", 4)
    JobScheduler(Celery(set_as_current=False), lazy=True).tick()  # It has no schedules.
    changed.run(changed.lease(EMBED_BACKLOG))
    assert "2 left to embed again, as the model has changed" in changed.get("status")["embeddings"]["detail"]
    changed.work(EMBED_BACKLOG)
    assert (changed.get("status")["to_embed"], changed.get("status")["embeddings"]["detail"]) == (0, "ready")
    assert "close in meaning" in json.dumps(changed.recall("清空消息队列"))


@on_sqlite
def test_old_lessons_wait_for_a_model_that_is_still_to_come(make_bench, embeddings, tmp_path):
    make_bench(embedding_model=embeddings).learn(goal("Always drain the queue."))
    waiting = make_bench(embedding_model=str(tmp_path / "absent"))
    with waiting.store.write() as connection:
        queue_where_needed(connection, EMBED_BACKLOG, waiting.backend.settings)
    waiting.work(EMBED_BACKLOG)
    assert [it["task"] for it in waiting.get("status")["deferred"]] == [EMBED_BACKLOG.task]
