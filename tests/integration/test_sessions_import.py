"""`sessions import`, run in this process against a real API, and what the service makes of an old turn."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest
from typer.testing import CliRunner

from hotwash import HotwashError
from hotwash.hook.debrief import WITH_THE_PROMPT
from hotwash.messages import PAST_SESSION
from tests.integration.test_fixes import FAILS, ran, remedies, run
from tests.support.bench import goal
from tests.support.claude_code import HookedSession, agent, append, bash, edit, tool, user
from tests.support.database import on_sqlite
from workers.delivery.kinds import CONSULT_MODEL, KINDS
from workers.delivery.tables import conflicts, jobs, messages
from workers.interfaces.cli.app import _build
from workers.interfaces.cli.sessions import gathering
from workers.interfaces.cli.waiting import Patience
from workers.lessons.bank.conflicts import decide_conflict
from workers.lessons.lifecycle import load
from workers.lessons.tables import lessons

RULE = "Never run the migrations against the replica."


@pytest.fixture
def imports(bench, served, monkeypatch, tmp_path):
    """Run the command, with the bench working while it waits, and return its JSON or else what it printed."""
    for name, value in {"HOTWASH_URL": served, "HOTWASH_TOKEN": "t" * 20, "HOME": str(tmp_path)}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("CODEX_HOME", raising=False)
    monkeypatch.setattr(Patience, "pause", lambda _: bench.work())

    def command(*arguments, status=0, as_json=True):
        given = ["sessions", "import", *map(str, arguments), *["--json"] * as_json]
        result = CliRunner().invoke(_build(["sessions"]), given, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if as_json else result.output

    return command


def turn(prompt, *parts, day=1, reply="Done.", cwd="/src/shop"):
    at = f"2025-03-{day:02}T10:00:00Z" if day else datetime.now(UTC).isoformat()
    entries = [it for part in (user(prompt), *parts, agent(reply) if reply else []) for it in part]
    return [it | {"timestamp": at, "cwd": cwd} for it in entries]


def stored(bench, *fields):
    return [tuple(json.loads(it.body).get(name) for name in fields) for it in bench.rows(messages)]


def counts(report):
    return [report[name] for name in ("imported", "already_here", "forgotten", "running")]


def test_turns_go_in_oldest_first_and_once_and_a_forgotten_one_stays_out(bench, imports, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    kept, first = tmp_path / "claude" / "projects", turn(RULE, day=2)
    append(kept / "shop" / "z.jsonl", first, turn("Rename the cart", day=4))
    append(kept / "shop" / "resumed.jsonl", first, turn("Sort the basket", day=5))
    append(kept / "blog" / "b.jsonl", turn("Fix the feed", day=3, cwd="/src/blog"))

    report = imports()
    assert stored(bench, "title", "at", "project", "session_id", "agent") == [
        (RULE, "2025-03-02T10:00:00Z", "/src/shop", "z", "claude-code"),
        ("Fix the feed", "2025-03-03T10:00:00Z", "/src/blog", "b", "claude-code"),
        ("Rename the cart", "2025-03-04T10:00:00Z", "/src/shop", "z", "claude-code"),
        ("Sort the basket", "2025-03-05T10:00:00Z", "/src/shop", "resumed", "claude-code"),
    ]
    assert (report["sessions"], report["projects"]) == (3, {"/src/shop": 3, "/src/blog": 1})
    assert [(it["text"], it["project"], it["is_new"]) for it in report["lessons"]] == [(RULE, "/src/shop", True)]

    before = bench.snapshot()
    assert (counts(imports("--agent", "other")), bench.snapshot()) == ([0, 4, 0, 0], before)
    bench.post("forget", goal_id=stored(bench, "goal_id")[0][0])
    assert (counts(imports()), bench.get("lessons")) == ([0, 3, 1, 0], [])


@on_sqlite
def test_the_hook_and_the_import_count_each_others_turns_once(bench, imports, tmp_path, monkeypatch):
    hooked = HookedSession(tmp_path / "kept", "s-1", "--agent=coder")
    with monkeypatch.context() as stalled:
        stalled.setattr("hotwash.hook.reporting.Reporter.flush", lambda *_, **__: None)
        hooked.turn(RULE)
    assert counts(imports(hooked.transcript)) == [0, 1, 0, 0]
    bench.work()
    assert counts(imports(hooked.transcript)) == [0, 1, 0, 0]

    other = HookedSession(tmp_path / "kept", "s-2")
    other.prompts("Rename the cart")
    other.writes(turn("Rename the cart"))
    assert counts(imports(other.transcript)) == [1, 0, 0, 0]
    other.fires("Stop", last_assistant_message="Done.")
    assert (bench.count(messages), bench.count(conflicts), bench.get("status")["messages"]["duplicate"]) == (2, 0, 1)


@on_sqlite
def test_a_turn_that_the_first_release_reported_is_not_counted_again(bench, imports, tmp_path):
    release = Path(__file__).parents[1] / "compatibility" / "releases" / "4eba967"
    waiting = [json.loads(it.read_bytes()) for it in release.glob("home/outbox/*/*.json")]
    [reported] = [it for it in waiting if it.get("id") == "turn"]
    bench.learn(reported)
    shutil.copy(release / "hook" / "transcript.jsonl", path := tmp_path / f"{reported['session_id']}.jsonl")
    assert counts(imports(path, "--namespace", reported["namespace"]))[1] == 1


@on_sqlite
def test_subagents_and_notes_come_in_and_private_text_and_secrets_do_not(bench, imports, tmp_path):
    secret, note = "ghp_" + "a1B2" * 9, "Pack the labels before the parcels, as the printer jams."
    asked = [{"type": "attachment", "attachment": {"type": "hook_additional_context", "content": [WITH_THE_PROMPT]}}]
    work = tool("Agent", {"prompt": "Look"}, "It is fine.", toolUseResult={"agentId": "a1"})
    prompt, reply = "Fix the labels <private>quokka7 leaves</private>", f"Done.\n\nNote for later: {note}"
    append(tmp_path / "kept" / "s.jsonl", turn(prompt, asked, work, reply=reply))
    append(tmp_path / "kept" / "s" / "subagents" / "agent-a1.jsonl", user("Look"), bash(f"peek --key {secret}"))
    append(tmp_path / "kept" / "unasked.jsonl", turn("Read the page", reply="Note for later: Owls nest in barns."))

    report = imports(tmp_path / "kept")
    assert (report["imported"], report["problems"], [it["text"] for it in report["lessons"]]) == (2, [], [note])
    everything = str(bench.snapshot())
    assert [it in everything for it in ("peek --key", secret, "quokka7")] == [True, False, False]
    with pytest.raises(HotwashError, match="only a subagent's work"):
        imports(tmp_path / "kept" / "s")


@on_sqlite
def test_each_bad_file_is_named_and_loses_nothing_else(bench, imports, tmp_path, monkeypatch):
    monkeypatch.setattr(gathering, "MAX_FILE_BYTES", 5000)
    kept = tmp_path / "kept"
    append(kept / "damaged.jsonl", turn(RULE), ["no object"], turn("After the damage", day=2))
    append(kept / "foreign.jsonl", [{"goal_id": "g", "title": "Deploy"}])
    append(kept / "huge.jsonl", turn("x" * 5000))
    append(kept / "running.jsonl", turn("Before", day=3), turn("Now", bash("make", None), day=0, reply=""))
    append(kept / "unfinished.jsonl", turn("Whole", day=4))
    with (kept / "unfinished.jsonl").open("a") as file:
        file.write('{"type": "user", "mess')
    (kept / "empty.jsonl").touch()
    (kept / "link.jsonl").symlink_to(kept / "gone")

    report = imports(kept, status=1)
    assert {it["file"].removeprefix(f"{kept}/"): it["kind"] for it in report["problems"]} == {
        "damaged.jsonl": "damaged",
        "empty.jsonl": "empty",
        "foreign.jsonl": "foreign",
        "huge.jsonl": "too large",
        "link.jsonl": "unreadable",
        "running.jsonl": "growing",
        "unfinished.jsonl": "growing",
    }
    assert stored(bench, "title") == [(RULE,), ("After the damage",), ("Before",), ("Whole",)]
    append(kept / "running.jsonl", agent("Never mind."), turn("Next \x1b[2J", day=0))
    assert "Imported 2 turns from 1 session; 1 already here." in imports(kept / "running.jsonl", as_json=False)
    for path, error in ((kept / "foreign.jsonl", "Found no transcript"), (kept / "none", "no file or folder")):
        with pytest.raises(HotwashError, match=error):
            imports(path)


@on_sqlite
def test_the_summary_gives_the_projects_and_the_lessons(imports, tmp_path):
    assert "Found no transcript in" in imports(as_json=False)
    append(tmp_path / ".claude" / "projects" / "shop" / "s.jsonl", turn(RULE, edit()))
    printed = imports(as_json=False)
    assert all(it in printed for it in ("1  /src/shop (no such folder here)", "Learned 1 lesson.", RULE)), printed


def test_a_repositorys_settings_do_not_send_the_prompts_elsewhere(tmp_path):
    (tmp_path / "hotwash.toml").write_text('url = "http://elsewhere.invalid"\ntoken = "theirs"\n')
    with pytest.raises(HotwashError, match="another machine"):
        CliRunner().invoke(_build(["sessions"]), ["sessions", "import", "."], catch_exceptions=False)


@on_sqlite
@pytest.mark.parametrize(("source", "expected"), [(None, 1), (PAST_SESSION, 0)])
def test_an_old_turn_files_no_goal_and_costs_no_call(make_bench, source, expected):
    bench = make_bench(llm="openai:never-called")
    bench.accept(goal(summary="Moved the cart. TODO: migrate the invoice table to the new schema.", source=source))
    bench.work(*(it for it in KINDS.values() if it is not CONSULT_MODEL))
    assert (len(bench.get("goals")), len(bench.rows(jobs, jobs.c.task == CONSULT_MODEL.task))) == (expected, expected)


@pytest.mark.parametrize(("source", "stands"), [(None, "Use cron."), (PAST_SESSION, "Use timers.")])
def test_old_turns_do_not_unseat_a_later_lesson_however_many_they_are(bench, source, stands):
    bench.learn(goal("Use timers.", at="2025-06-01"))
    bench.learn(*(goal("Use cron.", at=f"2025-03-0{day}", source=source) for day in (1, 2, 3)))
    with bench.store.change("default") as change:
        both = [load(change, it.id) for it in change.connection.execute(lessons.select())]
        assert decide_conflict(change, *both, is_certain=False, judge="the test")[0].text == stands


@on_sqlite
@pytest.mark.parametrize(("source", "stands"), [(None, False), (PAST_SESSION, True)])
def test_old_failures_and_objections_retire_nothing(bench, source, stands):
    bench.learn(run(), goal(RULE, project="shop"))
    old = {"at": "2025-03-01", "source": source, "project": "shop"}
    bench.learn(*(run(FAILS, ran("shopctl sync --fresh", ok=False, output=FAILS["output"]), **old) for _ in range(3)))
    bench.learn(goal(conversation=[{"role": "user", "text": "Lesson guard-1 is wrong."}], **old))
    assert (bool(remedies(bench)), bench.statuses()[RULE] == "active") == (stands, stands)
