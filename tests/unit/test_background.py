"""`start`, `stop`, `autostart` and the hook's part in them, with small programs in the service's place."""

import fcntl
import json
import os
import plistlib
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from hotwash import HotwashError, launching
from hotwash.discovery import locate
from hotwash.hook import outage
from hotwash.hook.connection import Connection
from hotwash.launching import WANTED_FILE, Recipe, open_lock
from tests.support.up import own_ports, run_cli
from tests.support.waiting import until
from workers.interfaces.local import detached
from workers.interfaces.local.autostart import Launchd, Systemd, require_program
from workers.interfaces.local.leftovers import CHILDREN_FILE, end_leftovers, is_alive
from workers.interfaces.local.recipe import changed_settings, recipe_for
from workers.settings import read_settings

SERVICE_FILE = json.dumps({"url": "http://127.0.0.1:1", "token": "t", "redis_url": "", "flower_url": "", "pids": {}})
BECOMES_READY = f"echo $$ >> starts; echo '{SERVICE_FILE}' > next; mv next service.json; exec sleep 600"


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("HOTWASH_", "CLAUDE_", "XDG_"))]:
        monkeypatch.delenv(name)
    (home := tmp_path / "a home" / "hooks").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("HOTWASH_HOME", str(home.parent))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(detached, "http_answers", lambda *_: lambda: True)
    open_lock(home.parent).close()
    yield home.parent
    detached.stop_service(home.parent, seconds=0)


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


def recipe(home, text=BECOMES_READY, name="python"):
    return Recipe(script(home.parent / name, text), {"PATH": os.environ["PATH"], "HOTWASH_HOME": str(home)})


def start(home, *text):
    return detached.start_service(home, recipe(home, *text), seconds=60)


def starts(home):
    return len((home / "starts").read_text().split())


def crash(home):
    (supervisor := detached.supervisor_of(home)).kill()
    until(lambda: not is_alive(supervisor), what="the service to die")


def fires(event="UserPromptSubmit", *, in_a_script=False):
    """Returns what the user is told by an event whose call fails."""
    address = outage.find_service()
    try:
        return outage.minding_outages(
            address, event, lambda: Connection(address, seconds=60).post("/", "{}"), lambda: in_a_script
        )["systemMessage"]
    except HotwashError:
        return None


@pytest.fixture
def answers(monkeypatch):
    """What the next calls get, and after those a refused connection."""
    waiting = []
    monkeypatch.setattr(Connection, "_exchange", lambda *_: waiting.pop(0) if waiting else ConnectionRefusedError())
    return waiting


def test_starts_at_once_give_one_service_in_a_session_of_its_own(home):
    with ThreadPoolExecutor() as pool:
        started = list(pool.map(lambda it: detached.start_service(home, it, seconds=60), [recipe(home)] * 3))
    supervisor = detached.supervisor_of(home)
    assert (sorted(it.is_new for it in started), starts(home)) == ([False, False, True], 1)
    assert os.getsid(supervisor.pid) == supervisor.pid
    assert (detached.stop_service(home), is_alive(supervisor)) == ((True, 0), False)
    assert (detached.stop_service(home), (home / "service.json").exists()) == ((False, 0), False)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "echo noise; echo 'Error: No Redis at redis://u:hunter22@db.'; exit 1",
            "did not start. No Redis at redis://u:",
        ),
        ("echo MemoryError; exit 3", "status 3.\nMemoryError"),
        ("kill -9 $$", "killed by signal 9"),
    ],
)
def test_a_start_that_fails_gives_its_own_cause_and_allows_the_hook_nothing(home, text, cause):
    (home / launching.LOG_FILE).write_text("Error: An old cause.\n")
    with pytest.raises(HotwashError, match=cause) as raised:
        start(home, text)
    assert ("old cause" in str(raised.value), "hunter22" in str(raised.value)) == (False, False)
    assert ((home / WANTED_FILE).exists(), detached.kept_recipe(home)) == (False, None)


def test_a_start_that_fails_keeps_the_recipe_that_worked(home):
    start(home)
    crash(home)
    with pytest.raises(HotwashError):
        start(home, "exit 1", "broken")
    assert (detached.kept_recipe(home), (home / WANTED_FILE).exists()) == (recipe(home), True)


def test_the_real_service_takes_over_the_lock_and_its_error_reaches_the_user(home):
    done = run_cli("start", "--json", home=home, token="short", **own_ports())
    assert (done.returncode, done.stdout, "did not start. HOTWASH_TOKEN must be" in done.stderr) == (1, "", True)
    assert json.loads(run_cli("stop", "--json", home=home).stdout) == {
        "stopped": False,
        "killed": 0,
        "autostart": False,
    }


def test_a_slow_start_is_left_running(home):
    with pytest.raises(HotwashError, match="left running"):
        detached.start_service(home, recipe(home, "exec sleep 600"), seconds=0)
    assert detached.stop_service(home).was_running


def test_a_supervisor_that_will_not_stop_is_killed(home):
    start(home, f"trap '' TERM; {BECOMES_READY}")
    supervisor = detached.supervisor_of(home)
    assert (detached.stop_service(home, seconds=0), is_alive(supervisor)) == ((True, 1), False)


def record(home, process):
    (home / CHILDREN_FILE).write_text(json.dumps({"worker": [process.pid, process.create_time()]}))


def test_a_pool_whose_worker_has_died_and_a_child_that_was_never_recorded_are_ended(home):
    command = ["sh", "-c", "sleep 600 & echo $!; cd /; sleep 600 & echo $!"]
    worker = psutil.Popen(command, cwd=home / "run", stdout=subprocess.PIPE, start_new_session=True)
    record(home, worker)
    with worker.stdout:
        pool = [psutil.Process(int(worker.stdout.readline())) for _ in range(2)]
    worker.wait()
    with (home / "logs/api.log").open("ab") as log:
        young = psutil.Popen(["sleep", "600"], cwd=home / "run", stdout=log, stderr=log, start_new_session=True)
    assert detached.stop_service(home) == (True, 3)
    assert not any(map(is_alive, [*pool, young]))


def test_a_reused_pid_and_a_shell_in_the_home_get_no_signal(home):
    reused, shell = (psutil.Popen(["cat"], stdin=-1, cwd=it, start_new_session=True) for it in ("/", home / "run"))
    record(home, reused)  # Even its start time fits.
    (home / launching.LOCK_FILE).write_text(f"{reused.pid}\n")
    assert (detached.supervisor_of(home), detached.stop_service(home)) == (None, (False, 0))
    assert [(it.communicate(), it.returncode)[1] for it in (reused, shell)] == [0, 0]


@pytest.mark.parametrize("text", ["", "[]", '{"a": 1}', '{"a": [-1, 0]}', '{"a": ["x", null]}', '{"a": [1e99, 0]}'])
def test_a_damaged_record_of_children_is_passed_over(home, text):
    (home / CHILDREN_FILE).write_text(text)
    assert end_leftovers(home) == 0


def test_the_hook_starts_a_service_that_died_once_and_says_so_once(home, answers):
    start(home)
    crash(home)
    with ThreadPoolExecutor() as pool:
        told = [it for it in pool.map(fires, ["PreToolUse"] * 4) if it]
    until(lambda: detached.ready_service(home), what="the service")
    assert (len(told), fires(), starts(home)) == (1, None, 2)


@pytest.mark.parametrize(
    ("left", "answer"), [("\0\0", None), (SERVICE_FILE, (404, b"<html>")), (SERVICE_FILE, (401, b'{"detail": ""}'))]
)
def test_what_a_power_cut_leaves_does_not_keep_the_hook_from_starting_it(home, answers, left, answer):
    recipe(home).keep(home)
    (home / WANTED_FILE).touch()
    (home / "service.json").write_text(left)
    answers.append(answer)
    assert "being started" in fires()
    until(lambda: detached.ready_service(home), what="the service")


def test_the_hook_does_not_repeat_a_start_that_failed_until_a_while_has_passed(home, answers, monkeypatch):
    launched = []
    monkeypatch.setattr(launching, "launch", lambda *given: launched.append(given[1]))
    recipe(home).keep(home)
    (home / WANTED_FILE).touch()
    assert ("being started" in fires(), fires(), len(launched)) == (True, None, 1)
    long_ago = time.time() - 2 * outage.SECONDS_BETWEEN_STARTS
    os.utime(home / "hooks/outage-start.tried", (long_ago, long_ago))
    assert (fires(), launched) == (None, [recipe(home)] * 2)


@pytest.mark.parametrize(
    ("case", "told"),
    [
        ("never asked", "hotwash start|run start"),
        ("stopped", "hotwash start|run start"),
        ("damaged recipe", "hotwash start|run start"),
        ("starting", "is starting"),
        ("elsewhere", "HOTWASH_URL"),
        ("client", "only its client"),
    ],
)
def test_the_hook_starts_nothing_that_it_should_not(home, answers, monkeypatch, case, told):
    monkeypatch.setattr(launching, "launch", lambda *_: pytest.fail("It started the service."))
    recipe(home).keep(home)
    if case != "never asked":
        (home / WANTED_FILE).touch()
    with open_lock(home) as lock:
        if case == "stopped":
            detached.stop_service(home)
        elif case == "damaged recipe":
            (home / launching.RECIPE_FILE).write_text("[")
        elif case == "starting":
            fcntl.flock(lock, fcntl.LOCK_EX)
        elif case == "elsewhere":
            monkeypatch.setenv("HOTWASH_URL", "http://127.0.0.1:1")
        elif case == "client":
            monkeypatch.setattr(outage, "_INSTALLED_IN", home)
        message = fires()
        assert (any(it in message for it in told.split("|")), fires()) == (True, None)


def test_the_user_is_told_where_it_shows_and_again_only_after_the_service_has_been_up(home, answers):
    (home / "service.json").write_text(SERVICE_FILE)
    assert [fires("SessionEnd"), fires("StopFailure")] == [None, None]
    assert [bool(fires(in_a_script=True)) for _ in range(2)] == [True, False]
    assert [bool(fires()), bool(fires())] == [True, False]
    answers += [(503, b""), (200, b"{}")]
    assert (fires(), Connection(locate(), seconds=60).post("/", "{}")) == (None, {})
    assert [bool(fires()), bool(fires())] == [True, False]
    outage.end_outages(home)
    assert fires()


def test_a_recipe_fixes_the_folders_settings_and_keeps_no_other_secret(home, tmp_path, monkeypatch):
    (home / "hotwash.toml").write_text("goals_per_day = 3")
    (tmp_path / "hotwash.toml").write_text(
        'database_url = "sqlite:///my.db"\nllm = "openai:m"\nwatched_paths = ["a b"]'
    )
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GITHUB_TOKEN"):
        monkeypatch.setenv(name, "secret")
    kept = recipe_for(settings := read_settings())
    assert {name for name, it in kept.environment.items() if it == "secret"} == {"OPENAI_API_KEY"}
    assert "HOTWASH_GOALS_PER_DAY" not in kept.environment
    monkeypatch.chdir(home)
    for name, value in kept.environment.items():
        monkeypatch.setenv(name, value)
    assert read_settings() == settings.model_copy(update={"database_url": f"sqlite:///{tmp_path}/my.db"})
    monkeypatch.setenv("HOTWASH_PORT", "9000")
    assert changed_settings(kept, recipe_for(read_settings())) == ["HOTWASH_PORT"]


@pytest.fixture
def calls(home, tmp_path, monkeypatch):
    for name in ("systemctl", "launchctl"):
        script(tmp_path / name, 'echo "$@" >> "$HOME/calls"')
    monkeypatch.setenv("PATH", str(tmp_path))
    return lambda: (tmp_path / "calls").read_text().splitlines()


ODD = Recipe("/my $env/python", {"HOTWASH_HOME": '/a "b" 5%', "HOTWASH_TOKEN": "hunter22"})


def test_a_systemd_unit_is_quoted_enabled_and_removed(home, calls):
    manager = Systemd(home)
    assert [manager.install(ODD), manager.install(ODD), manager.start()] == [True, False, ""]
    unit = (manager.file.parent / "default.target.wants" / manager.file.name).read_text()
    assert ('Environment="HOTWASH_HOME=/a \\"b\\" 5%%"' in unit, '"/my $$env/python"' in unit) == (True, True)
    assert ("hunter22" in unit, Systemd(home / "other").file == manager.file) == (False, False)
    assert [manager.uninstall(), manager.uninstall(), list(home.parent.glob(".config/**/hot*"))] == [True, False, []]
    assert [it.split()[1] for it in calls()] == ["daemon-reload", "start", "stop", "daemon-reload"]


def test_a_launchd_agent_is_loaded_and_removed(home, calls):
    manager = Launchd(home)
    assert [manager.install(ODD), manager.start()] == [True, ""]
    agent = plistlib.loads(manager.file.read_bytes())
    assert (agent["ProgramArguments"], agent["Label"]) == ([*ODD.command, "--at-login"], manager.file.stem)
    assert agent["EnvironmentVariables"] == {"HOTWASH_HOME": '/a "b" 5%'}
    assert (manager.uninstall(), manager.file.exists()) == (True, False)
    assert [it.split()[0] for it in calls()] == ["bootout", "bootstrap", "bootout"]


def test_autostart_refuses_what_cannot_work(home, monkeypatch):
    with pytest.raises(HotwashError, match="printable"):
        Systemd(home).install(Recipe(sys.executable, {"HOTWASH_HOME": "/a\nExecStartPre=b"}))
    monkeypatch.setenv("PATH", str(home))
    with pytest.raises(HotwashError, match="@reboot"):
        require_program(Systemd(home))
