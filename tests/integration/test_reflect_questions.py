"""The open questions, against a scripted model. That proves the plumbing and the gates, and not a model's answers."""

import json

import pytest

from tests.support.database import on_sqlite
from tests.support.scripted_model import Failure

REPORT = "I compared both ledgers in a spreadsheet before posting, and that settled the totals."
LESSON = "Compare both ledgers in a spreadsheet before posting the totals."
PRACTICE = {
    "question": "practice",
    "title": "Script the ledger comparison",
    "problem": "Both ledgers are compared in a spreadsheet each time",
    "change": "Write a script that compares them.",
}


@pytest.fixture
def diary(make_diary, model):
    diary = make_diary(**model.settings)
    diary.session(days_ago=20)
    return diary


def close_the_books(diary, **fields):
    for day in (3, 2):
        diary.goal(
            day, goal_id=f"books-{day}", title="Close the books", summary=REPORT, outcome_class="routine", **fields
        )


def asked(model):
    data = (json.loads(it["messages"][1]["content"]) for it in model.requests)
    return [it for it in data if "records" in it]


def answers(model, *given, cite=lambda numbers: numbers, quote="compared both ledgers", otherwise=None):
    """Answer the open questions by citing each record of the books, and accept all of the rules' candidates."""

    def script(request):
        data = json.loads(request["messages"][1]["content"])
        if isinstance(data, list):
            return {"verdicts": [{"candidate": it["candidate"], "verdict": "accept"} for it in data]}
        if "records" not in data:
            return {"lessons": []}
        numbers = cite([it["record"] for it in data["records"] if it.get("goal") == "Close the books"])
        evidence = [{"record": it, "quote": quote} for it in numbers]
        return otherwise or {"answers": [{**it, "evidence": evidence} for it in given]}

    model.script = script


@on_sqlite
def test_a_sound_answer_becomes_a_question_once_and_an_empty_run_asks_nothing(diary, model):
    close_the_books(diary, cost_usd=1)
    answers(model, PRACTICE)
    [question] = diary.raised()
    assert (question["title"], question["judged_by"], question["tier"]) == (PRACTICE["title"], "model", 2)
    assert question["consequence"] == "It shows in 2 records of 2 sessions, which cost $2.00."
    assert (diary.reflect()["verdict"], diary.reflect(quick=True)["state"], len(model.requests)) == ("EMPTY", "done", 1)
    answers(model, {**PRACTICE, "title": "Automate it", "problem": "Ledgers get compared manually"})
    diary.wait(days=4)
    diary.session()
    diary.tick()
    assert [it["status"] for it in diary.bench.get("proposals")] == ["expired"]
    assert diary.bench.get("reflections")[0]["rulings"][0]["reason"] == question["id"]


@on_sqlite
@pytest.mark.parametrize(
    ("changes", "script", "reason"),
    [
        ({}, {"cite": lambda it: [*it, 10**30]}, "no-evidence"),
        ({}, {"cite": lambda _: [900, 901]}, "no-evidence"),
        ({}, {"quote": "the ledgers never agreed"}, "no-evidence"),
        ({"question": "spending"}, {}, "no-evidence"),
        ({}, {"cite": lambda it: it[:1]}, "weak-recurrence"),
        ({"change": "N/A"}, {}, "not-actionable"),
    ],
)
def test_an_answer_meets_the_gates(diary, model, changes, script, reason):
    close_the_books(diary, cost_usd=1)
    answers(model, PRACTICE | changes, **script)
    assert (diary.reasons(), diary.bench.get("proposals")) == ([reason], [])


@on_sqlite
def test_outside_text_in_the_prompt_makes_any_answer_tier_three(diary, model):
    close_the_books(diary)
    diary.goal(2, title="Read the inbox", origin="external-content", outcome_class="routine")
    answers(model, PRACTICE, {**PRACTICE, "question": "preference", "title": "Tell it", "lesson": LESSON})
    assert diary.reflect()["outcomes"] == ["proposed PROP-001", "quarantined rb-1"]


@on_sqlite
def test_the_model_is_not_shown_a_goal_that_reflection_filed(diary, model):
    close_the_books(diary)
    answers(model, PRACTICE)
    filed = diary.bench.post(f"proposals/{diary.raised()[0]['id']}/accept")["goal"]
    diary.goal(goal_id=filed, title=PRACTICE["title"], outcome_class="routine")
    diary.wait(days=1)
    diary.reflect()
    assert [it["goal"] for it in asked(model)[1]["records"]] == ["Close the books"] * 2


@on_sqlite
@pytest.mark.parametrize(
    ("reply", "note"),
    [
        ("Turtles.", "no usable answer"),
        (Failure(400), "no usable answer"),
        (Failure(429, {"Retry-After": "600"}), "wait"),
    ],
)
def test_a_model_that_fails_the_questions_loses_nothing_of_the_rules(diary, model, reply, note):
    diary.sessions(2, "The VPN drops every few minutes")
    answers(model, otherwise=reply)
    run = diary.reflect()
    assert (run["state"], len(diary.bench.get("proposals")), diary.bench.get("dead")) == ("done", 1, [])
    assert note in run["notes"][-1]


@on_sqlite
def test_a_lesson_that_the_agent_taught_too_outlives_one_source(diary, model):
    close_the_books(diary)
    answers(model, {**PRACTICE, "lesson": LESSON})
    diary.reflect()
    diary.goal(findings={"lessons": [LESSON]})
    diary.bench.work()
    diary.bench.post("forget", goal_id="books-2")
    assert [(it["judged_by"], it["support"]) for it in diary.bench.get("lessons")] == [("agent", 1)]


def test_a_lesson_is_drawn_once_and_goes_with_any_of_its_sources(diary, model):
    close_the_books(diary)
    answers(model, {**PRACTICE, "lesson": LESSON})
    assert diary.reflect()["outcomes"] == ["learned rb-1"]
    assert [(it["text"], it["judged_by"], it["support"]) for it in diary.bench.get("lessons")] == [(LESSON, "model", 2)]
    assert [it["record_id"] for it in diary.bench.decisions("books-2", "reflection")] == ["rb-1"]
    diary.session()
    answers(model, {**PRACTICE, "title": "Again", "lesson": "Totals are settled once both ledgers are compared."})
    assert diary.reasons() == ["covered-by-memory"]
    diary.bench.post("forget", goal_id="books-2")
    assert diary.bench.get("lessons") == []
