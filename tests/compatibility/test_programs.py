"""What users wrote or installed for a release runs unchanged against this checkout."""

import json
import shlex
import shutil
import subprocess
import sys
import tomllib

import pytest

from hotwash import Client
from tests.compatibility.release import HOME_STAND_IN, PROGRAM_STAND_IN, RELEASE_STAND_IN, replace_in_hook_state
from tests.compatibility.service import query, serving_with_workers
from tests.support.bench import TOKEN, goal
from tests.support.database import on_sqlite
from tests.support.up import HOTWASH, environment, run_cli
from tests.support.waiting import until
from workers.settings import read_settings


@pytest.fixture
def url(bench):
    with serving_with_workers(bench) as url:
        yield url


@pytest.fixture
def home(release, url, tmp_path):
    """The home as the release left it while its service was down, with the service now back."""
    home = shutil.copytree(release.folder / "home", tmp_path / "home")
    replace_in_hook_state(home, RELEASE_STAND_IN, release.folder)
    (home / "service.json").write_text(json.dumps({"url": url, "token": TOKEN}))
    return home


def published(bench):
    return [json.loads(body) for (body,) in query(bench, "SELECT body FROM messages ORDER BY id")]


def waiting_in(home):
    return sorted(home.glob("outbox/*/*"))


@on_sqlite
def test_the_client_script_runs(release, bench, url, tmp_path):
    command = [sys.executable, release.folder / "client_script.py"]
    done = subprocess.run(command, env=environment(home=tmp_path, url=url, token=TOKEN), capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "done\n"), done.stderr
    assert [it["goal_id"] for it in published(bench) if it.get("status") == "failed"] == ["given-up", "crashed"]


@on_sqlite
def test_the_client_sends_what_the_release_left_in_the_outbox(bench, home):
    left = {json.loads(it.read_bytes())["goal_id"] for it in waiting_in(home)}
    with Client() as client:
        with client.goal("Go on", goal_id="next"):
            pass
        assert client.recall("compress the logs").lessons[0].source_goals == ["offline"]
    assert ({it["goal_id"] for it in published(bench)}, waiting_in(home)) == ({"next", *left}, [])


@on_sqlite
def test_the_installed_hook_briefs_checks_and_reports_each_turn_once(release, bench, home):
    bench.learn(goal("Never force-push to a shared branch.", "Always build indexes concurrently.", namespace="shop"))
    bench.http.post("/v1/lessons/guard-1/block?namespace=shop", json={}).raise_for_status()
    hooks = json.loads(release.read("hook/settings.json"))["hooks"]
    payloads = {it["hook_event_name"]: it for it in release.read_lines("hook/payloads.jsonl")}

    def fire(event):
        installed = shlex.split(hooks[event][0]["hooks"][0]["command"])
        command = [it.replace(PROGRAM_STAND_IN, HOTWASH).replace(HOME_STAND_IN, str(home)) for it in installed]
        # A busy machine can take longer than the hook's one second.
        done = run_cli(*command[1:], "--timeout=60", stdin=json.dumps(payloads[event]), cwd=release.folder / "hook")
        assert (command[0], done.returncode) == (HOTWASH, 0)
        return json.loads(done.stdout)["hookSpecificOutput"] if done.stdout else None

    assert "concurrently" in fire("UserPromptSubmit")["additionalContext"]
    assert fire("PreToolUse")["permissionDecision"] == "deny"
    assert fire("Stop") is None
    # One call sends only as much as it has time for.
    until(lambda: not waiting_in(home) or fire("UserPromptSubmit") is None, what="the outbox to empty")
    turns = [(it["namespace"], it["title"]) for it in published(bench) if it.get("agent") == "coder"]
    assert turns == [("shop", "List the tables"), ("shop", "Build the indexes")]
    assert "offline" in [it["goal_id"] for it in published(bench)]


def test_uninstalling_finds_the_hook_that_the_release_installed(release, tmp_path):
    settings = tmp_path / "settings.json"
    settings.write_bytes(release.read("hook/settings.json"))
    assert run_cli("hook", "uninstall", "--settings", settings, home=tmp_path).returncode == 0
    assert json.loads(settings.read_bytes()) == {}


@pytest.mark.parametrize("source", ["file", "variables"])
def test_every_setting_is_read_as_it_was_given(release, source, tmp_path, monkeypatch):
    given = tomllib.loads(release.read("hotwash.toml").decode())
    monkeypatch.delenv("HOTWASH_HOME")
    if source == "file":
        (tmp_path / "hotwash.toml").write_bytes(release.read("hotwash.toml"))
    else:
        for name, value in given.items():
            monkeypatch.setenv(f"HOTWASH_{name.upper()}", " ".join(value) if isinstance(value, list) else str(value))
    assert read_settings().model_dump(mode="json", include=set(given)) == given
