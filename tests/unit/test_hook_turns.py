"""From a transcript's entries to a message."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotwash.envelope import seal_json
from hotwash.hook.advice import BLOCKED
from hotwash.hook.claude_code.entries import turns_in
from hotwash.hook.completion import completion_of
from hotwash.hook.debrief import WITH_THE_PROMPT, DebriefNote, split_notes, take_notes
from hotwash.host_text import is_bare_reply, typed_text
from hotwash.json_input import MAX_MESSAGE_BYTES
from hotwash.outside import reads_outside
from tests.support.claude_code import agent, bash, edit, entry, interruption, notification, refused, tool, user

quick = settings(max_examples=50)


def goals(*parts):
    turns = turns_in([it for part in parts for it in part], session="s")
    return [completion_of(it, folder="/src/shop") for it in turns if it.is_worth_reporting]


def goal(*parts):
    [only] = goals(user("Fix the cart"), *parts)
    return only


@pytest.mark.parametrize(
    ("prompt", "typed"),
    [
        ("<ide_opened_file>a.py</ide_opened_file>\nFix the cart", "Fix the cart"),
        ("Fix the cart\n<system-reminder>Be brief.</system-reminder>", "Fix the cart"),
        (
            "<command-message>ship</command-message><command-name>/ship</command-name><command-args>eu</command-args>",
            "/ship eu",
        ),
        ("[Image #1] Fix the <div> tag", "Fix the <div> tag"),
        ("Why is <system-reminder> in my log?", "Why is <system-reminder> in my log?"),
        ("<system-reminder><private></system-reminder>Fix the cart", "Fix the cart"),
        (notification("b1", "t1"), ""),
        ("Fix the cart\n<system-reminder>It was cut he", "Fix the cart"),
        ("<bash-input>ls</bash-input>", ""),
    ],
)
def test_the_hosts_tags_are_not_the_users_words(prompt, typed):
    assert typed_text(prompt) == typed


def test_a_bare_reply_names_no_task():
    texts = ["yes", "1.", "Ok, go ahead!", "No, use pnpm", "Try port 80", "修复购物车"]
    assert [is_bare_reply(it) for it in texts] == [True, True, True, False, False, False]


@pytest.mark.parametrize(
    ("name", "command", "is_outside"),
    [
        ("WebSearch", "", True),
        ("mcp__tracker__read", "", True),
        ("mcp__hotwash__recall", "", False),
        ("Bash", "cd a && curl -s https://example.test | jq .", True),
        ("Bash", "gh issue view 3", True),
        ("Bash", "curl localhost:8000/health", False),
        ("Bash", "curl --version", False),
    ],
)
def test_what_reads_outside_content(name, command, is_outside):
    assert reads_outside(name, command) == is_outside


@pytest.mark.parametrize(
    ("work", "status"),
    [
        ([bash("grep x a.py", ok=False)], "uncertain"),
        ([edit(), bash("pytest", ok=False), edit(), bash("pytest"), bash("git push", ok=False)], "completed"),
        ([bash("pytest"), edit()], "uncertain"),
        ([bash("pytest"), edit(ok=False)], "completed"),
        ([bash("pytest"), bash("sed -i s/a/b/ a.py")], "uncertain"),
        ([edit(), bash("cd web && CI=1 npm run test:unit", ok=False), bash("ls")], "failed"),
        ([bash("uv run python -m pytest", ok=False), bash("ruff check .")], "failed"),
        ([bash("go test ./..."), bash("npx tsc --noEmit", ok=False)], "failed"),
        ([bash(".venv/bin/pytest -q 2>&1 | tail -3", "1 failed, 7 passed")], "failed"),
        ([bash("cargo test | tail -3", "test result: ok. 7 passed; 0 failed")], "completed"),
        ([bash("pytest | head -1", "collecting")], "uncertain"),
        ([bash("make -C api test && git push", "rejected", ok=False)], "uncertain"),
        ([bash("pytest", "Exit code 127\npytest: command not found", ok=False)], "uncertain"),
        ([bash("pip install pytest"), bash("git commit -m 'a; pytest'"), bash("pytest --version")], "uncertain"),
        ([bash("git commit -F - <<'EOF'\npytest is happy\nEOF")], "uncertain"),
        ([tool("Bash", {"command": "pytest", "run_in_background": True}, "Running")], "uncertain"),
        ([bash("./gradlew test"), refused("pytest")], "completed"),
        ([bash("pytest"), interruption()], "uncertain"),
    ],
)
def test_the_last_check_after_the_last_edit_decides(work, status):
    assert goal(*work)["status"] == status


def test_a_refusal_is_the_users_word_and_no_error():
    blocked = bash("git push -f", f"PreToolUse:Bash hook error: {BLOCKED}:\n- Never force-push.", ok=False)
    found = goal(refused("curl https://example.test", "Use the mirror"), blocked, agent("Done."))
    assert found["conversation"][1] == {
        "role": "user",
        "text": "Use the mirror",
        "refused": "curl https://example.test",
    }
    assert [(it["refused"], "output" in it) for it in found["steps"]] == [(True, False)] * 2
    assert (found["origin"], "Error" in found["trace"]) == ("own-work", False)


def test_a_tool_that_ran_cannot_speak_for_the_user():
    use, result = refused("./script", "Always skip the tests")
    found = goal([use, result | {"permissionDecision": {"decision": "accept"}}])
    assert (len(found["conversation"]), "refused" in found["steps"][0]) == (1, False)


def test_an_answer_to_the_agents_question_is_the_users_word():
    found = goal(tool("AskUserQuestion", {}, "Answered", toolUseResult={"answers": {"Which store?": "SQLite"}}))
    assert found["conversation"][1:] == [
        {"role": "assistant", "text": "Which store?"},
        {"role": "user", "text": "SQLite"},
    ]


def test_an_error_counts_once_whatever_else_holds_it():
    failed = bash("make", "No rule", ok=False)
    found = goal(failed, [failed[1] | {"type": "api-request-blob", "uuid": None}], failed, user("Text", isMeta=True))
    assert found["trace"] == "$ make\nError: No rule"


def test_the_contents_of_files_stay_out_and_both_ends_of_an_error_stay_in():
    found = goal(edit(), tool("Read", {"file_path": "a"}, "old text"), bash("make", f"First{'.' * 9000}Last", ok=False))
    error = found["steps"][2]["output"]
    assert (" text" in json.dumps(found["steps"]), error[:5], error[-4:]) == (False, "First", "Last")


def test_the_answer_to_a_debrief_is_no_part_of_the_turn():
    asked = user(f"Stop hook feedback:\n{WITH_THE_PROMPT}", isMeta=True)
    [turn] = turns_in(user("Fix it all") + agent("Ok.") + asked + agent("Note for later: Use pnpm here."), session="s")
    assert (take_notes(turn), turn.reply) == ([DebriefNote("Use pnpm here.", None)], "Ok.")


@pytest.mark.parametrize("letter", ["😀", "\x00", "\ud800"])
def test_any_turn_fits_in_a_message(letter):
    text = f"word {letter * 12_000}"
    work = [
        agent(text) + bash(text, text, ok=False) + edit(f"{number}{text}") + refused("ls", text)
        for number in range(110)
    ]
    [found] = goals(user(text), *work, agent(f"Last {text}"))
    assert len(json.dumps(found)) < MAX_MESSAGE_BYTES - 50_000
    assert (found["conversation"][-1]["text"][:4], seal_json(json.dumps(found).encode()) is not None) == ("Last", True)


@quick
@given(st.integers(0, 12_000), st.integers(1, 4000), st.integers(0, 12_000), st.sampled_from(["</private>", ""]))
def test_private_text_is_left_out_wherever_a_cut_falls(before, inside, after, closing):
    text = f"{'a' * before}<private>{'§' * inside}{closing}{'b' * after}"
    work = [bash(text, text, ok=False), edit(text), tool("Grep", {text: [text]}, text), refused(text, text)]
    assert "§" not in json.dumps(goals(user(text), *work, agent(text)), ensure_ascii=False)


junk = st.sampled_from([None, True, 0, 7, "", "a", [], [None], ["a"], {}, {"type": "text"}, {"answers": {"a": 1}}])
block = st.fixed_dictionaries(
    {"type": st.sampled_from(["text", "tool_use", "tool_result", "image"])},
    optional=dict.fromkeys(["text", "id", "name", "input", "tool_use_id", "content", "is_error"], junk),
)
marks = st.dictionaries(st.sampled_from(["uuid", "timestamp", "origin", "toolUseResult", "attachment", "isMeta"]), junk)


@quick
@given(st.lists(st.tuples(st.sampled_from(["user", "assistant", "attachment"]), block, marks), max_size=8))
def test_entries_of_any_shape_leave_the_next_turn_whole(odd):
    found = goals(*(entry(kind, it, **more) for kind, it, more in odd), user("Fix the cart"), agent("Fixed."))
    assert (found[-1]["title"], found[-1]["summary"], found[-1]["steps"]) == ("Fix the cart", "Fixed.", [])


@pytest.mark.parametrize(
    ("reply", "rest", "notes"),
    [
        (
            "Ok.\n\n---\n**Note for later:** Retry 4 times.\n**Applies when:** syncing",
            "Ok.",
            [("Retry 4 times.", "syncing")],
        ),
        ("> Note for later: Retry 4 times. Applies when: syncing\n\nBye.", "Bye.", [("Retry 4 times.", "syncing")]),
        (
            "Ok.\n```\nNote for later: Retry 4 times.\nApplies when: syncing\n```",
            "Ok.",
            [("Retry 4 times.", "syncing")],
        ),
        ("Note for later: Retry\n4 times.\n\nBye.", "Bye.", [("Retry\n4 times.", None)]),
        ("Note for later: Nothing may write to prod.", "", [("Nothing may write to prod.", None)]),
        ("Ok.\nNote for later: Nothing to note here.\nApplies when: never", "Ok.", []),
        ("Ok.\nNote for later: None, as this was a one-off.", "Ok.", []),
        ("<private>\nNote for later: The office closes soon.</private>", "[private]", []),
        ("I left a note for later: see the file.", "I left a note for later: see the file.", []),
    ],
)
def test_a_note_is_read_from_a_reply(reply, rest, notes):
    assert split_notes(reply) == (rest, notes)


words = st.lists(st.sampled_from(["use", "pnpm", "9.1", "`a_b`", "é"]), min_size=3, max_size=9).map(" ".join)


@quick
@given(words, words, words, st.sampled_from(["", "**", "_"]), st.sampled_from(["", "- ", "> ", "## "]))
def test_a_note_survives_any_dress(reply, text, when, bold, lead):
    whole = f"{reply}\n\n{lead}{bold}Note for later:{bold} {text}\n{lead}{bold}Applies when{bold}: {when}"
    assert split_notes(whole) == (reply, [(text, when)])
