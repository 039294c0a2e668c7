"""A plan survives the loose ways in which agents word it, and filler sets off nothing."""

import pytest

from tests.integration.test_plans import Queue, discovers
from tests.support.database import on_sqlite
from tests.support.mcp_tools import call_tool
from workers.admin.deciding.inbox import count_waiting
from workers.interfaces.cli.backlog_files import read_backlog
from workers.spark.handlers.substance import only_declines


@pytest.fixture
def queue(bench, monkeypatch):
    return Queue(bench, monkeypatch)


def plan(queue, *steps):
    queue.bench.post("aspirations", title="Move the files")
    queue.report(queue.claim(), **discovers(*steps))


@on_sqlite
def test_a_step_may_name_another_loosely_by_its_number_or_by_its_own_id(queue):
    plan(
        queue,
        {"text": "Delete", "blocked_by": 2},
        {"text": "Switch", "blocked_by": "Step 3"},
        {"text": "Compare", "blocked_by": "c"},
        {"text": "Copy", "id": "C", "blocked_by": "list the files."},
        "List the files",
    )
    assert queue.work_off() == ["List the files", "Copy", "Compare", "Switch", "Delete"]


@on_sqlite
def test_a_plan_with_no_steps_is_announced_and_can_be_reported_again(queue):
    plan(queue, "No further steps are needed.")
    assert (len(queue.notices("aspiration.unplanned")), queue.progress()) == (1, [("active", 1, 0)])
    queue.report("hw-1", **discovers("Copy"))
    assert (queue.work_off(), queue.progress()) == (["Copy"], [("completed", 2, 0)])
    assert len(queue.notices("aspiration.unplanned")) == 1
    assert "aspiration.unplanned" in [it["kind"] for it in queue.bench.get("agents/standing")["notices"]]


def test_a_failed_step_is_stuck_only_once_its_stepping_stone_has_failed_too(queue):
    def stuck():
        with queue.bench.store.read() as connection:
            return queue.bench.get("aspirations")[0]["goals_stuck"], count_waiting(connection, "default")["inbox"]

    plan(queue, "Copy")
    queue.report(queue.claim(), status="failed", findings={"stepping_stones": ["Copy one folder"]})
    assert stuck() == (0, 0)
    queue.report(queue.claim(), status="failed")
    assert stuck() == (1, 1)


@on_sqlite
def test_an_aspiration_does_not_wait_for_a_prediction_to_fall_due(queue):
    plan(queue, "Copy")
    queue.report(queue.claim(), findings={"predictions": [{"text": "The disk will fill by May.", "horizon": "long"}]})
    assert (queue.progress(), queue.statuses()[-1]) == ([("completed", 2, 0)], "open")


@on_sqlite
def test_outside_content_cannot_hold_up_a_goal_in_the_queue(queue):
    [name] = queue.add("Deploy")
    queue.report("web", origin="external-content", **discovers("Wire money", {"text": "Deploy", "blocked_by": 1}))
    assert queue.claim() == name


@on_sqlite
def test_an_unknown_field_refuses_an_addition_and_names_the_nearest(queue):
    for path, body, nearest in [
        ("goals", {"goals": [{"title": "Copy", "blockd_by": "List"}]}, "blocked_by"),
        ("goals", {"goals": "Copy", "aspiration": "hw-asp-1"}, "aspiration_id"),
        ("aspirations", {"title": "Move", "motive": "Cost"}, "motivation"),
    ]:
        refused = queue.call(path, **body)
        assert (refused.status_code, f"known one is '{nearest}'" in refused.text) == (422, True)
    assert (queue.statuses(), queue.progress()) == ([], [])


@on_sqlite
def test_an_uncertain_report_warns_that_its_goal_stays_open(queue):
    [name] = queue.add("Copy")
    [warning] = call_tool(queue.bench, "report_goal", goal_id=name, title="Copy", status="uncertain")["warnings"]
    assert warning.startswith(f"{name} stays open")


@on_sqlite
def test_filler_sets_off_nothing(queue):
    filler = {
        "discoveries": ["No follow-up work needed."],
        "aspirations": ["No new initiatives at this time"],
        "predictions": ["There are no predictions to report."],
        "assumptions": ["No assumptions were made", "Everything works as expected"],
        "gaps": ["Some details remain unclear"],
        "sources": ["Stack Overflow"],
    }
    queue.report("chore", findings=filler)
    assert [queue.bench.get(it) for it in ("goals", "aspirations", "hypotheses", "lessons")] == [[]] * 4


@pytest.mark.parametrize("text", ["No follow-up email is sent", "No tasks run at night", "Nothing retries the upload"])
def test_work_that_opens_with_a_denial_is_no_filler(text):
    assert not only_declines(text)


def test_a_backlog_may_hold_its_list_under_goals():
    goals, _ = read_backlog(b'{"goals": ["Copy", {"title": "Switch"}]}', name="plan.json", warn=pytest.fail)
    assert [it.title for it in goals] == ["Copy", "Switch"]
