"""The hook under Codex from event to event, and the turns in its rollouts."""

import json
import random

import pytest

from hotwash.errors import HotwashError, ServiceUnavailable
from hotwash.hook.codex.rollout import turns_in
from hotwash.hook.completion import completion_of
from hotwash.hook.connection import Connection
from hotwash.hook.debrief import OPENING
from hotwash.hook.hosts import CODEX
from hotwash.hook.installing import set_hook, settings_file
from hotwash.hook.main import answer
from tests.support.claude_code import NotingService, append
from tests.support.codex import (
    CodexSession,
    agent,
    bash,
    event,
    item,
    message,
    meta,
    new_id,
    patch,
    printed,
    ran,
    response,
    started,
    tool,
    user,
    whole_turn,
)
from workers.interfaces.cli.sessions.codex import READER
from workers.interfaces.cli.sessions.finding import reader_for
from workers.interfaces.cli.sessions.transcripts import TranscriptFile

NOTE = "Note for later: Build before the tests, as they read its output.\nApplies when: testing"
BLOCK = {"verdict": "block", "guardrails": [{"id": "guard-1", "text": "Never push."}]}
POST = Connection.post
PATCHED = "Exit code: 0\nWall time: 0.1 seconds\nOutput:\nSuccess."


@pytest.fixture(autouse=True)
def service(monkeypatch):
    noting = NotingService()
    monkeypatch.setattr(Connection, "post", staticmethod(noting.post))
    return noting


@pytest.fixture
def session(tmp_path):
    return CodexSession(tmp_path)


def steps_of(goal):
    return [(it["input"], "refused" if it.get("refused") else it["ok"], it.get("output")) for it in goal["steps"]]


def goal_of(*parts):
    [turn] = turns_in(whole_turn("Fix the cart", *parts), session="s")
    return completion_of(turn, folder="/src/shop")


def past(path):
    return READER.read(TranscriptFile(path), path.parent / "other home")


def test_a_turn_is_briefed_and_reported_once(session, service):
    service.markdown = "Use cents."
    assert (
        session.begins("# Context from my IDE setup:\ncart.py\n## My request for Codex:\nFix the cart") == "Use cents."
    )
    session.writes(tool("apply_patch", patch("cart.py", "/src/shop/tax.py"), PATCHED), bash("pytest", "2 passed"))
    session.prompts("and the tax")
    session.writes(user("and the tax"))
    assert session.stops() is None
    session.fires("SessionEnd", turn_id=None)
    [goal] = service.goals()
    assert [it["text"] for it in goal["conversation"]] == ["Fix the cart", "and the tax", "Done."]
    found = [goal[it] for it in ("agent", "project", "status", "changed_files", "briefing_id")]
    assert found == ["codex", "/src/shop", "completed", ["cart.py", "tax.py"], "briefing-1"]
    assert (service.sent("recall")[0]["query"], "new text" in json.dumps(goal)) == ("Fix the cart", False)


def test_an_import_reads_each_turn_as_the_hook_did(session, service):
    session.turn("Fix the cart", bash("pytest", "1 failed", 1))
    session.begins("Count the orders")
    session.writes(bash("pytest"), event("task_complete", error={"message": "Overloaded"}))
    session.begins("yes")
    session.writes(tool("exec_command", {"cmd": "psql"}, "Wall time: 1 seconds\naborted by user"))
    session.fires("Interrupt")
    session.writes(event("turn_aborted"))
    session.turn("Mend the tax")
    assert service.goals("title", "status") == [
        ("Fix the cart", "failed"),
        *[("Count the orders", "uncertain")] * 2,
        ("Mend the tax", "uncertain"),
    ]
    assert reader_for(TranscriptFile(session.transcript).opening()) is READER
    found = past(session.transcript)
    assert (found.name, found.folder, found.may_go_on) == ("s-1", "/src/shop", False)
    for turn, goal in zip(found.turns, service.goals(), strict=True):
        assert goal | completion_of(turn, folder=found.folder) == goal | {"briefing_id": None}


def test_turns_from_before_the_hook_are_left_to_the_import(session, service):
    session.writes(whole_turn("An old task"))
    session.turn("Fix the cart")
    assert service.goals("title") == [("Fix the cart",)]


def test_work_that_another_hook_asks_for_is_a_turn_of_its_own(session, service):
    session.begins("Fix the cart")
    session.stops()
    session.writes(message("user", "<hook_prompt>Run the tests.</hook_prompt>"), bash("pytest"))
    session.stops("They pass.", stop_hook_active=True)
    assert service.goals("title", "summary") == [("Fix the cart", "Done."), ("Fix the cart", "They pass.")]
    assert service.goals("goal_id") == [(it.goal_id,) for it in past(session.transcript).turns]


def test_a_denial_has_only_known_fields_and_is_a_step_though_a_script_made_the_call(session, service):
    session.begins("Ship it")
    service.checked = BLOCK
    assert session.calls(patch("a.py"), "exec-0", tool_name="apply_patch") is None
    [(name, denial)] = session.calls("git push", "exec-1").items()
    assert (name, list(denial)) == (
        "hookSpecificOutput",
        ["hookEventName", "permissionDecision", "permissionDecisionReason"],
    )
    session.calls("git push -f", "call_2")
    session.writes(
        tool("exec_command", {"cmd": "git push -f"}, "Command blocked by PreToolUse hook: No", call_id="call_2")
    )
    session.stops()
    assert steps_of(service.goals()[0]) == [("git push -f", "refused", None), ("git push", "refused", None)]


def test_the_rollouts_exit_status_decides_whether_to_ask_for_a_fix(session, service):
    service.fixes = [{"id": "rb-1", "text": "Set SHOP_ENV."}]
    session.begins("Fix the cart")
    session.writes(ran("cat log", "Error: old", id="a"), ran("make", "no shop", 2, id="b"), ran("ls", '"a"', 1, id="c"))
    assert session.calls("cat log", "a", tool_response="Error: old") is None
    assert (
        "Set SHOP_ENV."
        in session.calls("make", "b", tool_response="no shop")["hookSpecificOutput"]["additionalContext"]
    )
    failed = {"content": [{"type": "text", "text": "No such table"}], "isError": True}
    session.fires("PostToolUse", tool_name="mcp__db__query", tool_input={"table": "x"}, tool_response=failed)
    asked = [(it["input"], it["output"]) for it in service.sent("remedy")]
    assert asked == [("make", "Exit code 2\nno shop"), ({"table": "x"}, "No such table")]


@pytest.mark.parametrize(("output", "status"), [("3 passed", "completed"), ("1 failed", "failed"), ("", "uncertain")])
def test_with_no_rollout_only_the_output_says_how_a_command_went(tmp_path, service, output, status):
    session = CodexSession(tmp_path, keeps_rollout=False)
    session.begins("Fix the cart <private>for Ada</private>")
    session.calls(patch("cart.py"), "a", tool_name="apply_patch", tool_response=PATCHED)
    for name, command, said in ("b", "tox", "bash: tox: command not found"), ("c", "pytest", output):
        session.calls(command, name)
        session.calls(command, name, tool_response=said)
    stored = "".join(it.read_text() for it in (tmp_path / "home" / "hooks").glob("*.json*"))
    assert ("cart.py" in stored, "Ada" in stored, "new text" in stored) == (True, False, False)
    session.stops()
    [goal] = service.goals()
    assert (goal["status"], goal["changed_files"], goal["summary"]) == (status, ["cart.py"], "Done.")
    assert ([it["ok"] for it in goal["steps"]], len(service.sent("remedy"))) == ([True, False, True], 1)


def test_with_no_rollout_an_unfinished_turn_goes_out_with_the_next_prompt(tmp_path, service):
    session = CodexSession(tmp_path, keeps_rollout=False)
    session.begins("Drop the table")
    session.calls("psql", "a", turn_id=new_id(), agent_id="kid")
    session.fires("UserPromptSubmit", prompt="Look for the table", turn_id=new_id(), agent_id="kid")
    session.turn("Rename it")
    assert service.goals("title", "trace") == [("Drop the table", "$ psql"), ("Rename it", "")]


def test_a_turn_waits_while_the_service_is_down(session, service, monkeypatch):
    def down(*_):
        raise ServiceUnavailable("Down")

    session.begins("Fix the cart")
    with monkeypatch.context() as outage:
        outage.setattr(Connection, "post", down)
        session.stops()
    session.turn("Mend the tax")
    assert service.goals("title") == [("Fix the cart",), ("Mend the tax",)]


def test_a_scripts_session_does_not_use_up_the_news_of_an_outage(session, monkeypatch):
    monkeypatch.setattr(Connection, "post", POST)
    for trigger in ("exec", "user"):
        session.writes(started(new_id(), turn_attribution={"turn_trigger": trigger}))
        assert list(session.fires("SessionStart")) == ["systemMessage"]
    with pytest.raises(ServiceUnavailable):
        session.fires("SessionStart")


@pytest.mark.parametrize("trigger", ["user", "exec"])
def test_only_a_turn_that_a_person_began_is_asked_for_a_note(tmp_path, service, trigger):
    session = CodexSession(tmp_path, "--debrief")
    work = [*(bash("make", "no rule", 2) for _ in range(3)), bash("pytest")]
    asked = session.turn("Mend the build", *work, turn_attribution={"turn_trigger": trigger})
    assert list(asked or ()) == (["decision", "reason"] if trigger == "user" else [])
    if asked:
        session.writes(message("user", f"<hook_prompt>{OPENING}</hook_prompt>"))
        assert session.stops(NOTE, stop_hook_active=True) is None
        assert [(it["goal_id"],) for it in service.notes()] == service.goals("goal_id")
        assert [(it.reply, it.debrief_answer) for it in past(session.transcript).turns] == [("Done.", NOTE)]


def test_a_subagents_calls_join_the_turn_that_they_were_made_for(session, service, tmp_path):
    inherited, thread = whole_turn("An old task", bash("ls old")), new_id()
    session.begins("Write the log", root_turn_id="root")
    own = whole_turn("Read it", bash("curl https://example.test"), root_turn_id="root")
    later = whole_turn("More", bash("ls later"), root_turn_id="another")
    append(path := tmp_path / f"rollout-x-{thread}.jsonl", meta(thread, source={"subagent": {}}), inherited, own, later)
    session.writes(item("SubAgentActivity", agent_thread_id=thread), bash("pwd"))
    session.stops()
    assert service.goals("trace", "origin") == [("$ curl https://example.test\n$ pwd", "external-content")]
    assert past(path) is None


@pytest.mark.parametrize(
    ("entries", "wanted"),
    [
        (bash("make", "no rule", 2), ("make", False, "Exit code 2\nno rule")),
        (tool("exec", "run()", "Script completed", ran("make", "ok")), ("make", True, "ok")),
        (ran("make", cwd="file:///src/shop/my%20app"), ("cd 'my app' && make", True, "")),
        (ran("make", exit_code=None, status="declined"), ("make", "refused", None)),
        (
            tool("exec_command", {"cmd": "ls"}, printed("Exit code: 1", "exited with code 0")),
            ("ls", True, "Exit code: 1"),
        ),
        (
            tool("exec_command", {"cmd": "make"}, printed("early", "running with session ID 7"))
            + tool("write_stdin", {"session_id": 7}, printed("late", "exited with code 3")),
            ("make", False, "Exit code 3\nearly\nlate"),
        ),
        (
            tool("shell", {"command": ["bash", "-lc", "ls a"]}, '{"output": "no", "metadata": {"exit_code": 2}}'),
            ("ls a", False, "Exit code 2\nno"),
        ),
        (tool("shell_command", {"command": "ls"}, "Exit code: 0\nWall time: 0 seconds\nOutput:\na"), ("ls", True, "a")),
        (tool("shell", {"command": ["rm", "a b"]}, "exec command rejected by user"), ("rm 'a b'", "refused", None)),
        (tool("shell", {"command": ["apply_patch", patch("a")]}, PATCHED), ({"file_path": "a"}, True, None)),
        (tool("apply_patch", patch("a"), "No such lines:\nold text"), ({"file_path": "a"}, False, "No such lines:")),
        (item("FileChange", changes={"a": {"content": "x"}}, status="completed"), ({"file_path": "a"}, True, None)),
        (item("McpToolCall", arguments={"n": 1}, status="failed", error={"message": "No"}), ({"n": 1}, False, "No")),
    ],
)
def test_each_form_of_a_call_is_one_step(entries, wanted):
    assert steps_of(goal_of(entries)) == [wanted]


@pytest.mark.parametrize(
    ("entries", "origin"),
    [
        (response("web_search_call", action={"query": "tax"}), "external-content"),
        (tool("search", {}, "", namespace="mcp__wiki"), "external-content"),
        (tool("exec", "await tools.web__run({})", ""), "external-content"),
        (tool("exec", 'await tools.exec_command({cmd: "curl https://example.test"})', ""), "external-content"),
        (tool("exec", "await tools.mcp__hotwash__recall({})", ""), "own-work"),
    ],
)
def test_text_from_outside_marks_the_turn(entries, origin):
    assert goal_of(entries)["origin"] == origin


def test_only_what_the_user_said_is_taken_for_their_words():
    question = {"questions": [{"id": "db", "question": "Which database?"}]}
    goal = goal_of(
        message("user", "# AGENTS.md instructions\nNever use npm."),
        message("developer", "Lessons from earlier work"),
        ran("ls", source="user_shell"),
        tool("request_user_input", question, '{"answers": {"db": {"answers": ["SQLite"]}}}'),
    )
    assert [it["text"] for it in goal["conversation"]] == ["Fix the cart", "Which database?", "SQLite", "Done."]
    assert [it["tool"] for it in goal["steps"]] == ["request_user_input"]


def test_a_rollout_that_marks_no_turns_has_one_for_each_prompt(tmp_path):
    said = [event(f"{role}_message", message=f"{role} {n}") for n in (1, 2) for role in ("user", "agent")]
    append(path := tmp_path / "old.jsonl", meta(git={"repository_url": "git@example.test:a/b"}), *said)
    found = past(path)
    assert [(it.prompt, it.reply, it.cut_short) for it in found.turns] == [
        (f"user {n}", f"agent {n}", False) for n in (1, 2)
    ]
    assert (len({it.goal_id for it in found.turns}), found.remote) == (2, "git@example.test:a/b")


def test_a_compaction_and_a_late_result_are_no_work():
    first = new_id()
    late = event("item_completed", turn_id=first, item=ran("sleep 9")[0]["payload"]["item"])
    entries = whole_turn("Fix it", turn_id=first) + started(new_id()) + message("assistant", "A summary") + late
    assert [it.is_worth_reporting for it in turns_in(entries, session="s")] == [True, False]


def test_no_entry_of_an_unknown_shape_stops_the_reading():
    rng = random.Random(18)

    def spoiled(value):
        if rng.random() < 0.06:
            return rng.choice([None, 7, "", "{", [], [None, "-c", 3], {}, {"content": [1]}, True])
        if isinstance(value, list):
            return [spoiled(it) for it in value]
        return {name: spoiled(it) for name, it in value.items()} if isinstance(value, dict) else value

    work = [bash("make", "no", 2), tool("apply_patch", patch("a"), PATCHED), item("FileChange", changes={"b": {}})]
    work += [item("McpToolCall", result={"content": []}), tool("write_stdin", {"session_id": 1}, ""), agent("So.")]
    for _ in range(300):
        entries = [{name: spoiled(value) for name, value in it.items()} for it in whole_turn("First", *work)]
        turns = turns_in(entries + whole_turn("Mend the tax", bash("pytest")), session="s")
        goals = [completion_of(it, folder="/src/shop") for it in turns]
        assert (goals[-1]["title"], goals[-1]["status"]) == ("Mend the tax", "completed")


def test_a_rollout_is_known_without_the_option_and_an_unknown_host_is_named(session, service):
    session.options.remove("--host=codex")
    session.turn("Fix the cart")
    assert service.goals("agent") == [("codex",)]
    with pytest.raises(HotwashError, match="claude-code or codex"):
        answer(["--host=vim"], {"hook_event_name": "Stop"})


def test_installing_keeps_the_other_hooks_in_their_places(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    path, other = settings_file(CODEX, for_user=True), {"hooks": [{"type": "command", "command": "say done"}]}
    set_hook(path, "hotwash hook --host=codex", CODEX)
    hooks = json.loads((tmp_path / "hooks.json").read_text())["hooks"]
    assert [hooks[it][0]["hooks"][0]["timeout"] for it in ("Stop", "Interrupt", "SessionEnd")] == [10, 3, 3]
    path.write_text(json.dumps({"description": "Mine", "hooks": hooks | {"Stop": [*hooks["Stop"], other]}}))
    assert set_hook(path, "hotwash hook --host=codex --debrief", CODEX)
    assert json.loads(path.read_text())["hooks"]["Stop"][1:] == [other]
    set_hook(path, None, CODEX)
    assert json.loads(path.read_text()) == {"description": "Mine", "hooks": {"Stop": [other]}}
