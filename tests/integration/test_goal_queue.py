import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from sqlalchemy import update

from hotwash import Client, NotFound, Refused
from tests.support.bench import goal
from tests.support.database import on_sqlite
from tests.support.scripted_model import Failure
from workers.goals.tables import goals


def file(bench, *discoveries, **fields):
    return [outcome for outcome, _ in bench.spark("sq-013", goal(**fields), discoveries=list(discoveries))]


def claim(bench, agent, goal_id=None):
    response = bench.http.post("/v1/goals/claim", params={"agent": agent}, json={"id": goal_id})
    return [it["id"] for it in response.json()] if response.is_success else response.status_code


def test_one_claimant_until_the_claim_is_released_or_runs_out(bench):
    file(bench, "Rotate the keys")
    with ThreadPoolExecutor(6) as pool:
        won = dict(zip("abcdef", pool.map(lambda agent: claim(bench, agent), "abcdef"), strict=True))
    [winner] = [agent for agent, claimed in won.items() if claimed]
    assert (claim(bench, "z", "hw-1"), claim(bench, winner, "hw-1")) == (409, ["hw-1"])
    releases = [bench.http.post("/v1/goals/release", params={"agent": it}, json={"id": "hw-1"}) for it in ("z", winner)]
    assert ([it.status_code for it in releases], claim(bench, "z")) == ([409, 200], ["hw-1"])
    with bench.store.write() as connection:
        connection.execute(update(goals).values(claim_expires_at=datetime.now(UTC)))
    assert claim(bench, "y") == ["hw-1"]
    bench.learn(goal(goal_id="hw-1", agent="y"))
    assert (bench.get("goals"), bench.get("goals", closed=True)[0]["status"], claim(bench, "y", "hw-1")) == (
        [],
        "completed",
        409,
    )


def test_participants_limit_who_sees_a_goal_and_a_hand_off_raises_its_score(bench):
    file(
        bench,
        {"title": "Fix the login", "type": "fix"},
        {"title": "Write docs", "handoff_to": "b"},
        {"title": "Sign it", "participants": "user"},
    )
    scores = {agent: [(it["id"], it["score"]) for it in bench.get("goals", agent=agent)] for agent in "ab"}
    assert scores == {"a": [("hw-1", 0.75), ("hw-2", 0.5)], "b": [("hw-2", 0.8), ("hw-1", 0.75)]}
    assert (len(bench.get("goals")), claim(bench, "a", "hw-3")) == (3, 404)


def test_a_goal_waits_for_its_dependency_and_for_its_time(bench):
    file(bench, {"title": "Ship it", "type": "fix"})
    file(bench, {"title": "Get a licence", "type": "dependency", "blocks": "hw-1"})
    bench.spark("sq-009", predictions=["The vendor will drop version one."])
    assert [claim(bench, "a"), claim(bench, "a")] == [["hw-2"], []]
    bench.learn(goal(goal_id="hw-2"))
    assert claim(bench, "a") == ["hw-1"]


def test_the_same_meaning_blocks_a_second_goal(make_bench, embeddings):
    bench = make_bench(embedding_model=embeddings)
    same, other = "Rotate the API keys for staging", "Rotate the API keys for shard 2"
    assert file(bench, "Rotate the staging API keys", same, other) == ["filed", "refused", "filed"]


@on_sqlite
def test_a_notice_is_stored_streamed_and_pushed_even_to_a_url_that_was_down(make_bench, model):
    hook = model.settings["llm_base_url"].replace("http://", "json://")
    bench = make_bench(notify_urls=hook)
    model.says(Failure(500), "ok")
    file(bench, "Rotate the <b>keys</b>")
    [notice] = bench.get("notices")
    assert set(notice) == {"id", "kind", "agent", "at", "subject_id", "text"}
    assert [json.loads(fields[b"json"]) for _, fields in bench.redis.xrange("hotwash:notices:default")] == [notice]
    assert "HOTWASH_NOTIFY_URLS" in bench.get("status")["deferred"][0]["reason"]
    bench.make_due()
    file(bench, "Write docs")
    assert [request["message"] for request in model.requests[1:]] == ["Rotate the <b>keys</b>", "Write docs"]
    assert [it["subject_id"] for it in bench.get("notices", after=notice["id"])] == ["hw-2"]


@on_sqlite
def test_a_client_tells_a_taken_goal_from_an_unknown_one(bench, served):
    file(bench, "Rotate the keys")
    claim(bench, "a")
    with Client(served, "t" * 20, agent="b") as client:
        with pytest.raises(Refused, match="claimed by a"):
            client.claim_goal("hw-1")
        with pytest.raises(NotFound):
            client.claim_goal("hw-9")
