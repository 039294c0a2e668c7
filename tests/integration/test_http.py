import json

import pytest

from tests.support.bench import goal
from tests.support.database import on_sqlite
from tests.support.open_paths import OPEN_PATHS
from workers.delivery.tables import messages


def test_publishing_answers_after_the_commit(bench):
    first, second = goal("Use UTC."), goal(sumary="typo")
    response = bench.http.post("/v1/events", json=[first, second, first])
    answer = response.json()
    assert (response.status_code, answer["published"], answer["duplicate"], bench.count(messages)) == (202, 3, 1, 2)
    assert "'summary'" in answer["warnings"][0]
    keys = [answer["keys"][0], "0" * 64]
    assert list(bench.post("events/fates", keys=keys).values()) == ["pending", "unknown"]
    bench.work()
    assert list(bench.post("events/fates", keys=keys).values()) == ["learned", "unknown"]


@pytest.mark.parametrize(
    ("body", "status", "names"),
    [
        ("{", 422, "not valid JSON"),
        (json.dumps([goal(), {"goal_id": "g"}]), 422, "Message 2: title is required"),
        (json.dumps([goal()] * 1001), 413, "1,000"),
        (json.dumps(goal(trace="x" * 2**20)), 413, "1 MiB"),
        ("x" * (32 * 2**20 + 1), 413, "32 MiB"),
    ],
    ids=["broken", "one bad", "too many", "large message", "large request"],
)
def test_a_refused_request_names_its_cause_and_stores_nothing(bench, body, status, names):
    response = bench.http.post("/v1/events", content=body)
    assert (response.status_code, names in response.json()["detail"], bench.count(messages)) == (status, True, 0)


def test_health_needs_no_token(bench):
    assert {bench.http.get(path, headers={"Authorization": ""}).status_code for path in OPEN_PATHS} == {200}


def test_without_redis_it_is_not_ready_but_still_accepts_and_recalls(make_bench, tmp_path):
    bench = make_bench(redis_url=f"unix://{tmp_path}/absent")
    assert bench.http.get("/readyz").status_code == 503
    bench.post("events", **goal("Warm the cache."))
    bench.work()
    assert (len(bench.recall("warm cache")), bench.get("status")["unread"]) == (1, None)


@pytest.mark.parametrize(
    ("body", "names"),
    [("{}", "query is required"), ('{"query": "a", "limit": 0}', "limit"), ("nope", "not valid JSON"), ("", "body")],
)
def test_a_bad_recall_names_its_cause(bench, body, names):
    response = bench.http.post("/v1/recall", content=body, headers={"Content-Type": "text/plain"})
    assert (response.status_code, names in response.json()["detail"]) == (422, True)


@pytest.mark.parametrize("text", ["'; DROP TABLE lessons; --", "%_\\", '" OR * NEAR(', "a\0b", "\ud800", "?"])
def test_odd_text_is_only_text(bench, text):
    bench.learn(goal(f"Quote {text} with care."))
    response = bench.http.post("/v1/recall", content=json.dumps({"query": f"quote {text} care"}))
    assert [lesson["id"] for lesson in response.json()["lessons"]] == ["guard-1"]
    assert bench.http.get("/v1/explain", params={"goal_id": text.encode(errors="replace").decode()}).status_code in (
        404,
        422,
    )


def test_lists_are_paged_and_filtered(bench):
    bench.learn(goal("One.", "Never two."), goal("Three.", agent="b"))

    def ids(**params):
        return [lesson["id"] for lesson in bench.get("lessons", **params)]

    assert (ids(limit=2), ids(after="guard-1")) == (["rb-1", "guard-1"], ["rb-2"])
    assert (ids(kind="guardrail"), ids(agent="b"), ids(status="retired")) == (["guard-1"], ["rb-2"], [])


def test_lists_in_another_order_are_paged_by_offset(bench):
    for name in "abc":
        bench.learn(goal(agent=name, findings={"discoveries": [f"Look into part {name * 5}"]}))
        bench.learn({"type": "agent.described", "purpose": name})
        bench.post("reviews")
        bench.post("tokens")

    def ids(path, **params):
        return [it.get("id") or it.get("name") or it["version"] for it in bench.get(path, **params)]

    for path in ("sparks", "goals", "agents", "agents/purposes", "reviews", "tokens"):
        assert len(ids(path)) >= 3, path
        assert [*ids(path, limit=2), *ids(path, offset=2)] == ids(path), path


@on_sqlite
def test_no_schema_is_named_for_a_clash(bench):
    """Generated clients take these names, and Pydantic tells two alike apart by their modules."""
    names = bench.http.get("/openapi.json").json()["components"]["schemas"]
    assert [name for name in names if not name.isalnum()] == []
