"""A plan runs to its end against the real services, through the client alone and through MCP alone."""

import asyncio
import subprocess
import sys
from collections import Counter
from contextlib import asynccontextmanager

import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client

from hotwash import AsyncClient
from tests.support import rush
from tests.support.up import ROOT, environment

DEPENDENT, FIRST = "Switch the shop to the new search", "Load the catalogue into the new index"
OUTAGE, HANDED_OFF, TOO_BIG = "Order the search servers", "Review the privacy notice", "Tune the ranking"
PLAIN = [
    *(f"Write the {language} synonyms" for language in ("French", "German", "Dutch")),
    "Add a latency dashboard",
    "Train the support staff",
    "Document the rollback",
    "Tell the partners about the date",
]
STEPS = [{"text": DEPENDENT, "priority": "HIGH", "blocked_by": [FIRST]}, OUTAGE, HANDED_OFF, TOO_BIG, *PLAIN, FIRST]
TITLE, STONE = "Replace the product search", "Tune the ranking of one department"
REVIEW = {"aspirations": "Offer search by photograph", "competence": "I underestimate how long tuning takes."}


class ThroughTheClient:
    def __init__(self, client):
        self._client = client

    @classmethod
    @asynccontextmanager
    async def connect(cls, up, namespace, agent):
        where = {"redis_url": up.info["redis_url"], "namespace": namespace, "agent": agent}
        async with AsyncClient(up.info["url"], up.info["token"], **where) as client:
            yield cls(client)

    async def claim(self):
        return (task := await self._client.claim_goal(wait=5)) and task.model_dump()

    async def report(self, title, **fields):
        async with self._client.goal(title, **fields):
            pass

    async def hand_off(self, goal_id, agent):
        await self._client.release_goal(goal_id, handoff_to=agent)

    async def aspirations(self):
        return [it.model_dump() for it in await self._client.list_aspirations(closed=True)]

    async def standing(self):
        return (await self._client.standing()).model_dump()

    async def review(self, aspiration_id):
        await self._client.publish({"type": "aspiration.completed", "aspiration_id": aspiration_id, "findings": REVIEW})


class ThroughMcp:
    def __init__(self, client):
        self._client = client

    @classmethod
    @asynccontextmanager
    async def connect(cls, up, namespace, agent):
        headers, url = {"Authorization": f"Bearer {up.info['token']}"}, up.info["url"]
        async with httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http:
            transport = streamable_http_client(f"{url}/mcp?namespace={namespace}&agent={agent}", http_client=http)
            async with mcp.Client(transport) as client:
                yield cls(client)

    async def _call(self, tool, **arguments):
        result = await self._client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        assert not result.structured_content.get("warnings")
        return result.structured_content

    async def claim(self):
        return (await self._call("claim_goal"))["goal"]

    async def report(self, title, **fields):
        briefing = await self._call("recall", query=title)
        await self._call("report_goal", title=title, briefing_id=briefing["briefing_id"], **fields)

    async def hand_off(self, goal_id, agent):
        await self._call("release_goal", goal_id=goal_id, handoff_to=agent)

    async def aspirations(self):
        return (await self._call("aspirations", closed=True))["aspirations"]

    async def standing(self):
        return await self._call("standing")

    async def review(self, aspiration_id):
        await self._call("aspirations", action="review", aspiration_id=aspiration_id, findings=REVIEW)


def outcome_of(task):
    if task["title"] == f"Plan: {TITLE}":
        return {"findings": {"discoveries": STEPS}}
    if task["title"] == OUTAGE and not task["attempts"]:
        return {"status": "failed", "summary": "The vendor's API answered 503."}
    if task["title"] == TOO_BIG and not task["attempts"]:
        return {"status": "failed", "summary": "There are too many weights.", "findings": {"stepping_stones": STONE}}
    return {}


async def work(agent, name, colleague, diary):
    while not (found := await agent.aspirations()) or found[0]["status"] == "active":
        if (task := await agent.claim()) is None:
            await asyncio.sleep(0.05)
        elif task["title"] == HANDED_OFF and not task["handoff_to"]:
            diary.append((task["title"], "handed off", name))
            await agent.hand_off(task["id"], colleague)
        else:
            outcome = outcome_of(task)
            diary.append((task["title"], outcome.get("status", "completed"), name))
            await agent.report(task["title"], goal_id=task["id"], **outcome)


@pytest.mark.parametrize("way", [ThroughTheClient, ThroughMcp])
def test_a_plan_of_twelve_steps_runs_to_its_end_and_sparks(up, way):
    namespace, diary = way.__name__, []

    async def run():
        async with way.connect(up, namespace, "ann") as ann, way.connect(up, namespace, "bob") as bob:
            await ann.report("Study why shoppers leave", findings={"aspirations": TITLE})
            await asyncio.gather(work(ann, "ann", "bob", diary), work(bob, "bob", "ann", diary))
            [finished] = await ann.aspirations()
            notices = (await ann.standing())["notices"]
            await ann.review(finished["id"])
            while not (following := await ann.claim()):
                await asyncio.sleep(0.05)
            return finished, notices, following

    finished, notices, following = asyncio.run(asyncio.wait_for(run(), 120))
    done = [title for title, outcome, _ in diary if outcome == "completed"]
    stone = f"Stepping stone: {STONE}"
    assert (len(STEPS), Counter(done)) == (12, Counter([f"Plan: {TITLE}", DEPENDENT, *STEPS[1:], stone]))
    setbacks = {(title, outcome) for title, outcome, _ in diary if outcome != "completed"}
    assert (setbacks, len(diary)) == ({(OUTAGE, "failed"), (TOO_BIG, "failed"), (HANDED_OFF, "handed off")}, 17)
    assert (done.index(FIRST) < done.index(DEPENDENT), done.index(stone) < done.index(TOO_BIG)) == (True, True)
    assert {name for title, _, name in diary if title == HANDED_OFF} == {"ann", "bob"}

    assert (finished["status"], finished["goals_done"], finished["goals_open"]) == ("completed", len(done), 0)
    assert [it["subject_id"] for it in notices if it["kind"] == "aspiration.completed"] == [finished["id"]]
    assert following["title"] == f"Plan: {REVIEW['aspirations']}"
    # The first spark is the service's own, and the second is the agent's review.
    sparks = up.get("explain", namespace=namespace, goal_id=finished["id"])["completions"]
    assert [len(it["questions"]) for it in sparks] == [3, 3]


def test_the_example_works_until_its_aspiration_is_complete(up):
    command, env = [sys.executable, ROOT / "examples/aspiration_loop.py"], environment(home=up.home, namespace="loop")
    printed = subprocess.run(command, env=env, capture_output=True, text=True, check=True, timeout=120).stdout
    assert (printed.count("Issue a certificate"), printed.endswith("is completed, with 4 goals done.\n")) == (2, True)


def test_no_goal_is_lost_or_done_twice_while_three_agents_claim_and_workers_die(up):
    """The short form of `benchmarks/goal_queue.py`."""
    result = rush.run(up, namespace="rush", goals=24, chains=6, kills=1)
    assert (result.is_exactly_once, result.kills) == (True, 2), result
