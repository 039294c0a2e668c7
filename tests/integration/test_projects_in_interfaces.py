"""Projects, conversations, steps and stated lessons, through the client, the commands, the API and the dashboard."""

import asyncio
import json
import re
from datetime import timedelta
from pathlib import Path

import pytest

from hotwash import AsyncClient, Client, InvalidMessage, Refused
from hotwash.envelope import seal
from tests.integration.test_dashboard import HOSTILE
from tests.support.bench import TOKEN, goal
from tests.support.dashboard import press, signed_in
from tests.support.database import on_sqlite
from workers.admin.retention import Pruning
from workers.delivery.tables import messages
from workers.store import clock

EXPERIENCE = {
    "project": "shop",
    "conversation": [{"role": "user", "text": "Is the zebrafinch4711 queue empty?"}],
    "steps": [{"tool": "bash", "input": "peek okapi0815", "output": "No such queue", "ok": False}],
}


def two_projects(bench):
    bench.learn(
        goal("Never flush the cache at noon.", project="shop"), goal("Never flush the cache twice.", project="blog")
    )


def as_file(message):
    Path("message.json").write_text(json.dumps(message))
    return "message.json"


def bodies(bench):
    return [json.loads(row.body) for row in bench.rows(messages)]


@on_sqlite
def test_a_client_works_in_its_project_unless_a_call_names_another(bench, served, monkeypatch):
    two_projects(bench)

    def told(found):
        return {it.project for it in found}

    plain = Client(served, TOKEN)
    monkeypatch.setenv("HOTWASH_PROJECT", "shop")
    client = Client(served, TOKEN)
    assert told(plain.recall("flush the cache").lessons) == {"shop", "blog"}
    assert (
        told(client.recall("flush the cache").lessons) == told(client.check("flush the cache").guardrails) == {"shop"}
    )
    assert told(client.recall("flush the cache", project="blog").lessons) == {"blog"}
    assert [len(client.recall("flush the cache", session_id="s").lessons) for _ in range(2)] == [1, 0]
    assert [client.check("flush the cache", session_id="t").verdict for _ in range(2)] == ["warn", "allow"]
    for fields, project in [({}, "shop"), ({}, "shop"), ({"project": "blog"}, "blog")]:
        with client.goal("Flush the cache", session_id="s", **fields) as run:
            assert told(run.briefing.lessons) == {project}
        assert bodies(bench)[-1]["project"] == project

    async def asynchronously():
        async with AsyncClient(served, TOKEN, project="blog") as other:
            stated = await other.remember("Resize images first.", when="Posting")
            assert [it.id for it in (await other.recall("resize images")).lessons] == [stated]
            assert (await other.recall("resize images", project="shop")).lessons == []
            assert told((await other.check("flush the cache")).guardrails) == {"blog"}

    asyncio.run(asynchronously())


@on_sqlite
def test_inside_a_repository_a_message_that_names_no_project_keeps_its_key(bench, served, hotwash, tmp_path):
    (tmp_path / ".git").mkdir()
    message = goal()
    Client(served, TOKEN).publish(message)
    hotwash("publish", as_file(message))
    assert [row.key for row in bench.rows(messages)] == [seal(message).key]


@on_sqlite
def test_a_run_adds_what_was_said_and_done_and_stays_within_the_size_limit(bench, served):
    with Client(served, TOKEN).goal("Deploy", conversation={"role": "user", "text": "Ship it."}) as run:
        run.said("assistant", "Shipping.")
        for number in range(600):
            run.step("bash", f"make {number}", "." * 2500)
        run.step("http", {"api_key": "hunter22"}, object(), ok=False)
        run.learn("Build once.")
    [sent] = bodies(bench)
    assert [it["text"] for it in sent["conversation"]] == ["Ship it.", "Shipping."]
    assert [(it["input"], it["ok"]) for it in sent["steps"][-2:]] == [
        ("make 599", True),
        ({"api_key": "[REDACTED]"}, False),
    ]
    assert sent["findings"]["lessons"] == [{"text": "Build once."}]


def test_remember_answers_with_the_lesson_and_each_call_counts_unless_it_repeats_an_id(bench):
    agent = {"Authorization": f"Bearer {bench.http.post('/v1/tokens?namespace=acme', json={}).json()['token']}"}

    def remember(**body):
        return bench.http.post("/v1/remember", json={"text": "Tag with token=a1b2c3d4e5f6g7.", **body}, headers=agent)

    first = remember(when="Releasing", pin=True, projct="shop").json()
    assert (first["text"], first["when_to_use"], first["pinned"]) == ("Tag with token=[REDACTED].", "Releasing", True)
    assert "nearest known one is 'project'" in first["warnings"][0]
    assert {remember(**it).json()["id"] for it in ({}, {"id": "7"}, {"id": "7"})} == {first["id"]}
    assert [row.namespace for row in bench.rows(messages)] == ["acme"] * 3
    wrong = [{"namespace": "other"}, {"text": " "}, {"project": {}}, {"type": "goal.completed"}]
    assert [remember(**it).status_code for it in wrong] == [403, 422, 422, 422]


@on_sqlite
def test_a_client_remembers_in_its_project_or_everywhere(bench, served):
    client = Client(served, TOKEN, project="shop", agent="bot")
    ids = [
        client.remember("Pin it."),
        client.remember("Sign it.", everywhere=True),
        client.remember("Tag it.", project="x"),
    ]
    listed = [(it["id"], it["project"], it["agent"]) for it in bench.get("lessons")]
    assert listed == list(zip(ids, ["shop", None, "x"], ["bot"] * 3, strict=True))
    with pytest.raises(InvalidMessage, match="not both"):
        client.remember("Pin it.", project="x", everywhere=True)


@on_sqlite
def test_the_remember_command_says_where_the_lesson_holds_and_if_nobody_is_told(bench, hotwash, tmp_path):
    assert "holds everywhere, as this folder is in no repository." in hotwash("remember", "Sign each release.")
    (tmp_path / ".git").mkdir()
    assert f"holds in the project {tmp_path.resolve()}. It is pinned." in hotwash("remember", "Tag it first.", "--pin")
    assert re.search(r"pinned,\s+from\s+the\s+user", hotwash("lessons", "list"))
    first = json.loads(hotwash("remember", "Sign each release.", "--everywhere", "--json"))
    assert (first["project"], first["judged_by"]) == (None, "user")
    hotwash("lessons", "retire", first["id"])
    assert f"`hotwash lessons restore {first['id']}`" in hotwash("remember", "Sign each release.", "--everywhere")
    assert "--everywhere" in hotwash("remember", "Tag it.", "--project", "shop", "--everywhere", status=2)


@on_sqlite
def test_commands_take_a_project(bench, hotwash):
    for project in ("shop", "blog"):
        message = goal(f"Never flush the {project} cache.", findings={"discoveries": ["Audit the cache"]})
        hotwash("publish", as_file(message), "--project", project)
    bench.work()
    for command in (
        ["recall", "flush the cache"],
        ["check", "flush the cache"],
        ["lessons", "list"],
        ["goals", "list"],
        ["goals", "claim"],
    ):
        shown = hotwash(*command, "--project", "blog")
        assert ("blog" in shown, "shop" in shown) == (True, False), command
    assert ["blog" in hotwash("recall", "flush the cache", "--session-id", "s") for _ in range(2)] == [True, False]
    assert "now holds in the project blog" in hotwash("lessons", "move", "guard-1", "--project", "blog")
    assert re.search("holds +in the project blog", hotwash("lessons", "show", "guard-1"))
    assert "now holds everywhere" in hotwash("lessons", "move", "guard-1", "--everywhere")
    hotwash("lessons", "move", "guard-1", status=2)
    assert bench.http.post("/v1/lessons/guard-1/move", json={"projct": "shop"}).status_code == 422


@on_sqlite
def test_explain_and_the_goal_page_show_the_conversation_and_steps_as_text(bench, hotwash):
    said = [*EXPERIENCE["conversation"], {"role": "assistant", "text": HOSTILE}, 12]
    bench.learn(goal(**{**EXPERIENCE, "conversation": said}, goal_id="g", status="uncertain"))
    page = signed_in(bench).get("/ui/goal?id=g").text.partition("<summary>The message")[0]
    for shown in (hotwash("explain", "g"), page):
        assert all(it in shown for it in ("uncertain", "shop", "zebrafinch4711", "peek okapi0815", "No such queue"))
        assert "\x1b" not in shown
    assert "<script>" not in page


def test_the_dashboard_filters_by_project_and_moves_a_lesson(bench):
    two_projects(bench)
    bench.learn(goal(title="Only mentions it", steps=[{"tool": "x", "input": {"project": "shop"}}]))
    bench.learn(*(goal(title=f"Page {number}.", project="100%_ü") for number in range(31)))
    browser = signed_in(bench)

    def shown(path, **params):
        return browser.get(f"/ui/{path}", params=params).text

    assert [it in shown("lessons", project="shop") for it in ("at noon", "twice")] == [True, False]
    assert re.findall(r'class="quiet"[^>]*>([^<]*)', shown("goals", project="shop")) == ["Do the work"]
    assert re.findall(r"Page \d+", shown("goals", project="100%_ü", offset=30)) == ["Page 0"]
    for label, fields, project in [("Move", {"project": " blog "}, "blog"), ("Make it hold everywhere", {}, None)]:
        assert "guard-1 now holds" in press(browser, "/ui/lessons/guard-1", label, **fields)[1]
        assert bench.get("lessons/guard-1")["project"] == project


def test_a_filed_goal_is_its_projects_and_only_an_open_one_of_that_project_or_none_covers_it(bench, served):
    def file(text, project):
        return bench.spark("sq-013", goal(project=project), discoveries=[text])[0][0]

    assert [file("Rotate the keys", it) for it in ("shop", "blog", "shop")] == ["filed", "filed", "refused"]
    assert [file("Renew the domain", it) for it in (None, "shop")] == ["filed", "refused"]
    with Client(served, TOKEN, project="blog") as client:
        claimed = [client.claim_goal() for _ in range(3)]
        assert [it and (it.id, it.project) for it in claimed] == [("hw-2", "blog"), ("hw-3", None), None]
        with pytest.raises(Refused, match="belongs to the project 'shop'"):
            client.claim_goal("hw-1")


@on_sqlite
def test_a_pattern_is_counted_and_told_within_its_project(bench):
    for project in ("shop", "blog", "shop"):
        bench.learn(goal(project=project, findings={"patterns": ["Cold caches slow the first request"]}))
    assert [it["project"] for it in bench.get("patterns")] == ["shop"]
    told = [bench.post("recall", query="cold caches", project=it)["patterns"] for it in ("shop", "blog", None)]
    assert list(map(len, told)) == [1, 0, 1]


@on_sqlite
def test_a_goal_cannot_retire_or_doubt_another_projects_lesson(bench):
    two_projects(bench)
    about = [{"id": "guard-1", "text": "The cache is gone"}]
    for question, findings in [("sq-014", {"obsolete": about}), ("sq-c04", {"contradictions": about})]:
        gates = bench.spark(question, goal(project="blog"), **findings)
        assert [(outcome, "another project" in detail) for outcome, detail in gates] == [("refused", True)]


@on_sqlite
def test_a_prediction_made_in_a_project_teaches_that_project(make_bench):
    bench = make_bench(settle_seconds=0)
    prediction = {
        "text": "The nightly export will finish by 05:00",
        "confidence": 0.9,
        "resolution_criteria": "The log",
    }
    bench.learn(*(goal(project=it, findings={"predictions": [prediction]}) for it in ("shop", "blog", "shop")))
    assert [it["id"] for it in bench.get("hypotheses")] == ["hw-hyp-1", "hw-hyp-2"]
    evidence = {"hypothesis_id": "hw-hyp-2", "source": "ci", "verdict": "NO", "detail": "It took 340 minutes."}
    bench.learn({"type": "evidence.observed", **evidence})
    bench.review("resolve", hypothesis="hw-hyp-2")
    bench.review("learn")
    assert {it["project"] for it in bench.get("lessons")} == {"blog"}


@on_sqlite
def test_an_uncertain_goal_counts_neither_way(bench):
    pattern = {"patterns": ["Cold caches slow the first request"]}
    bench.learn(goal(findings={**pattern, "discoveries": ["Rotate the keys"]}), goal(findings=pattern, status="failed"))
    unsure = goal(goal_id="hw-1", status="uncertain", applied=["sig-1"])
    [(_, noted)] = bench.spark("sq-015", unsure, improvements=["Read the runbook before the dashboard."])
    assert "says nothing of the procedure" in noted
    assert [(it["goals"], it["completed"]) for it in bench.get("agents")] == [(2, 1)]
    assert ([it["status"] for it in bench.get("goals")], bench.get("patterns")[0]["outcomes"]) == (["open"], 0)
    assert "1 completed, 1 failed, 1 uncertain" in signed_in(bench).get("/").text


def test_export_and_import_carry_the_new_fields_and_a_replay_is_still_a_repeat(bench):
    sent = [
        goal("Peek first.", **EXPERIENCE, findings={"discoveries": ["Drain the queue"]}),
        goal(trace=[{"role": "user", "content": "Build it."}]),
    ]
    bench.learn(*sent)
    assert bench.http.post("/v1/import?namespace=copy", content=bench.http.get("/v1/export").content).is_success
    copied = bench.get("explain", goal_id=sent[0]["goal_id"], namespace="copy")["completions"][0]["message"]
    assert EXPERIENCE.items() <= copied.items()
    assert [bench.get(it, namespace="copy")[0]["project"] for it in ("lessons", "goals")] == ["shop", "shop"]
    assert bench.accept(*({**it, "namespace": "copy"} for it in sent)) == 0


def test_forget_reaches_quotes_of_the_new_fields_but_not_their_own_vocabulary(bench):
    bench.learn(goal(goal_id="g", **EXPERIENCE))
    for query in ("what about zebrafinch4711", "what about okapi0815", "bash", "user"):
        bench.recall(query)
    bench.post("forget", goal_id="g")
    left = bench.http.get("/v1/export").text
    assert not re.search("zebrafinch|okapi|shop", left)
    assert sorted(re.findall(r'"query": ?"(\w+)"', left)) == ["bash", "user"]


def test_retention_drops_a_goals_conversation_and_steps_and_no_other_types(make_bench, monkeypatch):
    bench = make_bench(keep_traces_days=1)
    sent = [goal(**EXPERIENCE), goal(trace=[{"role": "user", "content": "Build it."}])]
    bench.learn(*sent, {"type": "session.closed", "session_id": "s", "steps": 12})
    later = clock.now() + timedelta(days=2)
    monkeypatch.setattr(clock, "now", lambda: later)
    assert Pruning(bench.store, bench.backend.settings, "default").drop_old_traces(after=0) is None
    watched = {"project", "conversation", "steps", "trace", "filled_from_trace"}
    assert [watched & set(it) for it in bodies(bench)] == [{"project"}, set(), {"steps"}]
    assert bench.accept(*sent) == 0


@on_sqlite
def test_a_lesson_is_edited_pinned_and_called_wrong_in_each_interface(bench, served, hotwash):
    two_projects(bench)
    assert "at dawn" in hotwash("lessons", "edit", "guard-1", "Never flush the cache at dawn.")
    assert "TEXT" in hotwash("lessons", "edit", "guard-1", status=2)
    assert "pinned" in hotwash("lessons", "pin", "guard-1")
    assert Client(served, TOKEN).wrong("guard-1", "Dawn is fine") == "active"
    browser = signed_in(bench)
    assert "It still holds" in browser.get("/ui/lessons/guard-1").text
    press(browser, "/ui/lessons/guard-1", "Save", text=HOSTILE)
    assert "<script>" not in browser.get("/ui/lessons/guard-1").text
    assert "no longer pinned" in press(browser, "/ui/lessons/guard-1", "Unpin")[1]
    assert [bench.get("lessons/guard-1")[it] for it in ("text", "flags", "pinned")] == [HOSTILE, [], False]
    assert asyncio.run(AsyncClient(served, TOKEN).wrong("guard-1", by_user=True)) == "retired"
    assert "retired" in hotwash("lessons", "wrong", "guard-2")
