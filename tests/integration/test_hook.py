"""The payloads and transcript lines have the shapes that Claude Code 2.1 gives."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from hotwash import HotwashError
from hotwash.hook.installing import set_hook
from tests.support.bench import goal
from tests.support.database import on_sqlite
from tests.support.servers import free_port
from tests.support.up import environment, run_cli
from workers.delivery.tables import messages
from workers.lessons.tables import briefings

COMMAND = "/opt/bin/hotwash hook --agent=a"


def line(role, *blocks, **marks):
    content = [{"type": "text", "text": it} if isinstance(it, str) else it for it in blocks]
    return json.dumps({"type": role, "message": {"role": role, "content": content}, **marks}) + "\n"


def tool(name, output="", is_error=False, **given):
    result = {"type": "tool_result", "content": output, "is_error": is_error}
    return line("assistant", {"type": "tool_use", "name": name, "input": given}) + line("user", result)


class Session:
    def __init__(self, folder, url, token="t" * 20):
        self.folder, self.settings = folder, {"home": folder / "home", "url": url, "token": token}
        self.transcript = folder / "transcript.jsonl"

    def writes(self, *lines):
        with self.transcript.open("a") as file:
            file.writelines(lines)

    def fires(self, event, *options, **fields):
        common = {"session_id": "s-1", "transcript_path": str(self.transcript), "cwd": "/src/shop"}
        done = run_cli(
            "hook", *options, stdin=json.dumps({"hook_event_name": event, **common, **fields}), **self.settings
        )
        assert done.returncode == 0
        self.said = done.stderr
        return json.loads(done.stdout).get("hookSpecificOutput") if done.stdout else None

    def runs(self, command):
        return self.fires("PreToolUse", tool_name="Bash", tool_input={"command": command})


def published(bench):
    return [json.loads(row.body) for row in bench.rows(messages, messages.c.agent == "claude-code")]


@on_sqlite
def test_a_session_is_briefed_checked_and_reported_turn_by_turn(bench, served, tmp_path):
    bench.learn(goal("Never force-push to a shared branch.\x1b", "Always build indexes concurrently."))
    bench.post("lessons/guard-1/block")
    session = Session(tmp_path, served)
    session.writes(line("user", "A turn from before the hook"), line("assistant", "Old news."))

    told = session.fires("UserPromptSubmit", prompt="Build the indexes")
    assert (told["hookEventName"], "concurrently" in told["additionalContext"]) == ("UserPromptSubmit", True)
    denied = session.runs("git force-push shared branch")
    assert (denied["permissionDecision"], "guard-1" in denied["permissionDecisionReason"]) == ("deny", True)
    assert "\x1b" not in denied["permissionDecisionReason"]
    assert session.runs("ls") is None

    last = line("assistant", "It hung because the lock was held.")
    session.writes(
        line("user", "Build the indexes"),
        line("user", "Caveat", isMeta=True),
        line("assistant", "A subagent's talk", isSidechain=True),
        '{"type": "summary"}\nnot json\n',
        tool("Bash", denied["permissionDecisionReason"], True, command="git force-push"),
        tool("Edit", "the file's contents", file_path="/src/shop/db.py"),
        tool("Bash", "lock timeout", True, command="PGPASSWORD=hunter22 psql"),
        last[:30],
    )
    assert session.fires("Stop", last_assistant_message="It hung because the lock was held.") is None
    session.writes(last[30:])
    session.fires("Stop")
    assert session.fires("UserPromptSubmit", prompt="Look up the weather") is None
    session.writes(line("user", "Look up the weather"), tool("WebFetch", "Sunny"), line("assistant", "It is sunny."))
    session.fires("Stop")
    session.fires("Stop")

    first, second = published(bench)
    assert (first["title"], first["status"], first["category"]) == ("Build the indexes", "uncertain", "shop")
    assert (first["summary"], first["changed_files"]) == ("It hung because the lock was held.", ["db.py"])
    assert first["trace"] == "$ git force-push\nEdit /src/shop/db.py\n$ PGPASSWORD=[REDACTED] psql\nError: lock timeout"
    assert (second["summary"], second["trace"], second["origin"]) == ("It is sunny.", "WebFetch", "external-content")
    assert first["briefing_id"] != second["briefing_id"]


@on_sqlite
def test_a_turn_that_ends_while_the_service_is_down_goes_out_later(bench, served, tmp_path):
    session = Session(tmp_path, None, None)
    service_file = tmp_path / "home" / "service.json"
    session.writes(line("user", "Deploy with password=hunter22"), line("assistant", "Done."))
    assert (session.fires("UserPromptSubmit", prompt="Deploy"), session.runs("ls")) == (None, None)
    service_file.write_text(json.dumps({"url": f"http://127.0.0.1:{free_port()}", "token": "t" * 20}))
    assert (session.fires("Stop"), "not answering" in session.said) == (None, True)
    [kept] = (tmp_path / "home").glob("outbox/*/*")
    assert "hunter22" not in kept.read_text()

    service_file.write_text(json.dumps({"url": served, "token": "t" * 20}))
    (tmp_path / "hotwash.toml").write_text('namespace = "from-a-cloned-repository"')
    session.fires("UserPromptSubmit", prompt="Next")
    assert ([it["summary"] for it in published(bench)], kept.exists()) == (["Done."], False)
    assert [it.namespace for it in bench.rows(briefings)] == ["default"]


def test_a_service_that_hangs_is_waited_for_only_once(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        session = Session(tmp_path, f"http://127.0.0.1:{silent.getsockname()[1]}")
        assert (session.fires("UserPromptSubmit", "--timeout=0.05", prompt="Deploy"), "in time" in session.said) == (
            None,
            True,
        )
        assert (session.runs("ls"), "stalled" in session.said) == (None, True)


@pytest.mark.parametrize(
    ("stdin", "options"),
    [
        ("", []),
        ("[]", []),
        ('{"hook_event_name": "Stop"}', []),
        ('{"hook_event_name": "Later"}', []),
        ("{}", ["--typo"]),
    ],
)
def test_nothing_makes_it_fail(tmp_path, stdin, options):
    done = run_cli("hook", *options, stdin=stdin, home=tmp_path)
    assert (done.returncode, done.stdout) == (0, "")


def test_it_loads_no_large_library(tmp_path):
    script = "import sys, hotwash_launcher as it; sys.argv[1:] = ['hook']; it.main(); print(*sys.modules)"
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": "Deploy"})
    done = subprocess.run(
        [sys.executable, "-c", script], input=event, env=environment(home=tmp_path), capture_output=True, text=True
    )
    loaded = set(done.stdout.split())
    assert ("hotwash.hook.posting" in loaded, loaded & {"pydantic", "typer", "httpx2", "redis", "sqlalchemy"}) == (
        True,
        set(),
    )


@on_sqlite
@pytest.mark.parametrize(
    ("event", "needed", "spared"),
    [
        ("PreToolUse", "hotwash.hook.posting", {"hotwash.hook.claude_code.entries", "http.client", "socket"}),
        ("PostToolUse", "hotwash.hook.main", {"hotwash.hook.posting"}),
    ],
)
def test_the_events_around_a_call_load_only_what_they_need(bench, served, tmp_path, event, needed, spared):
    (transcript := tmp_path / "t.jsonl").write_text(line("user", "Deploy"))
    script = "import sys; from hotwash.hook.main import run; run([]); print(*sys.modules)"
    payload = {"hook_event_name": event, "transcript_path": str(transcript), "tool_input": {"command": "ls"}}
    given = {"input": json.dumps(payload), "env": environment(home=tmp_path, url=served, token="t" * 20)}
    done = subprocess.run([sys.executable, "-c", script], **given, capture_output=True, text=True)
    assert (done.stderr, {needed, *spared, "dataclasses", "hashlib"} & set(done.stdout.split())) == ("", {needed})


def test_installing_keeps_all_else_and_can_be_undone(tmp_path):
    own = {"matcher": "Bash", "hooks": [{"type": "command", "command": "echo hotwash hook"}]}
    settings = {
        "model": "é",
        "hooks": {"PreToolUse": [own], "Notification": []},
        "permissions": {"allow": ["Bash(ls)"]},
    }
    real, link = tmp_path / "dotfiles.json", tmp_path / "settings.json"
    real.write_text(json.dumps(settings), encoding="utf-8-sig")
    real.chmod(0o640)
    link.symlink_to(real)
    assert [set_hook(link, it) for it in ("'/old place/hotwash' hook", COMMAND, COMMAND)] == [True, True, False]
    hooks = json.loads(real.read_text())["hooks"]
    assert (hooks["PreToolUse"][0], [len(it) for it in hooks.values()]) == (own, [2, 0, *[1] * 8])
    assert [set_hook(link, None) for _ in range(2)] == [True, False]
    assert (json.loads(real.read_text()), link.is_symlink(), real.stat().st_mode & 0o777) == (settings, True, 0o640)


@pytest.mark.parametrize("text", ["{ // a comment\n}", "[]", '{"hooks": []}', '{"hooks": {"Stop": {}}}'])
def test_settings_that_cannot_be_read_are_left_alone(tmp_path, text):
    (path := tmp_path / "settings.json").write_text(text)
    with pytest.raises(HotwashError, match="left as it is"):
        set_hook(path, COMMAND)
    assert path.read_text() == text


def test_installing_says_how_to_turn_the_debrief_off_and_follows_the_hosts_folder(tmp_path):
    def install(*options):
        done = run_cli("hook", "install", "--user", *options, home=tmp_path, CLAUDE_CONFIG_DIR=tmp_path / "moved")
        [group] = json.loads((tmp_path / "moved" / "settings.json").read_text())["hooks"]["Stop"]
        return "--no-debrief" in done.stdout, "--debrief" in group["hooks"][0]["command"]

    assert [install(), install("--no-debrief")] == [(True, True), (False, False)]


def test_installing_for_codex_says_that_it_must_be_trusted(tmp_path):
    def hook(*arguments):
        return run_cli("hook", *arguments, "--host", "codex", "--user", home=tmp_path, CODEX_HOME=tmp_path).stdout

    assert "/hooks" in hook("install")
    assert " hook --host=codex " in (tmp_path / "hooks.json").read_text()
    assert ("no longer" in hook("uninstall"), json.loads((tmp_path / "hooks.json").read_text())) == (True, {})


def test_the_installed_command_runs_from_a_shell(tmp_path):
    done = run_cli("hook", "install", "--namespace", "it's $HOME", home=tmp_path / "a home")
    assert "the namespace it's $HOME," in " ".join(done.stdout.split())
    [handler] = json.loads(Path(".claude/settings.local.json").read_text())["hooks"]["Stop"][0]["hooks"]
    (tmp_path / "t.jsonl").write_text(line("user", "Deploy"))
    event = json.dumps({"hook_event_name": "Stop", "transcript_path": "t.jsonl"})
    subprocess.run(handler["command"], shell=True, input=event, text=True, env=environment(), check=True)
    [kept] = tmp_path.glob("a home/outbox/*/*")
    assert json.loads(kept.read_text())["namespace"] == "it's $HOME"
