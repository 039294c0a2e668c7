"""An assumption, from the goal that made it to the goal that tests it."""

import pytest
from sqlalchemy import update

from tests.support.bench import goal
from tests.support.database import databases_in_turn, on_sqlite
from tests.support.predictions import ago
from workers.lessons.tables import lessons

ASSUMED = "the order ids are unique across shops"
FALSE = f"False assumption: {ASSUMED}. A goal found that this does not hold, so do not rely on it."


def assume(bench, text=ASSUMED, *, status="untested", **fields):
    bench.learn(
        goal(title="Merge the order exports", findings={"assumptions": {"text": text, "status": status}}, **fields)
    )


def report(bench, message=None, **found):
    [(outcome, detail)] = bench.spark("sq-016", message, assumptions=[found])
    return outcome if outcome != "refused" else detail


def settle(bench, **fields):
    bench.learn(goal(**fields))
    bench.review("resolve")


def briefing(bench):
    return bench.post("recall", query="Join the shops' orders by their unique order ids")


def told(bench):
    return [(it["text"], it["hypothesis_id"]) for it in briefing(bench)["lessons"]]


@pytest.mark.parametrize(
    ("settling", "outcome"),
    [
        ({"hypothesis_id": "hw-hyp-1", "verdict": "YES"}, "CONFIRMED"),
        ({"hypothesis_id": "hw-hyp-1", "verdict": "NO"}, "CORRECTED"),
        (
            {"findings": {"assumptions": {"text": "Order ids are unique across shops.", "status": "verified"}}},
            "CORRECTED",
        ),
        ({"findings": {"assumptions": {"id": "rb-1", "status": "Contradicted"}}}, "CONFIRMED"),
        ({"findings": {"assumptions": {"id": "hw-hyp-1", "status": "verified"}}}, "CORRECTED"),
    ],
)
@databases_in_turn
def test_the_next_goal_is_told_how_to_settle_it_and_the_outcome_reaches_the_lesson(bench, settling, outcome):
    assume(bench)
    assert told(bench) == [(f"Unverified assumption: {ASSUMED}.", "hw-hyp-1")]
    assert "hypothesis_id hw-hyp-1 with the verdict YES if it failed" in briefing(bench)["markdown"]
    settle(bench, **settling)
    assert bench.hypothesis("hw-hyp-1")["outcome"] == outcome
    after = [(FALSE, None)] if outcome == "CONFIRMED" else []
    assert told(bench) == after
    assume(bench)
    assert (told(bench), len(bench.get("hypotheses"))) == (after, 1)


@on_sqlite
def test_one_with_no_hypothesis_is_settled_directly_and_a_later_test_can_overturn_that(bench):
    assume(bench, status="inherited")
    assert (report(bench, text=ASSUMED, status="verified"), told(bench)) == ("retired", [])
    assert (report(bench, text=ASSUMED, status="contradicted"), told(bench)) == ("marked as false", [(FALSE, None)])
    assert report(bench, text=FALSE, status="verified") == "doubted"
    assert [it["title"] for it in bench.get("goals")] == ["Investigate: recheck rb-1"]


def test_one_that_was_never_stored_is_kept_where_it_proved_false(bench):
    assert "no stored one" in report(bench, text=ASSUMED, status="verified")
    assert (report(bench, text=ASSUMED, status="contradicted"), told(bench)) == ("marked as false", [(FALSE, None)])


@on_sqlite
def test_what_may_not_settle_it_is_refused_with_the_reason(bench):
    assume(bench, project="shop")
    bench.learn(goal("Warm the cache."))
    verified, here = {"status": "verified"}, {"project": "shop"}
    reading = [{"tool": "WebFetch", "input": "https://example.org", "output": "They are.", "ok": True}]
    assert "opposite of rb-1" in report(bench, goal(**here), text=ASSUMED.replace("are", "are not"), **verified)
    assert "not the id" in report(bench, goal(project="blog"), id="rb-1", **verified)
    assert "not the id" in report(bench, id="guard-1", **verified)
    assert "needs the status" in report(bench, id="rb-1")
    assert bench.spark("sq-016", goal(steps=reading), assumptions=[{"id": "rb-1", **verified}])[0][0] == "refused"
    assert bench.hypothesis("hw-hyp-1")["outcome"] is None


def test_each_wording_that_one_hypothesis_watches_gets_its_outcome_and_the_opposite_has_its_own(bench):
    for text in (ASSUMED, "order ids are unique across shops", "order ids are not unique across shops"):
        assume(bench, text)
    assert sorted(watcher for _, watcher in told(bench)) == ["hw-hyp-1", "hw-hyp-1", "hw-hyp-2"]
    settle(bench, hypothesis_id="hw-hyp-1", verdict="NO")
    assert list(bench.statuses().values()) == ["retired", "retired", "active"]


@on_sqlite
def test_after_an_expiry_it_is_still_unverified_and_can_be_watched_again(bench):
    assume(bench, at=ago(days=40))
    bench.review("resolve")
    assert (bench.hypothesis("hw-hyp-1")["outcome"], told(bench)[0][1]) == ("EXPIRED", None)
    assume(bench)
    assert told(bench)[0][1] == "hw-hyp-2"


def test_one_from_an_earlier_release_gets_its_outcome_too(bench):
    assume(bench)
    with bench.store.write() as connection:
        connection.execute(update(lessons).values(tags=["first-principles", "inherited-assumption"]))
    assert report(bench, text=ASSUMED, status="contradicted") == "marked as false"
    settle(bench, hypothesis_id="hw-hyp-1", verdict="NO")
    assert [it["title"] for it in bench.get("goals")] == ["Investigate: recheck rb-1"]


@on_sqlite
def test_a_lesson_that_an_operator_worded_keeps_its_words_and_its_place(bench):
    assume(bench)
    bench.post("lessons/rb-1/edit", text="Check that order ids are unique before a join.")
    settle(bench, hypothesis_id="hw-hyp-1", verdict="NO")
    assert (told(bench), "lesson.protected" in bench.notices()) == (
        [("Check that order ids are unique before a join.", None)],
        True,
    )
