"""What a project and a session are told."""

import pytest

from tests.support.bench import goal
from tests.support.database import on_sqlite

TASK = "Renew the TLS certificate"
RULE = "Always reload nginx after renewing the TLS certificate."
LOG = "\n".join(
    f"10:{it:02}:11 INFO worker-{it % 4} finished thumbnail batch {it} in {100 + it} ms" for it in range(40)
)


def texts(bench, query=TASK, **options):
    return [it["text"] for it in bench.recall(query, **options)]


def test_a_project_is_told_its_own_lessons_and_those_that_hold_everywhere(bench):
    lessons = {
        project: f"Always renew the TLS certificate by {how}."
        for project, how in (("shop", "hand"), ("blog", "cron"), (None, "May"))
    }
    bench.learn(*(goal(text, title=TASK, project=project) for project, text in lessons.items()))
    assert set(texts(bench, project="shop")) == {lessons["shop"], lessons[None]}
    assert (texts(bench, project="new"), set(texts(bench))) == ([lessons[None]], set(lessons.values()))


@on_sqlite
def test_lessons_of_two_projects_neither_merge_nor_contest(make_bench, embeddings, entailment):
    bench = make_bench(embedding_model=embeddings, entailment_model=entailment)
    rules = [("shop", "Always run the dev server on port 3000."), ("blog", "Always run the dev server on port 4000.")]
    bench.learn(
        *(goal(text, title="Start the dev server", project=project, session_id=project) for project, text in rules)
    )
    assert set(bench.statuses().values()) == {"active"}
    assert texts(bench, "Start the dev server", project="shop", session_id="shop") == [rules[0][1]]


@pytest.mark.parametrize(
    ("text", "notices"),
    [(RULE, ["lesson.shared"]), ("Never run npm install in this repo.", []), ("Never edit src/schema.py.", [])],
)
def test_the_operator_is_asked_to_share_what_two_projects_reach(bench, text, notices):
    bench.learn(goal(text, project="shop"))
    bench.learn(goal(text, project="blog"))
    assert ([it["support"] for it in bench.get("lessons")], bench.notices()) == ([1, 1], notices)


@on_sqlite
def test_a_project_strengthens_the_same_words_where_they_hold_everywhere(bench):
    bench.learn(goal(RULE))
    bench.learn(goal(RULE, project="shop"))
    assert [(it["support"], it["project"]) for it in bench.get("lessons")] == [(2, None)]


def test_a_session_is_told_each_thing_once_until_it_loses_its_context(bench):
    bench.learn(goal(RULE, title=TASK, session_id="teacher"))
    asked = [{}, {}, {"new_context": True}, {}]
    assert [texts(bench, session_id="s", **it) for it in asked] == [[RULE], [], [RULE], []]
    assert (texts(bench, session_id="teacher"), texts(bench, session_id="s", agent="other")) == ([], [RULE])
    assert texts(bench) == texts(bench) == [RULE]


@on_sqlite
def test_a_pinned_lesson_comes_once_as_a_session_starts(bench):
    bench.post("remember", text="Write British English.", pin=True, project="shop")
    start = bench.post("recall", new_context=True, session_id="s", project="shop")
    assert ("British" in start["markdown"], texts(bench, "Write English", session_id="s", project="shop")) == (True, [])
    assert texts(bench, "yes", session_id="with-no-start-event", project="shop") == ["Write British English."]
    assert texts(bench, "yes", session_id="elsewhere", project="blog") == []


@on_sqlite
def test_a_briefing_gives_each_date_and_a_sessions_leaves_out_what_is_for_people(make_bench, embeddings):
    bench = make_bench(embedding_model=embeddings)
    bench.learn(goal(RULE, goal_id="g-77", title=f"{TASK} for the shop", at="2026-03-02T10:00:00Z"))
    full, lean = (bench.post("recall", query=TASK, **it)["markdown"] for it in ({}, {"session_id": "s"}))
    assert [(it in full, it in lean) for it in ("2026-03-02", "g-77", "(0.")] == [
        (True, True),
        (True, False),
        (True, False),
    ]


@on_sqlite
@pytest.mark.parametrize("session_id", [None, "s"])
def test_a_request_is_found_beside_a_pasted_log_and_a_bare_reply_finds_nothing(make_bench, embeddings, session_id):
    bench = make_bench(embedding_model=embeddings)
    bench.learn(goal(RULE, title=TASK), goal("Always flush the cache.", title="yes"), goal("Always count.", title="1."))
    request = "Now renew the TLS certificate for the shop."
    for number, query in enumerate([f"{request}\n\n{LOG}", f"{LOG}\n\n{request}", f"{LOG * 9}\n{request}"]):
        assert texts(bench, query, session_id=session_id and f"s{number}") == [RULE]
    assert [texts(bench, it, session_id=session_id) for it in ("yes", "1.", "ok, go ahead")] == [[], [], []]


@on_sqlite
def test_a_request_needs_a_query_and_may_have_odd_new_fields(bench):
    assert "query is required" in bench.http.post("/v1/recall", json={}).text
    assert bench.recall(TASK, project={"id": 1}, session_id=[2]) == []
