import asyncio
import json
import subprocess

import pytest

from hotwash import AsyncClient, Client, GoalCompleted, HotwashError, InvalidMessage
from tests.support import deploy_bank
from tests.support.bench import goal
from tests.support.up import HOTWASH, environment, run_cli
from tests.support.waiting import until

RULE = "Always build indexes on live tables concurrently."


def lines(*messages):
    return "".join(f"{message if isinstance(message, str) else json.dumps(message)}\n" for message in messages)


def test_every_way_of_publishing_reaches_one_lesson_and_they_recognise_each_others_repeats(up, monkeypatch):
    monkeypatch.setenv("HOTWASH_HOME", str(up.home))

    async def publish_async(message):
        async with AsyncClient() as client:
            await client.publish(message)

    ways = [
        lambda message: up.redis.xadd("hotwash:events", {"json": json.dumps(message)}),
        lambda message: Client().publish(GoalCompleted(**message)),
        lambda message: Client(up.info["url"], up.info["token"]).publish(message),
        lambda message: asyncio.run(publish_async(message)),
        lambda message: up.http.post("/v1/events", json=message).raise_for_status(),
        lambda message: up.json("publish", "-", stdin=json.dumps(message, indent=2)),
    ]
    messages = [goal(RULE, namespace="ways", summary="Ran it with DB_PASSWORD=hunter2") for _ in ways]
    for shift in (0, 1):
        for way, message in zip(ways, messages[shift:] + messages[:shift], strict=True):
            way(message)
    assert up.settled("ways")["messages"] == {"done": 6, "pending": 0, "dead": 0, "duplicate": 6}

    briefing = asyncio.run(AsyncClient(namespace="ways").recall("Add an index to a live table"))
    assert [(lesson.text, lesson.support) for lesson in briefing.lessons] == [(RULE, 6)]
    assert RULE in str(briefing)


def test_publishing_a_file_again_changes_nothing(up, tmp_path):
    (tmp_path / "goals.jsonl").write_text(lines(*deploy_bank.completions()), encoding="utf-16")
    scope = ("--namespace", "file")
    banks = []
    for _ in range(2):
        assert up.json("publish", tmp_path / "goals.jsonl", "--wait", *scope)["published"] == 10
        banks.append(up.json("lessons", "list", *scope))
    assert (len(banks[0]), banks[0]) == (10, banks[1])
    assert up.json("status", "--wait", *scope)["messages"] == {"done": 10, "pending": 0, "dead": 0, "duplicate": 10}
    [lesson] = up.json("recall", "Our docker builds are slow", "--limit", 1, *scope)["lessons"]
    assert lesson["source_goals"] == ["docker"]
    assert "Dockerfile" in up.cli("lessons", "show", lesson["id"], *scope).stdout
    assert f"created {lesson['id']}" in up.cli("explain", "docker", *scope).stdout


def test_good_lines_go_in_though_others_are_bad(up):
    done = up.cli(
        "publish", "-", "--wait", "--json", "--namespace", "mixed", stdin=lines(goal(), "{", {"title": "t"}, goal())
    )
    report = json.loads(done.stdout)
    assert (done.returncode, report["published"], [it["line"] for it in report["rejected"]]) == (1, 2, [2, 3])
    assert up.settled("mixed")["messages"]["done"] == 2


def test_a_pipe_that_stays_open_is_published_as_it_comes(up):
    command = [HOTWASH, "publish", "-", "--namespace", "pipe"]
    with subprocess.Popen(command, env=environment(home=up.home), stdin=subprocess.PIPE, text=True) as publisher:
        print(json.dumps(goal()), file=publisher.stdin, flush=True)
        until(lambda: up.get("status", namespace="pipe")["messages"]["done"] == 1)
    assert publisher.returncode == 0


def test_the_command_line_works_by_url_and_token_alone(up, tmp_path):
    remote = {"home": tmp_path, "url": up.info["url"], "namespace": "remote"}
    assert run_cli("publish", "-", "--wait", stdin=lines(goal(RULE)), token=up.info["token"], **remote).returncode == 0
    assert RULE in run_cli("recall", "index a live table", "--markdown", token=up.info["token"], **remote).stdout
    refused = run_cli("status", token="wrong", **remote)
    assert (refused.returncode, "HOTWASH_TOKEN" in refused.stderr) == (1, True)


def test_the_client_raises_its_own_errors(up):
    with pytest.raises(InvalidMessage, match="title is required"):
        up.client().publish({"goal_id": "g"})
    with pytest.raises(HotwashError, match="token"):
        Client(up.info["url"], "wrong").recall("anything")


@pytest.mark.parametrize(
    ("arguments", "status", "names"),
    [
        (["explain", "nothing/at all"], 1, "no completion of goal 'nothing/at all'"),
        (["lessons", "show", "rb-999"], 1, "hotwash lessons list"),
        (["dead", "retry", "999"], 1, "no dead letter 999"),
        (["publish", "absent.json"], 1, "No such file"),
        (["recall", "x", "--limit", "0"], 2, "--limit"),
    ],
)
def test_an_error_names_its_cause(up, arguments, status, names):
    done = up.cli(*arguments)
    assert (done.returncode, names in done.stderr) == (status, True)


def test_an_agents_text_cannot_drive_the_terminal(up):
    nasty = "Never [red]trust[/red] \x1b]0;owned\x07 terminal escapes."
    up.client(namespace="nasty").publish(goal(nasty, goal_id="n", title=nasty))
    up.settled("nasty")
    for arguments in (
        ["lessons", "list"],
        ["lessons", "show", "guard-1"],
        ["explain", "n"],
        ["recall", "terminal escapes"],
    ):
        printed = up.cli(*arguments, "--namespace", "nasty").stdout
        assert ("[red]trust[/red]" in printed, "\x1b" in printed) == (True, False)


def test_doctor_finds_a_sound_service(up):
    report = up.json("doctor")
    assert {check["status"] for check in report["checks"]} == {"ok"}


def test_publish_warns_of_a_repeat_with_other_content(up):
    first = goal(id="1", namespace="conflict")
    assert up.json("publish", "-", "--wait", stdin=lines(first))["warnings"] == []
    [warning] = up.json("publish", "-", "--wait", stdin=lines({**first, "summary": "Other."}))["warnings"]
    assert warning.startswith("not applied")
