import json

import pytest
from sqlalchemy import delete, text
from sqlalchemy.exc import OperationalError

from hotwash.envelope import seal
from hotwash.stream import STREAM
from tests.support.bench import goal
from workers.admin.tables import metadata
from workers.delivery import intake as intake_module
from workers.delivery.intake import GROUP, Intake
from workers.delivery.kinds import IMMEDIATE_LEARNING
from workers.delivery.sentinel import PREFIX
from workers.delivery.tables import dead_letters, jobs, messages
from workers.store.engine import is_outage

SECRET = "ghp_" + "a1" * 18


@pytest.fixture
def take_in(bench):
    intake = Intake(bench.backend)

    def take_in(*entries):
        for entry in entries:
            bench.redis.xadd(STREAM, {"json": entry if isinstance(entry, bytes) else json.dumps(entry)})
        while bench.redis.xlen(STREAM):
            intake.step()
        return bench.get("status")["messages"]

    return take_in


def test_entries_from_before_the_first_intake_are_stored_and_then_deleted(bench, take_in):
    assert take_in(goal(), goal()) == {"done": 0, "pending": 2, "dead": 0, "duplicate": 0}
    assert (bench.count(jobs), bench.redis.xpending(STREAM, GROUP)["pending"]) == (2, 0)


def test_unread_entries_count_as_pending(bench):
    bench.redis.xadd(STREAM, {"json": "{}"})
    status = bench.get("status")
    assert (status["messages"]["pending"], status["idle"]) == (1, False)


def test_a_repeat_is_a_duplicate_and_one_with_other_content_is_kept_but_not_applied(bench, take_in):
    first = goal("Use UTC.", id="run-1")
    other = {**first, "findings": {"lessons": ["Use local time."]}}
    take_in(first, first, other)
    bench.work()
    assert take_in(first, other) == {"done": 1, "pending": 0, "dead": 0, "duplicate": 4}
    assert [(it["text"], it["support"]) for it in bench.get("lessons")] == [("Use UTC.", 1)]
    [completion] = bench.get("explain", goal_id=first["goal_id"])["completions"]
    assert [it["message"]["findings"] for it in completion["conflicts"]] == [{"lessons": [{"text": "Use local time."}]}]


def test_another_occurrence_agent_or_namespace_is_another_message(bench, take_in):
    base = goal()
    take_in(base, {**base, "id": "1"}, {**base, "at": "2026-01-01"}, {**base, "agent": "b"}, {**base, "namespace": "b"})
    assert bench.count(messages) == 5


@pytest.mark.parametrize(
    ("raw", "reason"),
    [
        (b"\xff\x00garbage", "not valid JSON"),
        (b"[1, 2]", "must be a JSON object"),
        (b'{"goal_id": "g", "title": "t", "cost_usd": NaN}', "nan"),
        (b'{"goal_id": "g\\u0000\\ud800", "title": "t"}', "control characters"),
        pytest.param(json.dumps(goal(trace="x" * 2_000_000)).encode(), "1 MiB", id="oversized"),
        pytest.param(b"x" * 5_000_000, "first 2 MiB", id="huge"),
    ],
)
def test_what_cannot_be_accepted_is_a_dead_letter_and_holds_up_nothing(bench, take_in, raw, reason):
    assert take_in(goal(), raw, goal()) == {"done": 0, "pending": 2, "dead": 1, "duplicate": 0}
    [letter] = bench.get("dead")
    assert reason in letter["reason"]
    assert bench.post(f"dead/{letter['id']}/retry")["retried"] is False
    bench.post(f"dead/{letter['id']}/discard")
    assert bench.get("dead") == []


def test_an_entry_without_the_json_field_says_how_to_publish(bench, take_in):
    bench.redis.xadd(STREAM, {"data": "kept"})
    take_in()
    [letter] = bench.get("dead")
    assert ("XADD hotwash:events * json" in letter["reason"], letter["body"]) == (True, '{"data": "kept"}')


def test_a_dead_letter_belongs_to_its_namespace_and_goal(bench, take_in):
    take_in({"namespace": "acme", "goal_id": "g-9", "cost_usd": float("nan")})
    assert bench.get("dead") == []
    assert len(bench.get("explain", namespace="acme", goal_id="g-9")["dead_letters"]) == 1


def test_an_entry_refused_by_a_fault_of_ours_can_be_retried_once_that_is_mended(bench, take_in, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(intake_module, "seal_json", lambda _: 1 / 0)
        take_in(goal("Use UTC."))
    [letter] = bench.get("dead")
    assert "ZeroDivisionError" in letter["reason"]
    assert bench.post(f"dead/{letter['id']}/retry")["retried"] is True
    bench.work()
    assert bench.get("status")["messages"] == {"done": 1, "pending": 0, "dead": 0, "duplicate": 0}


def test_a_row_that_the_database_refuses_does_not_take_its_batch_with_it(bench, take_in):
    with bench.store.write() as connection:
        connection.execute(text("CREATE UNIQUE INDEX one_per_agent ON messages (agent)"))
    try:
        assert take_in(goal(), goal(), goal(agent="b")) == {"done": 0, "pending": 2, "dead": 1, "duplicate": 0}
    finally:  # The next test gets this database.
        with bench.store.write() as connection:
            connection.execute(text("DROP INDEX one_per_agent"))


def test_no_secret_reaches_any_table(bench, take_in):
    message = goal(f"Never log {SECRET}.", id="1", summary=f"Root cause: the token {SECRET} had expired.", trace=SECRET)
    take_in(
        message,
        {**message, "title": SECRET},
        {"title": SECRET},
        f"junk {SECRET}".encode(),
        f"junk {SECRET}".encode("utf-16"),
        goal(status=SECRET),
    )
    bench.work()
    assert bench.recall(f"log {SECRET}")
    stored = repr([tuple(row) for table in metadata.sorted_tables for row in bench.rows(table)])
    assert ("[REDACTED]" in stored, SECRET in stored) == (True, False)


def test_entries_of_an_intake_that_died_are_claimed_and_leave_one_letter(bench, take_in, monkeypatch):
    take_in(goal())
    for raw in (json.dumps(goal()), "junk"):
        bench.redis.xadd(STREAM, {"json": raw})
    # It committed, and died before it acknowledged.
    Intake(bench.backend)._take_in(bench.redis.xreadgroup(GROUP, "dead-intake", {STREAM: ">"})[0][1])
    monkeypatch.setattr(intake_module, "_CLAIM_AFTER_MS", 0)
    Intake(bench.backend).step()
    assert (bench.redis.xlen(STREAM), bench.count(messages), bench.count(dead_letters)) == (0, 2, 1)


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_full_database_leaves_entries_on_the_stream_until_there_is_room(bench):
    intake = Intake(bench.backend)
    intake.step()
    bench.redis.xadd(STREAM, {"json": json.dumps(goal(trace="x" * 200_000))})
    bench.store.engine.dispose()
    with bench.store.read() as connection:  # The pool's only one, which intake takes next.
        # An earlier test may have left free pages in the file.
        connection.connection.driver_connection.executescript("VACUUM; PRAGMA max_page_count = 1")
    with pytest.raises(OperationalError, match="full") as raised:
        intake.step()
    assert (is_outage(raised.value), bench.redis.xlen(STREAM), bench.count(messages)) == (True, 1, 0)
    bench.store.engine.dispose()
    intake.step()
    assert (bench.redis.xlen(STREAM), bench.count(messages), bench.get("dead")) == (0, 1, [])


def test_intake_goes_on_after_redis_is_flushed(bench, take_in):
    take_in(goal())
    bench.redis.flushall()
    assert take_in(goal())["pending"] == 2


def test_the_sentinel_is_set_only_after_the_spark_and_drops_repeats_until_the_database_reconnects(bench, take_in):
    message = goal()
    envelope = seal(message)
    take_in(message)
    bench.work(IMMEDIATE_LEARNING)
    assert bench.redis.get(PREFIX + envelope.key) is None
    bench.work()
    assert bench.redis.get(PREFIX + envelope.key) == envelope.content_hash.encode()
    assert 3000 < bench.redis.ttl(PREFIX + envelope.key) <= 3600

    with bench.store.write() as connection:  # With the row gone, only the sentinel can drop the repeat.
        for table in reversed(metadata.sorted_tables):
            connection.execute(delete(table))
    assert take_in(message) == {"done": 0, "pending": 0, "dead": 0, "duplicate": 1}
    bench.store.engine.dispose()
    assert take_in(message)["pending"] == 1
