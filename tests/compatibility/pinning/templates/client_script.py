"""Use every call of both clients, by public names only, as an agent's author would. It needs an empty service."""

import asyncio
from contextlib import suppress

import hotwash
from hotwash import AsyncClient, Client, Findings, GoalCompleted, LessonFinding

RULE = "Always reload nginx after renewing a certificate."
FINISHED = GoalCompleted(
    goal_id="renew",
    title="Renew the certificate",
    category="ops/tls",
    findings=Findings(lessons=[LessonFinding(text=RULE, kind="guardrail")], discoveries=["Audit the old certificates"]),
)
DESCRIBED = hotwash.AgentDescribed(routines=[hotwash.Routine(id="brief", schedule="0 6 * * *")])
FAILED = {"tool": "bash", "input": "make", "output": "fatal: the cache is locked", "ok": False}
FIXED = GoalCompleted(goal_id="build", title="Build", steps=[FAILED, {"tool": "bash", "input": "CACHE=off make"}])
PREDICTED = {"type": "hypothesis.formed", "hypothesis_id": 1, "claim": "It will hold", "confidence": "72%"}
STEPS = ["Buy the paint", {"title": "Paint the hull", "blocked_by": ["Buy the paint"], "priority": "HIGH"}]


def raised_by(call, *arguments, **options):
    try:
        call(*arguments, **options)
    except hotwash.HotwashError as error:
        return error
    raise AssertionError(f"{call.__name__} raised nothing")


def use_the_client(client):
    client.publish(FINISHED)
    client.publish(DESCRIBED)
    client.publish(PREDICTED)
    briefing = client.recall("Renew the certificate", limit=3, category="ops/tls")
    [lesson] = briefing.lessons
    assert (lesson.id, lesson.kind, lesson.text, lesson.source_goals) == ("guard-1", "guardrail", RULE, ["renew"])
    assert RULE in briefing.markdown
    assert str(briefing) == briefing.markdown
    checked = client.check("reload nginx after renewing a certificate")
    assert (checked.verdict, checked.guardrails[0].id) == ("warn", "guard-1")
    assert client.calibrate(0.8).stated == 0.8
    assert [(it.id, it.schedule) for it in client.routines()] == [("brief", "0 6 * * *")]

    filed = client.claim_goal()
    assert (filed.title, filed.claimed_by) == ("Audit the old certificates", "deploy-bot")
    client.release_goal(filed.id)
    assert client.claim_goal(filed.id).status == "claimed"

    with client.goal("Renew the certificate", goal_id="again", category="ops/tls") as goal:
        assert (goal.goal_id, goal.briefing.lessons[0].id) == ("again", "guard-1")
        goal.summary = "It went well."
        goal.fields["applied"] = ["guard-1"]
        goal.learn("Warm the cache before noon.")
    assert client.recall("warm the cache").lessons[0].source_goals == ["again"]
    with client.goal("Rotate the logs", goal_id="given-up") as goal:
        goal.fail("The disk was full.")
    with suppress(ZeroDivisionError), client.goal("Split the bill", goal_id="crashed"):
        raise ZeroDivisionError

    assert client.save_claim("Acme", "size", claim="It is small", topic="strategy").action == "created"
    assert client.save_claim("Acme", "size", confidence="validated", evidence="Its page").confidence == "validated"
    assert client.extend_claim("Acme", "size", days=30).action == "extended"
    [claim] = client.get_claims("Acme", confidence="validated", topic="strategy", include_expired=True).hypotheses
    assert (claim.claim, claim.trail[-1].evidence) == ("It is small", "Its page")

    assert isinstance(raised_by(client.publish, {"title": "It has no id"}), hotwash.InvalidMessage)
    assert isinstance(raised_by(client.claim_goal, "hw-99"), hotwash.NotFound)
    assert raised_by(client.extend_claim, "Acme", "absent").error_type == "not_found"


def state_and_correct_lessons(client):
    stated = client.remember("Never resize an image twice.", when="Posting", everywhere=True, pin=True)
    assert client.wrong(stated, "It was fine once") == "active"
    assert client.wrong(stated, by_user=True) == "retired"
    client.publish(hotwash.LessonStated(text="Crop an image before resizing it.", project="blog", stated_by="user"))
    assert client.recall("crop an image", project="blog", session_id="s-9").lessons
    assert client.check("ls", tool="bash", project="blog", session_id="s-9").verdict == "allow"
    client.publish(FIXED)
    [fix] = client.remedy("make", FAILED["output"], tool="bash", project=None, session_id="s-9").lessons
    assert ("CACHE=off" in fix.text, fix.runs) == (True, 1)
    with client.goal("List the files", project="shop") as goal:
        goal.said("user", "What is here?")
        goal.step("bash", "ls", "README.md", ok=True)


def work_through_a_plan(client):
    plan = client.add_aspiration("Paint the ferry", motivation="It rusts", goals=STEPS, category="fleet")
    extra = client.add_goal("Paint the deck", aspiration_id=plan.id, description="In white")
    [chore] = client.add_goals(["Oil the winch"], project=None)
    assert [it.title for it in client.get_aspiration(plan.id).goals if it.blocked_by] == ["Paint the hull"]
    assert len(client.list_goals(ready=True, aspiration_id=plan.id)) == 2
    assert client.claim_goal(extra.id, wait=1, minutes=5).claimed_by == "planner"
    client.release_goal(extra.id, handoff_to="painter")
    client.publish(PREDICTED)
    assert [it.claim for it in client.open_predictions()] == ["It will hold"]
    standing = client.standing(project=None, notices_after=0)
    assert (standing.agent, [it.id for it in standing.aspirations]) == ("planner", [plan.id])
    assert chore.id in [it.id for it in standing.ready_goals]
    assert client.notices(after=0) == standing.notices
    assert client.drop_aspiration(plan.id).status == "dropped"
    assert [(it.id, it.goals_done) for it in client.list_aspirations(closed=True)] == [(plan.id, 0)]
    client.close()


async def use_the_async_client():
    async with AsyncClient(namespace="async", agent="deploy-bot", timeout=60) as client:
        await client.publish(FINISHED)
        await client.publish(DESCRIBED)
        assert (await client.recall("Renew the certificate", limit=3)).lessons[0].text == RULE
        assert (await client.check("ls")).verdict == "allow"
        assert (await client.calibrate(0.8)).outcomes == 0
        assert (await client.routines())[0].id == "brief"
        await client.release_goal((await client.claim_goal()).id)
        async with client.goal("Renew the certificate", goal_id="again") as goal:
            goal.learn("Warm the cache before noon.")
        assert (await client.recall("warm the cache")).lessons[0].source_goals == ["again"]
        await client.save_claim("Acme", "size", claim="It is small")
        await client.extend_claim("Acme", "size")
        assert (await client.get_claims("Acme")).count == 1
        stated = await client.remember("Never resize an image twice.", when="Posting", project="blog", pin=False)
        assert (await client.recall("resize an image", project="blog", session_id="s-9")).lessons[0].id == stated
        assert (await client.check("ls", tool="bash", project="shop", session_id="s-9")).verdict == "allow"
        async with client.goal("List the files", project="shop") as goal:
            goal.said("user", "What is here?")
            goal.step("bash", "ls", "README.md", ok=True)
        assert await client.wrong(stated, "It was fine once", by_user=True) == "retired"
        await client.publish(FIXED)
        assert "CACHE=off" in (await client.remedy("make", FAILED["output"])).lessons[0].text


async def work_through_a_plan_asynchronously():
    client = AsyncClient(namespace="async-plans", agent="planner", timeout=60)
    plan = await client.add_aspiration("Paint the ferry", goals=STEPS)
    await client.add_goal("Paint the deck", aspiration_id=plan.id)
    await client.add_goals(["Oil the winch"])
    assert (len((await client.get_aspiration(plan.id)).goals), len(await client.list_goals())) == (3, 4)
    await client.publish(PREDICTED)
    assert len(await client.open_predictions()) == 1
    assert await client.notices() == (await client.standing()).notices
    await client.drop_aspiration(plan.id)
    assert await client.list_aspirations() == []
    await client.close()


with Client(agent="deploy-bot", timeout=60) as sync_client:
    use_the_client(sync_client)
    state_and_correct_lessons(sync_client)
work_through_a_plan(Client(namespace="plans", agent="planner", project="ferry", timeout=60))
asyncio.run(use_the_async_client())
asyncio.run(work_through_a_plan_asynchronously())
print("done")
