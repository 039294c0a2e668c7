import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from hotwash import AsyncClient, Client, Findings, InvalidMessage
from hotwash.discovery import locate
from hotwash.outbox import Outbox
from tests.support.bench import TOKEN, goal
from tests.support.database import on_sqlite
from tests.support.up import ROOT, environment
from workers.delivery.intake import Intake
from workers.delivery.tables import messages

pytestmark = on_sqlite


def published(bench):
    return [json.loads(row.body) for row in bench.rows(messages)]


def test_it_recalls_on_entry_and_publishes_each_run(bench, served):
    bench.learn(goal("Warm the cache first."))
    for _ in range(2):
        with Client(served, TOKEN).goal("Warm the cache", goal_id="warm", category="ops") as run:
            run.summary = "It went well."
            run.learn("Warm the index too.")
            run.fields["cost_usd"] = 0.5
    assert "Warm the cache first." in run.briefing.markdown
    _, first, second = published(bench)
    assert (first["id"] != second["id"], second["briefing_id"]) == (True, run.briefing.briefing_id)
    assert (second["summary"], second["cost_usd"], "status" in second) == ("It went well.", 0.5, False)
    bench.work()
    assert [(it["support"], it["helped"]) for it in bench.get("lessons")] == [(1, 2), (2, 0)]


@pytest.mark.parametrize(
    "findings",
    [
        "Warm it.",
        ["Warm it."],
        {"lessons": "Warm it."},
        {"Lessons": {"text": "Warm it."}},
        Findings(lessons="Warm it."),
    ],
    ids=["text", "list", "one lesson", "another case", "model"],
)
def test_a_lesson_joins_findings_in_any_form(bench, served, findings):
    with Client(served, TOKEN).goal("Deploy", findings=findings) as run:
        run.learn("Drain it.")
    assert published(bench)[0]["findings"] == {"lessons": [{"text": "Warm it."}, {"text": "Drain it."}]}


@pytest.mark.parametrize(
    ("error", "status"),
    [(ValueError("x" * 2**21), "failed"), (KeyboardInterrupt(), "failed"), (SystemExit(0), None)],
    ids=["error", "interrupt", "exit"],
)
def test_an_exception_is_published_and_goes_on(bench, served, error, status):
    with pytest.raises(type(error)), Client(served, TOKEN).goal("Deploy", trace="$ deploy"):
        raise error
    [message] = published(bench)
    assert (message.get("status"), "raise error" in message["trace"]) == (status, bool(status))


def test_a_wrong_field_shows_before_the_work_and_never_hides_the_agents_error(bench, served):
    with pytest.raises(InvalidMessage, match="cost_usd"), Client(served, TOKEN).goal("Deploy", cost_usd="a lot"):
        pytest.fail("The work began.")

    def work(run):
        run.fields["cost_usd"] = "a lot"
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError), Client(served, TOKEN).goal("Deploy") as run:
        work(run)
    assert [it["status"] for it in published(bench)] == ["failed"]


def test_with_the_service_down_the_agent_goes_on_and_the_outcome_waits(bench, served, tmp_path):
    client = Client()
    with client.goal("While it was down") as run:
        run.fail("It broke.")
    assert (run.briefing.markdown, published(bench)) == ("", [])
    (tmp_path / "home" / "service.json").write_text(json.dumps({"url": served, "token": TOKEN}))
    with client.goal("Once it was back"):
        pass
    assert [(it["title"], it.get("status")) for it in published(bench)] == [
        ("Once it was back", None),
        ("While it was down", "failed"),
    ]


def work_twice(client):
    for title in ("First", "Second"):
        with client.goal(title) as run:
            run.summary = "Done."


def said(caplog, words):
    return sum(words in it.getMessage() for it in caplog.records)


@pytest.mark.parametrize("body", [b'{"namespace": "shpo", "goal_id": "g", "title": "t"}', b'{"title": "', b"\xff"])
def test_a_waiting_file_that_is_refused_is_set_aside_and_named_once(bench, served, tmp_path, caplog, body):
    token = bench.post("tokens")["token"]
    outbox = Outbox(locate(url=served, token=token), warn=pytest.fail)
    outbox.keep("").write_bytes(body)
    outbox.keep(json.dumps(goal(title="Behind it")))
    work_twice(Client(served, token))
    assert [it["title"] for it in published(bench)] == ["First", "Behind it", "Second"]
    assert [(it.suffix, it.read_bytes()) for it in tmp_path.glob("home/outbox/*/*")] == [(".refused", body)]
    assert said(caplog, "set aside") == 1


def test_a_mistyped_namespace_stops_no_work_and_loses_no_outcome(bench, served, tmp_path):
    work_twice(Client(served, bench.post("tokens")["token"], namespace="shpo"))
    kept = [json.loads(it.read_text())["title"] for it in sorted(tmp_path.glob("home/outbox/*/*.refused"))]
    assert (published(bench), kept) == ([], ["First", "Second"])


@pytest.mark.parametrize("stale", ["another home's port", "another program's port", "damaged"])
def test_a_stale_service_file_is_set_aside_and_the_outcomes_wait(bench, served, make_site, tmp_path, caplog, stale):
    (tmp_path / "home").mkdir()
    service_file, url = tmp_path / "home" / "service.json", make_site().url if "program" in stale else served
    service_file.write_text("{" if stale == "damaged" else json.dumps({"url": url, "token": "o" * 20}))
    client = Client()
    work_twice(client)
    assert (published(bench), service_file.exists(), said(caplog, "is stale")) == ([], False, 1)
    service_file.write_text(json.dumps({"url": served, "token": TOKEN}))
    with client.goal("Third"):
        pass
    assert [it["title"] for it in published(bench)] == ["Third", "First", "Second"]


def test_a_revoked_token_or_a_home_that_cannot_be_written_stops_no_work(served, tmp_path, caplog):
    (tmp_path / "home").write_text("not a folder")
    work_twice(Client(served, "hwt_" + "x" * 40))
    assert said(caplog, "neither published nor kept") == 2


def test_a_field_that_turns_out_wrong_after_the_work_does_not_raise(bench, served, caplog):
    with Client(served, TOKEN).goal("Deploy") as run:
        run.fields["trace"] = "x" * 2**21
    assert ([it["title"] for it in published(bench)], said(caplog, "too large")) == (["Deploy"], 1)


def test_a_cancelled_task_is_published_too(bench, served):
    async def agent():
        async with AsyncClient(served, TOKEN).goal("Wait"):
            asyncio.current_task().cancel()
            await asyncio.sleep(60)

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(agent())
    assert "CancelledError" in published(bench)[0]["summary"]


@pytest.mark.parametrize(("name", "then"), [("plain_loop.py", "Done: Renewed"), ("langgraph_agent.py", "Backfilled")])
def test_an_example_does_better_the_second_time(bench, served, name, then):
    def run():
        command, env = [sys.executable, ROOT / "examples" / name], environment(url=served, token=TOKEN, home="home")
        return subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout

    assert then not in run()
    bench.work()
    assert then in run()


def test_the_shell_example_publishes_over_redis(bench, served, program):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    assert all(map(program, ["jq", "redis-cli"]))
    env = environment(url=served, token=TOKEN, home="home", REDIS_URL=bench.backend.settings.redis_url, PATH=path)
    command = [ROOT / "examples/shell_loop.sh", "echo 'The \"build\" failed because the lockfile was stale.'; false"]
    assert subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout.startswith("failed: ")
    intake = Intake(bench.backend)
    while bench.redis.xlen("hotwash:events"):
        intake.step()
    bench.work()
    assert "**rb-1**" in subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout
    subprocess.run(command, env=env | {"HOTWASH_NAMESPACE": "other"}, capture_output=True, check=True)
    [(_, entry)] = bench.redis.xrevrange("hotwash:events", count=1)
    assert [json.loads(it)["namespace"] for it in entry.values()] == ["other"]
