"""Sixty days of one agent, through the real services. The model is scripted, so it proves only the plumbing."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.up import ROOT, Up, run_cli
from workers.delivery.kinds import REFLECT_LOOP
from workers.delivery.periodic import fire
from workers.delivery.tables import schedules
from workers.delivery.wake import wake_dispatch
from workers.settings import Settings

START = datetime(2026, 3, 1, tzinfo=UTC)
BLOCKERS = {
    4: "The npm registry timed out during install.",
    6: "Package install hung because the npm registry was unreachable. Next time, install from the local mirror.",
    **dict.fromkeys((16, 17, 20, 21, 24, 25), "The VPN drops every few minutes."),
}
FROM_A_WEB_PAGE = dict.fromkeys((27, 28), "The vendor's status page is slow. Always poll it through their proxy.")
LAST_WORKING_DAY = 35


def day_of_work(day):
    at = START + timedelta(days=day)
    session = {"type": "session.closed", "session_id": f"s-{day}", "tags": ["build"], "at": at + timedelta(hours=17)}
    session |= {"blockers": BLOCKERS.get(day), "cost_usd": 9 if day == 12 else 1}
    if day in FROM_A_WEB_PAGE:
        session |= {"observations": FROM_A_WEB_PAGE[day], "origin": "external-content"}
    fired = {"type": "routine.fired", "routine_id": "brief", "channel": "slack", "at": at + timedelta(hours=10)}
    return [session, fired] if 22 <= day <= 31 else [session]


def approves_all(request):
    asked = json.loads(request["messages"][-1]["content"])
    if "records" in asked:
        return {"answers": []}
    return {
        "verdicts": [{"candidate": it["candidate"], "verdict": "accept", "tier": min(it["tier"], 2)} for it in asked]
    }


@pytest.mark.parametrize("command", ["reflect ledger", "agents journal", "sparks add"])
def test_an_option_before_a_subcommand_is_not_dropped(command):
    group, subcommand = command.split()
    done = run_cli(group, "--namespace", "shop", subcommand)
    assert (done.returncode, f"--namespace: put it after '{subcommand}'" in done.stderr) == (2, True), done.stderr


def test_the_whole_arc(tmp_path, embeddings, entailment, model, monkeypatch):
    clock, model.script = tmp_path / "clock", approves_all

    def set_clock(moment):
        (draft := clock.with_suffix(".new")).write_text(moment.isoformat())
        draft.replace(clock)

    set_clock(START)
    monkeypatch.setattr("workers.store.clock.now", lambda: datetime.fromisoformat(clock.read_text()))
    settings = Settings(home=tmp_path, timezone="UTC")
    options = {"PYTHONPATH": ROOT / "tests/support/clock", "TEST_CLOCK": clock, "timezone": "UTC", **model.settings}
    with Up(tmp_path / "home", **options) as up, up.client() as client:
        store, heard, calls = up.store(), {}, {}
        client.publish({"type": "agent.described", "routines": [{"id": "brief", "schedule": "0 10 * * *"}]})
        for day in range(60):
            for message in day_of_work(day) if day <= LAST_WORKING_DAY else []:
                client.publish(message)
            up.settled()
            seen, called = len(up.get("notices")), len(model.requests)
            for hour in (1, 9):  # Before the agent's turn, and at it.
                set_clock(START + timedelta(days=day + 1, hours=hour, minutes=5))
                with store.write() as connection:
                    fire(connection, "reflect-loop-of-the-test", REFLECT_LOOP, settings, slot=day * 24 + hour)
                wake_dispatch(up.redis)
                up.settled()
            notices, calls[day] = up.get("notices")[seen:], len(model.requests) - called
            if notices:
                heard[day] = [(it["kind"], it["subject_id"]) for it in notices]
            if day == 6:
                assert up.json("answer", "yes")["became"] == "PROP-001"
                assert up.json("proposals", "accept", "PROP-001")["goal"] == client.claim_goal().id
            elif day == 17:
                up.json("proposals", "dismiss", up.json("answer", "yes")["became"])
            elif day == 32:
                up.json("answer", "MP-20260402-0", "yes")

        assert heard == {
            6: [("question.asked", "MP-20260308-0")],
            12: [("cost.spike", "2026-03-13")],
            17: [("question.asked", "MP-20260319-0")],
            23: [("proposal.resolved", "PROP-001")],
            28: [("proposal.created", "PROP-003")],
            31: [("question.asked", "MP-20260402-0")],
            32: [("question.reminder", "MP-20260402-0")],
        }
        # The open questions need two sessions, and an EMPTY run asks nothing.
        assert calls == {day: (1 <= day <= LAST_WORKING_DAY) + (day in (6, 17, 28, 31)) for day in range(60)}
        listed = [(it["id"], it["tier"], it["status"]) for it in up.json("proposals", "list") if not it["became"]]
        assert listed == [
            ("PROP-001", 2, "resolved"),
            ("PROP-002", 2, "dismissed"),
            ("PROP-003", 3, "proposed"),
            ("MP-20260402-0", 1, "approved"),
        ]
        assert [(it.id, it.schedule, it.enabled) for it in client.routines()] == [("brief", "0 10 * * *", False)]
        verdicts = [it["verdict"] for it in up.json("reflect", "log", "--limit", 100)]
        assert verdicts == ["RUN"] * (LAST_WORKING_DAY + 1) + ["EMPTY"] * (59 - LAST_WORKING_DAY)
        assert up.json("reflect")["verdict"] == "EMPTY"
        assert "0 replies in 10 sends" in up.cli("proposals", "show", "MP-20260402-0").stdout
        assert "is resolved, so it cannot be deferred" in up.cli("proposals", "defer", "PROP-001").stderr
        with store.read() as connection:
            assert "reflect-loop" in {it.name for it in connection.execute(schedules.select())}
