import json

import pytest

from tests.support.bench import goal
from tests.support.dashboard import signed_in, texts_in, words_of
from tests.support.database import on_sqlite
from workers.admin.browse import goals
from workers.delivery.dead_letters import refuse, store_refusals

TEXTS = {
    "path": r"Write to C:\data\out",
    "folder": "Empty D:\\nest\\new\\",
    "quoted": 'Set the mode to "retry"',
    "german": "Prüfe die Überweisung an der Hauptstraße",
    "russian": "ПРОВЕРЬ Журнал",
    "greek": "ΟΔΟΣ",
    "lines": "Drain the\nqueue\never after",
    "marks": "Use 100% of a_b [x] (y) 1/2",
    "done": "It completed, and the queue had to drain",
}
SEARCHES = {
    r"C:\data\out": ["path"],
    r"c:\DATA": ["path"],
    r"\\data": [],
    '"retry"': ["quoted"],
    'retry"': ["quoted"],
    "überweisung": ["german"],
    "U\u0308BERWEISUNG PRÜFE": ["german"],
    "HAUPTSTRASSE": ["german"],
    "aberweisung": [],
    "öberweisung": [],
    "проверь журнал": ["russian"],
    "οδος": ["greek"],
    "drain queue": ["done", "lines"],
    '"drain the queue"': ["lines"],
    '"queue drain"': [],
    "never": [],
    "nest": ["folder"],
    "new\\": ["folder"],
    "100% a_b [x] (y) 1/2": ["marks"],
    '"a_b [x] (y)"': ["marks"],
    "1%f": [],
    "1_0": [],
    "completed": ["done"],
    "title": [],
    "drain\0": [],
}


def found(browser, path, q="", **filters):
    """Return the ids that a list shows, in its order."""
    page = browser.get(f"/ui/{path}", params={"q": q, **filters})
    assert page.status_code == 200, page.text
    return texts_in(page, r'class="id"[^>]*>([^<]*)')


def refuse_entries(bench, *entries):
    with bench.store.write() as connection:
        raw = (it if isinstance(it, str) else json.dumps(it) for it in entries)
        store_refusals(connection, [refuse(b"1-1", it.encode(), reason="it is not valid") for it in raw])


@pytest.mark.parametrize("kind", ["reported", "refused"])
def test_a_search_finds_a_goals_words_and_not_its_json(bench, kind):
    sent = [{"type": "goal.completed", "goal_id": name, "title": text} for name, text in TEXTS.items()]
    bench.accept(*sent) if kind == "reported" else refuse_entries(bench, *sent)
    bench.accept({**sent[0], "namespace": "other"})
    browser = signed_in(bench)
    assert {it: found(browser, "goals", it, namespace="default") for it in SEARCHES} == SEARCHES
    assert found(browser, "goals", "other", namespace="other") == []


def test_the_same_rules_find_lessons(bench):
    names = {bench.post("remember", text=f"{text}.")["id"]: name for name, text in TEXTS.items()}
    browser = signed_in(bench)
    assert {it: [names[name] for name in found(browser, "lessons", it)] for it in SEARCHES} == SEARCHES


def test_a_goal_is_found_by_its_conversation_and_steps_and_wherever_it_is(bench):
    said, step = {"role": "user", "text": "Mind the Ökostrom"}, {"tool": "edit", "input": {"file": "tariffs.py"}}
    bench.accept(goal(goal_id="told", conversation=[said], steps=[step]))
    bench.post("goals", goals=["Compare ÖKOSTROM tariffs"])
    refuse_entries(bench, '{"goal_id": "torn", "title": "ökostrom C:\\data')
    browser = signed_in(bench)
    assert found(browser, "goals", "ökostrom") == ["told", "hw-1", "torn"]
    assert "Reported 1 Filed 1 Refused 1" in words_of(browser.get("/ui/goals?q=ökostrom"))
    assert [found(browser, "goals", it) for it in ("tariffs.py", "file", r"C:\data")] == [["told"], [], ["torn"]]


def test_an_exact_id_comes_first(bench):
    bench.accept(*(goal(goal_id=f"HumanEval/{number}", title="As in hw-1 and job-1") for number in range(1, 13)))
    bench.learn(*(goal(findings={"lessons": [{"text": f"Host {it} is slow.", "kind": "lesson"}]}) for it in range(11)))
    bench.post("goals", goals=[f"Step {number}" for number in range(11)])
    refuse_entries(bench, {"goal_id": "job-1"}, {"goal_id": "job-10"})
    browser, first_lesson = signed_in(bench), bench.get("lessons")[0]["id"]
    for path, name in [("goals", "HumanEval/1"), ("goals", "hw-1"), ("goals", "job-1"), ("lessons", first_lesson)]:
        first, *others = found(browser, path, f" {name.upper()} ")
        assert (first, bool(others)) == (name, True)


def test_a_lesson_is_found_by_its_tag_its_agent_and_the_goal_behind_it(bench):
    bench.learn(
        goal({"text": "Always pin the image.", "tags": ["Größe"]}, goal_id="build/1", agent="packer"),
        goal("Never restart at noon.", goal_id="build/10"),
    )
    browser = signed_in(bench)
    searches = {"GRÖSSE": ["guard-1"], "packer": ["guard-1"], "build/1": ["guard-1"], "build/10 noon": ["guard-2"]}
    assert {it: found(browser, "lessons", it) for it in searches} == searches


def test_lessons_are_filtered_by_what_they_are_and_show_what_they_match_and_how_they_did(bench):
    bench.learn(goal("Never run `git push --force`.", "Always pin the image.", "Never restart at noon."))
    sync = {"tool": "bash", "input": "shopctl sync", "output": "Error: the cache is stale", "ok": False}
    bench.learn(goal(project="shop", steps=[sync, {"tool": "bash", "input": "shopctl sync --fresh"}]))
    bench.post("lessons/guard-1/block")
    bench.post("lessons/guard-2/pin")
    bench.post("lessons/guard-3/wrong", said_by="agent", reason="Noon is quiet.")
    browser = signed_in(bench)
    assert {it: found(browser, "lessons", only=it) for it in ("blocking", "pinned", "doubted", "fixes")} == {
        "blocking": ["guard-1"],
        "pinned": ["guard-2"],
        "doubted": ["guard-3"],
        "fixes": ["rb-1"],
    }
    shown = words_of(browser.get("/ui/lessons"))
    assert "Any status 4 Active 4 Any kind Guardrails 3 Blocking 1 Pinned 1 In doubt 1 Fixes 1" in shown
    for words in ("Blocks git push --force", "Noon is quiet.", "the cache is stale", "worked in 1 of 1 run"):
        assert words in shown
    bench.post("lessons/guard-1/retire")
    assert "Any status 2 Active 1 Retired 1 Any kind Guardrails 1 In doubt 1" in words_of(
        browser.get("/ui/lessons?q=never&status=active")
    )


def test_beliefs_are_filtered_and_their_history_shows_each_source(bench):
    def claim(text, value, source):
        return {"claim": text, "truth_value": value, "confidence": 0.9, "source": source, "evidence": '{"ok": true}'}

    disputed = 'The "Ärzte": list is sorted'
    claims = [claim(disputed, "T", "docs"), claim(disputed, "F", "probe"), claim("It builds", "T", "ci")]
    bench.learn({"type": "beliefs.observed", "claims": claims})
    browser = signed_in(bench)

    def listed(**params):
        return texts_in(browser.get("/ui/beliefs", params=params), r'href="/ui/beliefs/[^>]*>([^<]*)')

    assert listed(only="escalated") == listed(q="ärzte") == listed(only="C") == [disputed]
    assert (len(listed()), listed(only="escalated", q="builds")) == (2, [])
    [name] = [it["id"] for it in bench.get("beliefs", escalated=True)]
    history = words_of(browser.get(f"/ui/beliefs/{name}")).partition("History")[2]
    assert 'T 0.9 from docs (cites {"ok": true}); F 0.9 from probe (cites {"ok": true})' in history


@on_sqlite
def test_a_filter_keeps_the_search_and_starts_the_list_again(bench):
    bench.learn(goal(*(f"Never restart host {number} at noon." for number in range(31)), project="shop"))
    page = signed_in(bench).get("/ui/lessons?q=noon&offset=30")
    links = texts_in(page, r'href="(/ui/lessons\?[^"]*)"')
    assert "/ui/lessons?namespace=default&q=noon&status=active" in links
    assert "/ui/lessons?namespace=default&project=shop&q=noon" in links


def test_a_search_that_stops_counting_says_so_and_still_reaches_its_end(bench, monkeypatch):
    monkeypatch.setattr(goals, "MAX_COUNTED", 32)
    bench.accept(*(goal(goal_id=f"work-{number}") for number in range(40)), goal(goal_id="work"))
    browser = signed_in(bench)
    first, last = (words_of(browser.get(f"/ui/goals?q=work&offset={it}")) for it in (0, 30))
    assert ("1–30 of more than 32" in first, "31–41 of 41" in last) == (True, True)
    assert "41 goals reported" in words_of(browser.get("/ui/goals"))
