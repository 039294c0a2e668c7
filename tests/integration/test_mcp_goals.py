"""The queue and aspirations, through MCP."""

from functools import partial

import pytest

from hotwash import HotwashError
from hotwash.mcp.tools.common import MAX_LISTED
from tests.support.database import on_sqlite
from tests.support.mcp_tools import call_tool

pytestmark = on_sqlite


@pytest.fixture
def call(bench):
    return partial(call_tool, bench)


def titles(answer):
    return [it["title"] for it in answer["goals"]]


def test_goals_are_added_and_listed_by_what_can_be_done_now(bench, call):
    added = call("add_goals", goals=["Build", {"Title": "Ship", "blocked_by": "Build", "priority": "high", "due": 1}])
    assert (added["goals"][1]["blocked_by"], "'goals.due' was left out" in added["warnings"][0]) == (["hw-1"], True)
    assert (titles(call("list_goals")), titles(call("list_goals", which="queued"))) == (["Build"], ["Ship", "Build"])
    call("report_goal", title="Build", goal_id="hw-1")
    bench.work()
    assert [titles(call("list_goals", which=it)) for it in ("ready", "all")] == [["Ship"], ["Ship", "Build"]]
    with pytest.raises(HotwashError, match="Goal 2: title is required"):
        call("add_goals", goals=["Tag", {"description": "No title."}])


def test_a_long_queue_comes_a_page_at_a_time(call):
    assert call("add_goals", goals=[f"Step {number}" for number in range(MAX_LISTED + 1)])["more"]
    first, second = call("list_goals"), call("list_goals", offset=MAX_LISTED)
    assert (len(first["goals"]), first["more"], len(second["goals"]), "more" in second) == (50, True, 1, False)


def test_many_aspirations_come_a_page_at_a_time(call, monkeypatch):
    monkeypatch.setattr("hotwash.mcp.tools.common.MAX_LISTED", 1)
    names = [call("aspirations", action="add", title=title)["id"] for title in ("Speed up search", "Hire a tester")]
    pages = [call("aspirations", offset=offset) for offset in (0, 1)]
    assert [(it["aspirations"][0]["id"], "more" in it) for it in pages] == [(names[0], True), (names[1], False)]


def test_an_aspiration_is_reviewed_only_once_it_is_complete(bench, call):
    name = call("aspirations", action="add", title="Speed up search", goals="Add an index", category="search")["id"]
    review = {"action": "review", "aspiration_id": name, "findings": {"aspirations": "Speed up checkout"}}
    with pytest.raises(HotwashError, match="is active, with 1 goals open"):
        call("aspirations", **review)
    call("report_goal", title="Add an index", goal_id="hw-1")
    bench.work()
    assert [it["subject_id"] for it in call("standing")["notices"] if it["kind"] == "aspiration.completed"] == [name]
    assert call("aspirations", **review)["warnings"] == []
    bench.work()
    listed = call("aspirations", closed=True)["aspirations"]
    assert [(it["title"], it["status"]) for it in listed] == [
        ("Speed up search", "completed"),
        ("Speed up checkout", "active"),
    ]


def test_an_action_names_what_it_lacks_and_what_it_leaves_out(call):
    with pytest.raises(HotwashError, match="title is required for the action 'add'"):
        call("aspirations", action="add", motivation="Why")
    added = call("aspirations", action="add", title="Speed up search", summary="Soon.")
    assert (titles(added), added["warnings"]) == (
        ["Plan: Speed up search"],
        ["'summary' was left out, as the action 'add' does not take it"],
    )
    call("aspirations", action="drop", aspiration_id=added["id"])
    assert call("aspirations", action="show", aspiration_id=added["id"])["status"] == "dropped"
    assert call("aspirations")["aspirations"] == call("list_goals")["goals"] == []
