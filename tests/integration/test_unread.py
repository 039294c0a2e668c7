import json

import pytest

from hotwash.stream import STREAM
from tests.support.bench import goal
from tests.support.database import on_sqlite
from workers.admin import unread
from workers.delivery.intake import Intake

pytestmark = on_sqlite


def publish(bench, *entries):
    for entry in entries:
        bench.redis.xadd(STREAM, {"json": entry if isinstance(entry, str) else json.dumps(entry)})


def seen_by(bench, namespace):
    status = bench.get("status", namespace=namespace)
    return status["unread"], status["own_unread"], status["messages"]["pending"], status["idle"]


def test_another_namespaces_backlog_leaves_this_one_idle(bench):
    publish(bench, *(goal(namespace="busy") for _ in range(150)), goal(Namespace=" busy "))
    assert (seen_by(bench, "default"), seen_by(bench, "busy")) == ((151, 0, 0, True), (151, 151, 151, False))
    publish(bench, goal(steps=[{"tool": "kubectl", "input": {"namespace": "busy"}}]))
    assert (seen_by(bench, "default"), seen_by(bench, "busy")) == ((152, 1, 1, False), (152, 151, 151, False))
    intake = Intake(bench.backend)
    while bench.redis.xlen(STREAM):
        intake.step()
    publish(bench, goal(namespace="third"))
    assert (seen_by(bench, "default"), seen_by(bench, "busy")) == ((1, 0, 1, False), (1, 0, 151, False))


@pytest.mark.parametrize("entry", ['{"namespace": "shop", ', "[]", '{"namespace": ["shop"]}'])
def test_an_entry_whose_namespace_cannot_be_read_is_waited_for_by_all(bench, entry):
    publish(bench, entry)
    assert seen_by(bench, "shop") == seen_by(bench, "default") == (1, 1, 1, False)


def test_a_long_backlog_is_read_over_several_calls_and_its_rest_is_waited_for(bench, monkeypatch):
    monkeypatch.setattr(unread, "ENTRIES_PER_READ", 2)
    monkeypatch.setattr(unread, "ENTRIES_PER_CALL", 2)
    publish(bench, *(goal(namespace="busy") for _ in range(5)))
    assert [seen_by(bench, "default")[1] for _ in range(3)] == [3, 1, 0]


def test_a_stream_that_was_restored_is_read_again(bench):
    publish(bench, goal(namespace="busy"))
    assert seen_by(bench, "default") == (1, 0, 0, True)
    bench.redis.delete(STREAM)
    bench.redis.xadd(STREAM, {"json": json.dumps(goal())}, id="1-1")
    assert seen_by(bench, "default") == (1, 1, 1, False)
