import json
import re
from datetime import timedelta

import pytest
from sqlalchemy import update

from hotwash.stream import STREAM
from tests.support.bench import goal
from tests.support.dashboard import signed_in, texts_in, words_of
from tests.support.database import on_sqlite
from tests.support.predictions import formed
from workers.delivery.jobs import enqueue_once
from workers.delivery.kinds import CONSULT_MODEL
from workers.delivery.tables import jobs
from workers.hypotheses.accuracy.responses import AccuracyReport
from workers.interfaces.pages.accuracy import accuracy_page
from workers.judgement.llm import causes
from workers.lessons.lifecycle import load_all, merge
from workers.store.sql import DatabaseClock


def shown(bench, path):
    page = signed_in(bench).get(path)
    assert page.status_code == 200, page.text
    return words_of(page)


@on_sqlite
def test_work_that_waits_for_the_model_is_never_all_caught_up(bench):
    bench.learn(goal())
    assert "all caught up" in shown(bench, "/")
    with bench.store.write() as connection:
        enqueue_once(connection, CONSULT_MODEL, namespace="default")
        waits = {"waits_for": causes.KEY.reason, "due_at": DatabaseClock() + 600}
        connection.execute(update(jobs).filter_by(task=CONSULT_MODEL.task).values(waits))
    overview = shown(bench, "/")
    assert "all caught up" not in overview
    assert "Waiting for the model 1 job" in overview
    assert causes.KEY.cure in overview


@on_sqlite
def test_an_empty_namespace_keeps_its_first_steps_beside_anothers_backlog(bench):
    bench.redis.xadd(STREAM, {"json": json.dumps(goal(namespace="busy"))})
    overview = shown(bench, "/?namespace=default")
    for words in ("Unread messages 0 other namespaces have 1", "all caught up", "No agent has reported a goal"):
        assert words in overview


def test_the_overview_counts_goals_by_local_day_and_words_the_payoff(make_diary):
    diary = make_diary(timezone="Asia/Tokyo")
    failing = {"tool": "bash", "input": "shopctl sync", "output": "Error: the cache is stale", "ok": False}
    for hours_ago, status in [(0, "completed"), (20, "failed"), (22, "uncertain"), (200, "failed"), (800, "failed")]:
        at = diary.now - timedelta(hours=hours_ago)
        diary.bench.learn(goal(at=at, status=status, project="shop", steps=[failing, {"tool": "read"}]))
    page = signed_in(diary.bench).get("/")
    assert [it for it in texts_in(page, "<g><title>([^<]*)") if not it.endswith("0 completed, 0 failed")] == [
        "2026-02-22: 0 completed, 1 failed",
        "2026-03-01: 0 completed, 0 failed, 1 uncertain",
        "2026-03-02: 1 completed, 1 failed",
    ]
    assert "33.3 in 100 tool calls failed with an error that their project had met before (2 of 6)." in words_of(page)


def test_two_agents_with_one_goal_id_each_have_their_own_trail(bench):
    bench.learn(*(goal(goal_id="g", agent=agent, title=f"Work of {agent}") for agent in ("ada", "bob")))
    browser = signed_in(bench)
    trails = map(browser.get, texts_in(browser.get("/ui/goals"), 'class="quiet" href="([^"]*)"'))
    assert [texts_in(it, "<h[12]>([^<]*)") for it in trails] == [["Work of bob"], ["Work of ada"]]
    both = browser.get("/ui/goal?id=g")
    assert texts_in(both, "<h[12]>([^<]*)") == ["g", "Work of bob", "Work of ada"]
    assert "2 agents have used this id" in words_of(both)
    assert browser.get("/ui/goal?id=g&agent=eve").status_code == 404


def test_a_trail_says_what_has_become_of_its_lessons(bench):
    texts = ["Always pin the image.", "Never use latest.", "Never restart at noon.", "Always test.", "Always lint."]
    bench.learn(goal(*texts, goal_id="g"), goal("Always mail Bob.", goal_id="mail", origin="external-content"))

    def since(goal_id):
        return [(it["since"], it["merged_into"]) for it in bench.decisions(goal_id, "lessons")]

    assert since("g") + since("mail") == [(None, None)] * 6
    with bench.store.change("default") as change:
        survivor, duplicate, *_ = load_all(change)
        merge(change, duplicate, survivor, judge="local entailment")
    bench.post("lessons/guard-3/retire", reason="noon is quiet")
    bench.post("lessons/guard-4/edit", text="Always test twice.")
    bench.post("lessons/guard-6/approve")
    untouched, merged, retired, edited, _ = since("g")
    assert untouched == (None, None)
    assert merged == ("This lesson is now merged, as it says the same as guard-1, by local entailment.", "guard-1")
    assert retired[0].startswith("This lesson is now retired")
    assert "It has been edited" in edited[0]
    assert since("mail")[0][0].startswith("This lesson is now active")
    page = shown(bench, "/ui/goal?id=g")
    assert all(it in page for it in (f"{merged[0]} See guard-1", retired[0], edited[0]))


def test_a_trail_shows_what_its_goal_was_told(bench):
    bench.learn(goal("Always pin the base image."))
    for name, query in [("told", "Pin the base image"), ("untold", "Water the plants")]:
        bench.learn(goal(goal_id=name, briefing_id=bench.post("recall", query=query)["briefing_id"]))
    bench.learn(goal(goal_id="lost", briefing_id="gone"))
    assert "What it was told Always pin the base image. guard-1" in shown(bench, "/ui/goal?id=told")
    assert "It asked for lessons, and none applied." in shown(bench, "/ui/goal?id=untold")
    assert "no longer keeps" in shown(bench, "/ui/goal?id=lost")


@on_sqlite
def test_calibration_leads_with_overconfidence_that_a_mean_hides(bench):
    forecasts = [
        {"claim": f"Claim {confidence} {number}", "confidence": confidence, "outcome": number < came_true}
        for confidence, came_true in [(0.9, 120), (0.1, 80)]
        for number in range(200)
    ]
    bench.post("hypotheses/import", forecasts=forecasts)
    report = accuracy_page(AccuracyReport.model_validate(bench.get("accuracy")))
    for page in (signed_in(bench).get("/ui/calibration").text, report):
        assert "overconfident" in page.partition("<section>")[2].partition("</section>")[0]
    assert "“nobody” has made no prediction" in shown(bench, "/ui/calibration?agent=nobody")


def test_every_list_gives_its_count_and_can_be_paged_to_its_end(bench):
    numbers = range(31)
    bench.learn(
        *(goal(f"Never restart host {it}.", goal_id="g", id=str(it), project=f"p{it}") for it in numbers),
        *(formed(f"open-{it}") for it in numbers),
        {
            "type": "beliefs.observed",
            "claims": [{"claim": f"Host {it} is up", "truth_value": "T", "confidence": 0.9} for it in numbers],
        },
    )
    bench.post("aspirations", title="Move house", goals=[f"Pack box {it}" for it in numbers])
    bench.learn(*(goal(goal_id=f"own-{it}", aspiration_id=f"asp-{it}", outcome_class="routine") for it in range(30)))
    bench.learn(*(goal(f"Always mail host {it}.", origin="external-content", project="p0") for it in numbers))
    browser = signed_in(bench)
    lists = {
        "goals?q=restart&offset": 31,
        "goals?q=box&filed_offset": 31,
        "goal?id=g&offset": 31,
        "lessons?status=active&offset": 31,
        "projects?offset": 31,
        "aspirations?offset": 31,
        "aspiration?id=hw-asp-1&offset": 31,
        "beliefs?q=host&offset": 31,
        "calibration?offset": 31,
        "notices?offset": len(bench.notices()),
    }
    for address, total in lists.items():
        pages = [browser.get(f"/ui/{address}=0")]
        while following := texts_in(pages[-1], 'rel="next" href="([^"]*)"'):
            pages.append(browser.get(following[0]))
        ranges = [re.search(rf"(\d+)–(\d+) of {total}\b", words_of(it)).groups() for it in pages]
        assert [it for first, last in ranges for it in range(int(first), int(last) + 1)] == [*range(1, total + 1)]
        assert words_of(browser.get(f"/ui/{address}=999")) == words_of(pages[-1]), address


def test_projects_are_listed_with_their_lessons_goals_and_last_activity(diary):
    bench, long_name = diary.bench, "x" * 300
    diary.goal(days_ago=3, project=" shop ", findings={"lessons": ["Never restart at noon."]})
    diary.goal(days_ago=2, project="shop")
    diary.goal(days_ago=5, project=7)
    diary.goal(days_ago=6, project=long_name)
    diary.goal(project={"name": "not one"}, steps=[{"tool": "x", "input": {"project": "shop"}}])
    bench.learn(goal(project="elsewhere", namespace="other"))
    bench.post("goals", goals=["Write a post"], project="blog")
    page = shown(bench, "/ui/projects")
    assert "blog 0 0 1 just now shop 1 2 0 2 days ago 7 0 1 0 5 days ago xxx" in page
    assert "4 projects" in page
    for name, reported in [("shop", "2 goals"), ("7", "1 goal"), (long_name, "1 goal")]:
        assert f"{reported} reported by agents" in shown(bench, f"/ui/goals?project={name}")


def test_an_aspiration_shows_its_progress_and_each_goal_has_a_page(bench):
    steps = ["Pack", {"title": "Drive", "blocked_by": ["Pack"]}, "Unpack"]
    bench.post("aspirations", title="Move house", motivation="The lease ends.", project="home", goals=steps)
    bench.learn(goal(goal_id="hw-3"))
    assert "Move house active hw-asp-1 home 1 of 3 goals done" in shown(bench, "/ui/aspirations?project=home&q=LEASE")
    assert "No aspiration matches." in shown(bench, "/ui/aspirations?project=shop")
    page = shown(bench, "/ui/aspiration?id=hw-asp-1")
    for words in ("The lease ends.", "Drive open hw-2 medium priority waits for hw-1", "Unpack completed"):
        assert words in page
    assert "No agent has reported on it yet." in shown(bench, "/ui/goal?id=hw-1")


@on_sqlite
@pytest.mark.parametrize(
    ("path", "status"),
    [("/ui/nothing", 404), ("/ui/goal/a/b", 404), ("/ui/logout", 405), ("/ui/aspiration?id=x", 404), ("/ui/goal", 422)],
)
def test_an_address_with_no_page_gets_a_page_that_says_so(bench, path, status):
    page = signed_in(bench).get(path)
    assert (page.status_code, "Back to the overview" in page.text) == (status, True)


@on_sqlite
def test_ui_leads_to_the_overview_and_the_apis_errors_stay_json(bench):
    browser = signed_in(bench)
    assert [browser.get(f"{it}?namespace=shop").url for it in ("/ui", "/ui/")] == [
        "http://testserver/?namespace=shop"
    ] * 2
    assert bench.http.get("/v1/nothing").json() == {"detail": "Not Found"}
