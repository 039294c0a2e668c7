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


def raised_by(call, *arguments, **options):
    try:
        call(*arguments, **options)
    except hotwash.HotwashError as error:
        return error
    raise AssertionError(f"{call.__name__} raised nothing")


def use_the_client(client):
    client.publish(FINISHED)
    client.publish(DESCRIBED)
    client.publish({"type": "hypothesis.formed", "hypothesis_id": 1, "claim": "It will hold", "confidence": "72%"})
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


with Client(agent="deploy-bot", timeout=60) as sync_client:
    use_the_client(sync_client)
asyncio.run(use_the_async_client())
print("done")
