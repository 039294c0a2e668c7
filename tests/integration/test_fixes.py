"""Fixes from steps: banked, told at the error or before the call, and judged by what follows."""

import asyncio

import pytest

from hotwash import AsyncClient, Client
from tests.support.bench import goal
from tests.support.database import on_sqlite
from tests.support.up import run_cli
from workers.lessons.tables import call_counts, failed_calls, fix_offers, fixes

ERROR = "Error: the schema is out of date"
FAILS = {"tool": "Bash", "input": "shopctl sync", "output": ERROR, "ok": False}
TEXT = f'If `shopctl sync` fails with "{ERROR}", add `--fresh`.'


def ran(command, **more):
    return {"tool": "bash", "input": command, **more}


def run(*steps, **fields):
    return goal(**{"project": "shop", "steps": list(steps or (FAILS, ran("shopctl sync --fresh"))), **fields})


def remedies(bench, **fields):
    asked = {"tool": "bash", "input": "cd api && shopctl sync eu", "output": ERROR, "project": "shop", **fields}
    return [it["text"] for it in bench.post("remedy", **asked)["lessons"]]


def warnings(bench, command="shopctl sync", **fields):
    checked = bench.post("check", **{"action": command, "tool": "bash", "project": "shop", **fields})
    assert checked["verdict"] == ("warn" if checked["guardrails"] else "allow")
    return [it["text"] for it in checked["guardrails"]]


def test_one_run_is_enough_at_the_error_and_two_are_needed_unasked(bench):
    bench.learn(run(goal_id="first"))
    [lesson] = bench.get("lessons")
    assert (lesson["text"], lesson["project"], lesson["tags"], lesson["judged_by"]) == (TEXT, "shop", ["fix"], "local")
    assert [it["outcome"] for it in bench.decisions("first", "lessons")] == ["created"]
    assert remedies(bench) == [f"{TEXT} This was seen once."]
    assert remedies(bench, project="blog") == remedies(bench, output="Error: the disk is full") == []
    assert remedies(bench, input="shopctl sync --fresh") == remedies(bench, input="blogctl sync") == []
    assert bench.recall("run shopctl sync", project="shop") == warnings(bench) == []

    bench.learn(run())
    assert remedies(bench) == [f"{TEXT} This worked in 2 runs."]
    assert [it["text"] for it in bench.recall("run shopctl sync", project="shop")] == [TEXT]
    assert warnings(bench) == [f"Calls like this one have mostly failed here. {TEXT}"]
    assert warnings(bench, "shopctl sync --fresh") == warnings(bench, "echo 'shopctl sync'") == []
    assert warnings(bench, project="blog") == []


@on_sqlite
def test_a_session_is_told_once_and_the_warning_ends_when_calls_work_again(bench):
    bench.learn(run(), run())
    assert [len(warnings(bench, session_id="a")) for _ in range(2)] == [1, 0]
    assert [len(remedies(bench, session_id="b")) for _ in range(2)] == [1, 0]
    bench.learn(run(ran("shopctl sync"), ran("shopctl sync eu")))
    assert (len(warnings(bench)), len(remedies(bench))) == (0, 1)


@on_sqlite
def test_a_risky_fix_waits_however_often_it_works(bench):
    bench.learn(*(run(FAILS, ran("sudo shopctl sync")) for _ in range(3)))
    [lesson] = bench.get("lessons", status="quarantined")
    assert bench.notices().count("lesson.quarantined") == 1
    assert remedies(bench) == warnings(bench) == []
    bench.post(f"lessons/{lesson['id']}/approve")
    assert "`sudo`" in remedies(bench)[0]
    assert "`sudo`" in warnings(bench)[0]


@on_sqlite
def test_a_new_command_from_a_goal_that_read_the_web_waits_for_a_goal_that_did_not(bench):
    steps = FAILS, ran("npm install schema-tools"), ran("shopctl sync")
    bench.learn(run(*steps, origin="external-content"))
    assert remedies(bench) == []
    bench.learn(run(*steps))
    assert "npm install schema-tools" in remedies(bench)[0]


def test_a_fix_gains_and_loses_by_being_followed_and_each_offer_is_recorded(bench):
    in_vain = FAILS, {**FAILS, "input": "shopctl sync --fresh"}
    bench.learn(run())
    for session, steps in {"a": (), "b": (FAILS,), "c": in_vain, "d": in_vain, "e": in_vain}.items():
        assert remedies(bench, session_id=session)
        bench.learn(run(*steps, session_id=session, goal_id=session))
    assert remedies(bench) == []
    assert [it["outcome"] for it in bench.decisions("e", "fixes")] == ["retired"]
    assert bench.get("lessons/rb-1")["fix"] == {"worked": 2, "failed": 3}
    offers = [(it.followed, it.worked) for it in bench.rows(fix_offers)]
    assert offers == [(True, True), (False, None), (True, False), (True, False), (True, False)]
    failures = bench.rows(failed_calls)
    assert [(it.is_repeat, it.fix_id is not None) for it in failures] == [(False, False)] + [(True, True)] * 8
    assert {(it.project, it.action, it.error) for it in failures} == {("shop", "shopctl sync", ERROR)}
    assert sum(it.calls for it in bench.rows(call_counts)) == 11

    bench.learn(run())
    assert remedies(bench)


@on_sqlite
def test_an_error_may_have_several_fixes_and_the_best_comes_first(bench):
    bench.learn(run(FAILS, ran("SCHEMA=new shopctl sync")), run(), run())
    assert [("--fresh" in it, "SCHEMA=new" in it) for it in remedies(bench)] == [(True, False), (False, True)]


def test_a_fix_is_moved_retired_and_forgotten_as_any_lesson(bench):
    bench.learn(run(goal_id="first"), run(goal_id="second"))
    [name] = [it["id"] for it in bench.get("lessons")]
    bench.post(f"lessons/{name}/move", everywhere=True)
    assert remedies(bench, project="blog")
    bench.post("forget", goal_id="first")
    assert [(it["text"], it["tags"], it["support"]) for it in bench.get("lessons")] == [(TEXT, ["fix"], 1)]
    assert bench.recall("run shopctl sync") == []
    assert remedies(bench)
    bench.post(f"lessons/{name}/retire")
    bench.learn(run(goal_id="third"))
    assert remedies(bench) == []
    for goal_id in ("second", "third"):
        bench.post("forget", goal_id=goal_id)
    assert [bench.count(it) for it in (fixes, failed_calls, call_counts, fix_offers)] == [0] * 4


@pytest.mark.parametrize(
    "given", [None, 7, ["a", 1], {"command": {"a": "\0"}}, "\0 \ud800".encode(errors="replace").decode()]
)
def test_odd_input_is_learned_from_and_asked_about_without_harm(bench, given):
    steps = [{"tool": tool, "input": given, "output": "error: no \0 such", "ok": False} for tool in ("bash", "find")]
    bench.learn(run(*steps))
    assert bench.count(failed_calls) == 2
    assert remedies(bench, input=given or "x", output="error: no \0 such") == []


@on_sqlite
def test_the_clients_and_the_command_line_ask_for_a_remedy(bench, served, tmp_path):
    bench.learn(run())
    token, expected = bench.backend.settings.token, f"{TEXT} This was seen once."
    with Client(served, token, project="shop") as client:
        assert [it.text for it in client.remedy({"command": "shopctl sync"}, {"stderr": ERROR}).lessons] == [expected]

    async def ask():
        async with AsyncClient(served, token) as client:
            return await client.remedy("shopctl sync", ERROR, project="blog")

    assert asyncio.run(ask()).lessons == []
    done = run_cli(
        "remedy", "shopctl sync", "--output", ERROR, "--project", "shop", url=served, token=token, home=tmp_path
    )
    assert expected in done.stdout
