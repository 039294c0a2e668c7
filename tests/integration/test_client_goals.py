"""The queue, aspirations and an agent's standing, through the clients."""

import asyncio

import pytest

from hotwash import AsyncClient, Client, InvalidMessage, NotFound
from hotwash.api import Api
from hotwash.link import Link
from hotwash.mcp import calls, tools
from tests.support.database import on_sqlite
from workers.delivery.intake import Intake

pytestmark = on_sqlite
TOKEN, SECRET = "t" * 20, "token=a1b2c3d4e5f6g7"


class Awaited:
    """An `AsyncClient` that is called as a `Client` is."""

    def __init__(self, *arguments, **options):
        self._client = AsyncClient(*arguments, **options)

    def __getattr__(self, name):
        return lambda *arguments, **options: asyncio.run(getattr(self._client, name)(*arguments, **options))


@pytest.fixture(params=[Client, Awaited])
def connect(request, served):
    return lambda **options: request.param(served, TOKEN, **options)


def titles(listed):
    return [it.title for it in listed]


def test_goals_are_added_listed_claimed_and_handed_off(bench, connect, monkeypatch):
    monkeypatch.setattr("hotwash.client._PAGE_SIZE", 2)
    ann, bob = connect(agent="ann", project="shop"), connect(agent="bob", project="shop")
    build, _ = ann.add_goals(["Build", {"title": "Ship", "blocked_by": "Build"}])
    ann.add_goal("Write a post", project="blog")
    ann.add_goal("Tidy", priority="low")
    assert (titles(ann.list_goals()), titles(ann.list_goals(project="blog"))) == (
        ["Build", "Ship", "Tidy"],
        ["Write a post"],
    )
    assert ann.claim_goal(wait=60).id == build.id
    ann.release_goal(build.id, handoff_to="bob")
    assert (titles(ann.list_goals(ready=True)), titles(bob.standing().ready_goals)) == (["Tidy"], ["Build", "Tidy"])
    [notice] = bob.notices()
    assert (notice.subject_id, bob.notices(after=notice.id)) == (build.id, [])
    first, renewed = bob.claim_goal(minutes=1), bob.claim_goal(build.id, minutes=600)
    assert (renewed.claim_expires_at - first.claim_expires_at).total_seconds() >= 599 * 60
    bob.publish({"goal_id": build.id, "title": "Build"})
    bench.work()
    assert (titles(ann.list_goals()), len(ann.list_goals(closed=True))) == (["Ship", "Tidy"], 3)


def test_aspirations_are_added_shown_listed_and_dropped(connect):
    client = connect(project="shop")
    added = client.add_aspiration("Speed up search", motivation="It is slow.", goals=["Profile"], category="search")
    step = client.add_goal("Add an index", aspiration_id=added.id)
    client.add_goal("Tidy")
    assert (step.category, step.project, added.motivation) == ("search", "shop", "It is slow.")
    its = client.list_goals(aspiration_id=added.id)
    assert titles(its) == titles(client.get_aspiration(added.id).goals) == ["Profile", "Add an index"]
    assert ([it.goals_open for it in client.list_aspirations()], client.list_aspirations(project="blog")) == ([2], [])
    assert (client.drop_aspiration(added.id).status, client.list_aspirations()) == ("dropped", [])
    assert titles(client.list_aspirations(closed=True)) == ["Speed up search"]
    with pytest.raises(NotFound, match="no aspiration 'a/b'"):
        client.get_aspiration("a/b")


def test_open_predictions_are_the_agents_own_that_have_no_outcome(bench, connect, monkeypatch):
    monkeypatch.setattr("hotwash.client._PAGE_SIZE", 1)
    formed = {"type": "hypothesis.formed", "claim": "The export will finish before six.", "confidence": 0.6}
    formed |= {"resolution_criteria": "The job's end time.", "agent": "ann"}
    bench.learn(
        *({**formed, "hypothesis_id": year, "resolves_by": f"{year}-01-01"} for year in (2102, 2101, 2100)),
        {**formed, "hypothesis_id": "bobs", "agent": "bob"},
        {**formed, "hypothesis_id": "past", "at": "2020-01-01", "resolves_by": "2020-02-01"},
    )
    bench.review("resolve")
    assert [it.id for it in connect(agent="ann").open_predictions()] == ["2100", "2101", "2102"]


def test_a_bad_goal_is_refused_by_its_place_and_an_unknown_field_is_named(served, caplog):
    client = Client(served, TOKEN)
    with pytest.raises(InvalidMessage, match=r"Goal 2: priority: 'soon'"):
        client.add_goals(["Build", {"title": "Ship", "priority": "soon"}])
    with pytest.raises(InvalidMessage, match="At most 5,000 goals"):
        client.add_goals(iter(lambda: "Again", None))
    assert client.list_goals() == []
    client.add_goal("Build", blocked="x")
    assert "'goals.blocked' was left out; the nearest known one is 'blocked_by'" in caplog.text


def test_secrets_are_masked_before_they_leave(served, monkeypatch):
    sent, request = [], Api.request
    monkeypatch.setattr(Api, "request", lambda *given, **named: sent.append(named) or request(*given, **named))
    steps = [{"title": f"Use {SECRET}", "description": SECRET, "outcomes": SECRET, "note": SECRET}]
    client = Client(served, TOKEN)
    client.add_goals(steps)
    client.add_aspiration(f"Rotate {SECRET}", motivation=SECRET, goals=steps)

    async def through_mcp():
        async def send(method, path, fields):
            return client._link.api.request(method, path, **calls.as_http(method, path, fields, {}))

        calls.request.set(send)
        await tools.call_tool("add_goals", {"goals": steps})
        await tools.call_tool("aspirations", {"action": "add", "title": SECRET, "motivation": SECRET})
        await tools.call_tool("report_goal", {"title": "Log in", "findings": {"gaps": SECRET}})

    asyncio.run(through_mcp())
    assert [("[REDACTED]" in it["content"], "a1b2" in it["content"]) for it in sent] == [(True, False)] * 5


def test_a_claim_that_waits_sees_what_the_last_report_over_redis_opened(bench, served, monkeypatch):
    client, intake = Client(served, TOKEN, redis_url=bench.backend.settings.redis_url), Intake(bench.backend)
    client.add_goals(["Build", {"title": "Ship", "blocked_by": "Build"}])
    client.publish({"goal_id": client.claim_goal().id, "title": "Build"})
    is_stored = Link.all_published_is_stored

    def work_while_it_waits(link):
        if not (stored := is_stored(link)):
            intake.step()
            bench.work()
        return stored

    monkeypatch.setattr(Link, "all_published_is_stored", work_while_it_waits)
    assert (client.claim_goal(), client.claim_goal(wait=20).title) == (None, "Ship")
