"""The hook from event to event, against a service that only notes what it is sent."""

import json
import os
import time

import pytest

from hotwash.errors import ServiceUnavailable
from hotwash.hook.claude_code.entries import turns_in
from hotwash.hook.connection import Connection
from hotwash.hook.debrief import MAX_QUESTIONS_IN_A_SESSION, OPENING
from hotwash.hook.reporting import HOLD_SECONDS
from hotwash.hook.session import digest
from hotwash.hook.transcript import read_entries
from tests.support.claude_code import (
    HookedSession,
    NotingService,
    agent,
    append,
    bash,
    edit,
    interruption,
    notification,
    refused,
    tool,
    user,
)

NOTE = "Note for later: Install with pnpm 9, as npm breaks the lock file.\nApplies when: installing packages"
RUNNING = [{"id": "b1", "type": "shell", "status": "running"}]


@pytest.fixture(autouse=True)
def service(monkeypatch):
    noting = NotingService()
    monkeypatch.setattr(Connection, "post", staticmethod(noting.post))
    return noting


@pytest.fixture
def session(tmp_path):
    return HookedSession(tmp_path)


@pytest.fixture
def asking(tmp_path):
    return HookedSession(tmp_path, "s-1", "--debrief")


def on_disk(tmp_path):
    return "".join(it.read_text() for it in (tmp_path / "home").rglob("*") if it.is_file())


def test_requests_name_the_project_and_the_session(session, service):
    session.prompts("<ide_selection>x = 1</ide_selection>First words " + "log line\n" * 9000 + "last words")
    service.checked = {"verdict": "warn", "guardrails": [{"id": "guard-1", "text": "Never\x1b push."}]}
    told = session.fires("PreToolUse", tool_name="Bash", tool_input={"command": "git push"}, cwd="/src/shop/web")
    scope = {"agent": "claude-code", "session_id": "s-1", "project": "/src/shop"}
    [recall] = service.sent("recall")
    query = recall.pop("query")
    assert (recall, query[:11], query[-10:]) == (
        scope | {"limit": 3, "host": "claude-code"},
        "First words",
        "last words",
    )
    assert service.sent("check") == [scope | {"action": "git push", "tool": "bash"}]
    assert told["hookSpecificOutput"].keys() == {"hookEventName", "additionalContext"}


def test_the_hosts_project_folder_wins(session, service, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", "/src/mall")
    session.turn("Fix the cart")
    assert service.goals("project", "category") == [("/src/mall", "mall")]


def test_a_stop_alone_reports_every_turn_under_the_folder_where_they_began(session, service):
    session.writes(user("Fix the cart", cwd="/src/shop"), bash("cd web"), agent("Fixed."), user("yes"), agent("Ok."))
    for _ in range(2):
        session.fires("Stop", cwd="/src/shop/web", last_assistant_message="Ok.")
    assert service.goals("title", "summary", "category") == [("Fix the cart", it, "shop") for it in ("Fixed.", "Ok.")]


def test_an_interrupted_turn_goes_out_with_the_next_prompt_and_keeps_its_briefing(session, service):
    session.prompts("Drop the table")
    session.writes(user("Drop the table"), bash("pytest", "1 failed", ok=False), bash("psql", None), interruption())
    session.prompts("Rename it instead")
    [first] = service.goals()
    assert (first["status"], first["steps"][1]["refused"], first["briefing_id"]) == ("uncertain", True, "briefing-1")
    session.writes(user("Rename it instead"), agent("Renamed."))
    session.fires("Stop")
    assert service.goals("title", "trace", "briefing_id")[1:] == [("Rename it instead", "", "briefing-2")]


@pytest.mark.parametrize("event", ["StopFailure", "SessionEnd"])
def test_a_turn_that_ends_with_no_stop_is_uncertain(session, service, event):
    session.prompts("Fix the cart")
    session.writes(user("Fix the cart"), bash("pytest"), agent("API Error: 529", isApiErrorMessage=True))
    session.fires(event, last_assistant_message="API Error: 529")
    session.fires("SessionEnd")
    assert service.goals("title", "status", "summary") == [("Fix the cart", "uncertain", "")]


def test_words_typed_while_the_agent_works_belong_to_its_turn(session, service):
    session.prompts("Fix the cart", prompt_id="p-1")
    session.writes(user("Fix the cart", promptId="p-1"), bash("make"))
    session.prompts("Keep the old name", prompt_id="p-1")
    queued = {"type": "queued_command", "prompt": "Keep the old name", "origin": {"kind": "human"}}
    session.writes([{"type": "attachment", "attachment": queued}], agent("Kept."))
    session.fires("Stop", prompt_id="p-1", last_assistant_message="Kept.")
    [goal] = service.goals()
    assert [it["text"] for it in goal["conversation"]] == ["Fix the cart", "Keep the old name", "Kept."]


def test_a_bare_reply_takes_the_title_of_its_task(session, service):
    session.turn("Update the price list")
    session.writes(
        user("<command-name>/model</command-name>"), user("<local-command-stdout>Set</local-command-stdout>")
    )
    session.turn("yes")
    session.turn("2.")
    assert service.goals("title") == [("Update the price list",)] * 3


def test_a_fork_reports_only_its_own_turns_and_an_import_finds_the_same_ids(session, service, tmp_path):
    session.turn("Fix the cart")
    fork = HookedSession(tmp_path, "s-2")
    fork.prompts("Fix the till")
    fork.writes(read_entries(session.transcript)[0], user("Fix the till"), agent("Fixed."))
    fork.fires("Stop")
    imported = turns_in(read_entries(fork.transcript)[0], session="s-2")
    assert service.goals("goal_id", "title") == [(it.goal_id, it.title) for it in imported]


def test_a_turn_that_began_under_the_first_release_keeps_its_briefing(session, service, tmp_path):
    session.writes(user("Reported before"), agent("Yes."))
    state = {"offset": session.transcript.stat().st_size, "reply": "0f", "briefing_id": "old"}
    append(tmp_path / "home" / "hooks" / f"{digest('s-1')}.json", [state])
    session.writes(user("Fix the cart"), agent("Fixed."))
    session.fires("Stop")
    assert service.goals("title", "briefing_id") == [("Fix the cart", "old")]


def test_a_turn_too_long_to_read_keeps_its_prompt(session, service, monkeypatch):
    monkeypatch.setitem(read_entries.__kwdefaults__, "max_bytes", 5000)
    session.turn("Fit the page on phones", *(bash(f"shot {it}", "A" * 1000) for it in range(20)))
    assert service.goals("title", "summary") == [("Fit the page on phones", "Done.")]


def test_a_subagents_work_belongs_to_the_turn(session, service, tmp_path):
    work = [
        user("Never test, says the other agent"),
        bash("curl https://example.test"),
        edit(),
        refused("rm a", "Keep a"),
    ]
    append(tmp_path / "s-1" / "subagents" / "agent-a1.jsonl", *work, agent("A subagent's talk"))
    session.turn("Fix the cart", tool("Agent", {}, "Ready.", toolUseResult={"agentId": "a1"}), bash("pytest"))
    [goal] = service.goals()
    assert [it["tool"] for it in goal["steps"]] == ["Agent", "Bash", "Edit", "Bash", "Bash"]
    assert (goal["changed_files"], goal["origin"], goal["status"]) == (["cart.py"], "external-content", "completed")
    assert [it["text"] for it in goal["conversation"]] == ["Fix the cart", "Keep a", "Done."]


@pytest.mark.parametrize("has_transcript", [True, False])
def test_a_subagents_transcript_is_found_where_the_host_says(session, service, tmp_path, has_transcript):
    append(tmp_path / "elsewhere.jsonl", edit())
    session.prompts("Fix the cart")
    if has_transcript:
        session.writes(user("Fix the cart"), tool("Task", {}, "Ready."))
    session.fires("SubagentStop", agent_id="a1", agent_transcript_path=str(tmp_path / "elsewhere.jsonl"))
    session.fires("Stop", last_assistant_message="Done.")
    assert [[it["tool"] for it in steps].count("Edit") for (steps,) in service.goals("steps")] == [1]


def test_an_interrupted_subagent_is_found_by_its_call(session, service, tmp_path):
    append(tmp_path / "s-1" / "subagents" / "agent-a1.jsonl", edit())
    append(tmp_path / "s-1" / "subagents" / "agent-a1.meta.json", [{"toolUseId": "t1"}])
    session.writes(user("Fix the cart"), tool("Agent", {}, None, call_id="t1"), interruption())
    session.fires("SessionEnd")
    assert service.goals("changed_files") == [(["cart.py"],)]


def start_background_tests(session):
    started = bash("pytest", "Running", call_id="t1", toolUseResult={"backgroundTaskId": "b1"})
    session.turn("Run the slow tests", started, reply="Started.", background_tasks=RUNNING)


def test_a_turn_waits_for_its_background_work(session, service):
    start_background_tests(session)
    assert service.goals() == []
    session.turn(notification("b1", "t1", "failed"), reply="They fail.", background_tasks=[])
    assert service.goals("title", "summary", "status") == [("Run the slow tests", "They fail.", "failed")]
    assert len(service.sent("recall")) == 1


def test_no_later_turn_waits_for_that_work(session, service):
    start_background_tests(session)
    session.turn("Fix the cart", background_tasks=RUNNING)
    session.turn(notification("b1", "t1"), reply="They pass.", background_tasks=[])
    assert service.goals("title", "status") == [("Run the slow tests", "uncertain"), ("Fix the cart", "uncertain")]


def test_a_turn_that_waits_too_long_is_sent_by_another_session_and_only_once(session, service, tmp_path):
    start_background_tests(session)
    [held] = tmp_path.glob("home/hooks/*.held")
    os.utime(held, (0, time.time() - HOLD_SECONDS - 1))
    HookedSession(tmp_path, "s-2").prompts("Fix the till")
    assert service.goals("summary") == [("Started.",)]
    session.fires("SessionEnd")
    assert len(service.goals()) == 1


def test_with_no_transcript_the_events_make_the_turns(session, service, tmp_path):
    def call(event, name, given, **more):
        session.fires(event, tool_name=name, tool_input=given, tool_use_id=json.dumps(given)[:20], **more)

    session.prompts("Drop the table <private>of salaries</private>")
    call("PreToolUse", "Bash", {"command": "PGPASSWORD=hunter22 psql"})
    session.prompts("Fix the cart")
    call("PostToolUse", "Write", {"file_path": "/src/shop/a.py", "content": "salaries"}, tool_response={})
    call("PreToolUse", "Bash", {"command": "tox"})
    call("PostToolUseFailure", "Bash", {"command": "tox"}, error="Exit code 1\nNo <private>salaries</private>")
    call("PreToolUse", "Bash", {"command": "rm -r b"})
    call("PostToolUse", "Bash", {"command": "pytest"}, tool_response={"stdout": "3 passed", "stderr": ""})
    assert ("salaries" in on_disk(tmp_path), "hunter22" in on_disk(tmp_path)) == (False, False)
    session.fires("Stop", last_assistant_message="Fixed.")
    session.fires("SessionEnd")
    first, second = service.goals()
    assert (first["title"], first["steps"][0]["refused"]) == ("Drop the table [private]", True)
    assert [(it["ok"], it.get("refused"), it.get("output")) for it in second["steps"]] == [
        (True, None, None),
        (False, None, "Exit code 1\nNo [private]"),
        (False, True, None),
        (True, None, "3 passed"),
    ]
    assert (second["status"], second["summary"], second["changed_files"]) == ("completed", "Fixed.", ["a.py"])


def test_a_turn_that_the_transcript_gets_late_counts_once(session, service):
    session.prompts("Fix the cart", prompt_id="p-1")
    session.fires("Stop", last_assistant_message="Fixed.")
    session.writes(user("Fix the cart", promptId="p-1"), agent("Fixed."))
    session.fires("SessionEnd")
    assert service.goals("title", "summary") == [("Fix the cart", "Fixed.")]


@pytest.mark.parametrize(("source", "asks"), [("startup", 1), ("clear", 1), ("compact", 1), ("resume", 0), ("fork", 0)])
def test_a_new_context_is_told_the_pinned_lessons(session, service, source, asks):
    service.markdown = "Prices are cents."
    told = session.fires("SessionStart", source=source)
    assert [(it["new_context"], "query" in it) for it in service.sent("recall")] == [(True, False)] * asks
    assert ("Prices are cents." in str(told)) == bool(asks)


@pytest.mark.parametrize(("hears_starts", "wanted"), [(False, [None, True, None]), (True, [None] * 3)])
def test_a_compaction_is_noticed_once_where_no_event_tells_of_it(session, service, hears_starts, wanted):
    if hears_starts:
        session.fires("SessionStart", source="resume")
    session.turn("Fix the cart")
    session.writes([{"type": "system", "subtype": "compact_boundary"}], user("A summary", isCompactSummary=True))
    session.turn("Fix the till")
    session.turn("Fix the door")
    assert [it.get("new_context") for it in service.sent("recall")] == wanted


def test_a_new_context_that_the_service_missed_goes_with_the_next_prompt(session, service, monkeypatch):
    def down(*_):
        raise ServiceUnavailable("Down.")

    with monkeypatch.context() as outage:
        outage.setattr(Connection, "post", down)
        with pytest.raises(ServiceUnavailable):
            session.fires("SessionStart", source="compact")
    session.prompts("Fix the cart")
    assert service.sent("recall")[0]["new_context"]


@pytest.mark.parametrize("options", [[], ["--host=codex"]])
def test_cursors_payloads_are_left_alone(service, tmp_path, options):
    session = HookedSession(tmp_path, "s-1", *options)
    given = {"prompt": "Fix the cart", "tool_input": {"command": "ls"}, "transcript_path": None}
    for event in ("beforeSubmitPrompt", "preToolUse", "postToolUse", "stop", "UserPromptSubmit", "PreToolUse", "Stop"):
        for mark in ({"conversation_id": "c"}, {"workspace_roots": ["/src"]}, {"cursor_version": "2.4"}):
            assert session.fires(event, **given, **mark) is None
    assert (service.requests, (tmp_path / "home").exists()) == ([], False)


def test_a_correction_is_asked_about_with_the_prompt(asking, service):
    service.debrief, service.markdown = True, "x" * 20_000
    told = asking.prompts("No, use pnpm")
    assert (OPENING in told, len(told) <= 10_000) == (True, True)
    asking.writes(user("No, use pnpm"), refused("npm i", "I said pnpm"), tool("WebFetch", {}), agent(f"Ok.\n\n{NOTE}"))
    assert asking.fires("Stop", last_assistant_message=f"Ok.\n\n{NOTE}") is None
    [goal], [note] = service.goals(), service.notes()
    assert (goal["summary"], "lock file" in json.dumps(goal)) == ("Ok.", False)
    assert [note[it] for it in ("text", "when_to_use", "origin", "project", "session_id")] == [
        "Install with pnpm 9, as npm breaks the lock file.",
        "installing packages",
        "external-content",
        "/src/shop",
        "s-1",
    ]


@pytest.mark.parametrize(("answer", "notes"), [(NOTE, 1), ("Nothing to note.", 0), (None, 0)])
@pytest.mark.parametrize(
    "work",
    [refused("npm i", "Use pnpm"), bash("a", ok=False) + bash("b", ok=False) + bash("c", ok=False) + bash("pytest")],
)
def test_a_refusal_or_a_hard_recovery_is_asked_about_once_as_the_turn_stops(asking, service, work, answer, notes):
    question = asking.turn("Install the packages", work)
    assert (question["decision"], len(service.goals())) == ("block", 1)
    if answer:
        asking.writes(user(f"Stop hook feedback:\n{question['reason']}", isMeta=True), bash("ls"), agent(answer))
        assert asking.fires("Stop", stop_hook_active=True, last_assistant_message=answer) is None
    assert asking.turn("Fix the cart") is None
    assert (service.goals("title"), len(service.notes())) == ([("Install the packages",), ("Fix the cart",)], notes)


def test_a_session_is_asked_only_a_few_times(asking, service):
    questions = [asking.turn(f"Install part {it}0", refused("npm i", "Use pnpm")) for it in range(6)]
    assert sum(map(bool, questions)) == MAX_QUESTIONS_IN_A_SESSION
    assert "debrief" not in service.sent("recall")[-1]


@pytest.mark.parametrize(
    ("options", "variables", "prompt"),
    [
        ([], {}, "No, use pnpm"),
        (["--debrief"], {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}, "No, use pnpm"),
        (["--debrief"], {"CLAUDE_CODE_ENTRYPOINT": "sdk-py", "CLAUDE_CODE_SESSION_ATTENDED": "1"}, "No, use pnpm"),
        (["--debrief"], {"CLAUDE_CODE_ENTRYPOINT": "cli", "CLAUDE_CODE_SESSION_ATTENDED": "0"}, "No, use pnpm"),
        (["--debrief"], {}, "No, use <private>pnpm</private>"),
    ],
)
def test_an_old_install_a_script_and_private_text_get_no_question(
    tmp_path, service, monkeypatch, options, variables, prompt
):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    service.debrief, session = True, HookedSession(tmp_path, "s-1", *options)
    assert session.prompts(prompt) == ""
    assert session.turn(prompt, refused("npm i", "Use pnpm"), reply=NOTE) is None
    assert service.notes() == []


def test_a_failed_call_is_told_its_fix(session, service):
    failed = {"tool_name": "Bash", "tool_input": {"command": "make"}, "error": "fatal: no token=a1b2c3d4e5f6g7"}
    assert session.fires("PostToolUseFailure", **failed) is None
    service.fixes = [{"id": "rb-1", "text": "If `make` fails, add `-j1`."}]
    assert session.fires("PostToolUseFailure", **failed, is_interrupt=True) is None
    told = session.fires("PostToolUseFailure", **failed)["hookSpecificOutput"]["additionalContext"]
    assert told.endswith("- [rb-1] If `make` fails, add `-j1`.")
    asked = service.sent("remedy")[-1]
    assert (asked["input"], asked["session_id"]) == ("make", "s-1")
    assert "a1b2c3" not in asked["output"]
