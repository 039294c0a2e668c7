"""Each threshold of the reflect loop, from both sides."""

import json
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace as Row
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotwash.messages import GoalCompleted, SessionClosed
from workers.activity.history import History
from workers.judgement.embeddings import embedding_model
from workers.judgement.entailment import entailment_model
from workers.judgement.meaning import Meaning
from workers.reflect.candidates import Candidate, is_critical
from workers.reflect.detect import health
from workers.reflect.detect.routine_checks import better_schedule, engaged_fires
from workers.reflect.ledger.extract import MAX_TEXT_LENGTH, notes_in
from workers.reflect.problems import is_same_problem, label_for
from workers.reflect.proposals import follow_up, gates
from workers.reflect.responses import Ruling, RunDetails
from workers.reflect.run import cadence
from workers.reflect.run.progress import progress_line
from workers.reflect.signals import parse_signal
from workers.reflect.spikes import find_spikes

NOW = datetime(2026, 3, 29, 12, tzinfo=UTC)


def ago(days, seconds=0):
    return NOW - timedelta(days=days, seconds=seconds)


def candidate(**fields):
    said = dict.fromkeys(("label", "gist", "title", "problem", "consequence", "change"), "x")
    return Candidate(**{**said, "tier": 2, "category": "bug", "sessions": ["a", "b"], "archived": 2, **fields})


@pytest.mark.parametrize(
    ("since", "age"),
    [(ago(3, -1), "newborn"), (ago(3), "juvenile"), (ago(14, -1), "juvenile"), (ago(14), "adult"), (None, "adult")],
)
def test_age(since, age):
    assert cadence.age_of(since=since, now=NOW) == age


@pytest.mark.parametrize(
    ("facts", "phases"),
    [
        ({}, []),
        ({"has_news": True}, ["compute"]),
        ({"last_run_at": None}, ["compute"]),
        ({"has_spike": True}, ["cost_spike"]),
        ({"has_accepted": True, "last_checked_at": ago(7)}, []),
        ({"has_accepted": True, "last_checked_at": ago(7, 1)}, ["resolution_check"]),
        ({"age": "juvenile", "last_digest_at": ago(7)}, []),
        ({"age": "juvenile", "last_digest_at": ago(7, 1)}, ["digest"]),
        ({"age": "newborn"}, ["newborn"]),
    ],
)
def test_phases(facts, phases):
    idle = {"age": "adult", "last_run_at": ago(1), "last_checked_at": None, "last_digest_at": None}
    idle |= dict.fromkeys(("has_news", "has_accepted", "has_spike"), False)
    assert cadence.due_phases(now=NOW, **idle | facts) == phases


@pytest.mark.parametrize(("hour", "days", "began"), [(14, 1, "29T12"), (15, 1, "28T14"), (14, 7, "23T13")])
def test_a_turn_follows_the_local_clock_through_a_change_to_summer_time(hour, days, began):
    found = cadence.turn_began(now=NOW, every_days=days, hour=hour, zone=ZoneInfo("Europe/Berlin"))
    assert f"{found.astimezone(UTC):%dT%H}" == began


@pytest.mark.parametrize(
    ("by_days_back", "is_spike"),
    [
        ({0: 2, 1: 1, 2: 1, 3: 90}, False),
        ({0: 2.01, 1: 1, 2: 1, 3: 90}, True),
        ({0: 9, 1: 1, 2: 1, 7: 1}, True),
        ({0: 9, 1: 1, 2: 1, 8: 1}, False),
    ],
)
def test_spikes(by_days_back, is_spike):
    today = NOW.date()
    costs = {today - timedelta(days=back): cost for back, cost in by_days_back.items()}
    assert bool(find_spikes(costs, first=today, last=today)) == is_spike


def history(*events):
    rows = [
        Row(**{"session": "s", "at": NOW, "name": None, "type": kind, "amount": amount, **more})
        for kind, amount, more in events
    ]
    return History(rows, NOW, UTC)


def test_a_sessions_cost_is_its_total_else_its_records_else_its_goals():
    events = [("goal.completed", 1, {"at": ago(1)}), ("cost.recorded", 2, {"at": ago(1)}), ("session.closed", 5, {})]
    assert [history(*events[:count]).sessions[0].cost for count in (1, 2, 3)] == [1, 2, 5]
    assert history(*events).daily_costs() == {date(2026, 3, 28): 2, date(2026, 3, 29): 3}


def test_a_day_is_a_session_and_a_cost_beside_named_sessions_is_none():
    days = [("cost.recorded", 1, {"session": f"day:2026-03-{day}", "at": ago(29 - day)}) for day in (28, 29)]
    assert [it.is_closed for it in history(*days).sessions] == [True, False]
    assert [it.name for it in history(*days, ("goal.completed", None, {})).sessions] == ["s"]


@pytest.mark.parametrize(
    ("fields", "facts", "reason"),
    [
        ({}, {}, None),
        ({"consequence": ""}, {"duplicate": "PROP-001", "is_covered": True}, "PROP-001"),
        ({"archived": 1}, {"is_covered": True}, "covered-by-memory"),
        ({"is_graduate": True}, {"is_covered": True}, None),
        ({"archived": 1, "consequence": ""}, {}, "weak-recurrence"),
        ({"archived": 1, "tier": 1}, {}, "weak-recurrence"),
        ({"archived": 0, "tier": 1, "evidence_source": "current-session"}, {}, None),
        ({"archived": 0, "evidence_source": "current-session"}, {}, "weak-recurrence"),
        ({"sessions": [], "artifact": "activity", "records": [1]}, {}, "weak-recurrence"),
        ({"sessions": [], "artifact": "activity", "records": [1, 2]}, {}, None),
        ({"sessions": [], "evidence_source": "scheduled-check"}, {}, None),
        ({"consequence": "", "change": ""}, {}, "weak-consequence"),
        ({"change": ""}, {}, "not-actionable"),
    ],
)
def test_triage(fields, facts, reason):
    assert gates.triage(candidate(**fields), **{"duplicate": None, "is_covered": False} | facts).reason == reason


@pytest.mark.parametrize(
    ("fields", "facts", "verdict"),
    [
        ({}, {}, ("ACCEPT", None, 2)),
        ({"sessions": []}, {"is_borne_out": False}, ("SUPPRESS", "no-sessions", 2)),
        ({"sessions": [], "artifact": "ledger"}, {"is_borne_out": False}, ("SUPPRESS", "no-evidence", 2)),
        ({}, {"is_covered": True}, ("SUPPRESS", "covered-by-memory", 2)),
        ({"is_graduate": True}, {"is_covered": True}, ("ACCEPT", None, 2)),
        ({"origin": "external-content"}, {"tier": 1}, ("DOWNGRADE", "quarantine: external origin", 3)),
        ({"tier": 3}, {"tier": 1}, ("ACCEPT", None, 3)),
    ],
)
def test_the_judge(fields, facts, verdict):
    ruling, tier = gates.judge(candidate(**fields), **{"is_borne_out": True, "is_covered": False} | facts)
    assert (ruling.judge, ruling.reason, tier) == verdict


@pytest.mark.parametrize(
    ("text", "critical"),
    [
        ("The job dropped the orders table", True),
        ("An API key was logged", True),
        ("Skip the flaky tests", True),
        ("The VPN drops often", False),
        ("The API key expired", False),
        ("The API key is not committed to the vault", False),
        ("Waiting on other agents to finish", False),
        ("The lock file blocks all agents", True),
    ],
)
def test_what_is_critical(text, critical):
    assert is_critical(text) == critical


@pytest.mark.parametrize(
    ("cadence_days", "accepted_at", "is_resolved"),
    [
        (14, ago(14, -1), None),
        (14, ago(14), True),
        (15, ago(30, -1), None),
        (15, ago(30), False),
        (None, ago(14), False),
    ],
)
def test_frequent_and_sparse_patterns(cadence_days, accepted_at, is_resolved):
    finding = follow_up.absence(Row(accepted_at=accepted_at), cadence_days=cadence_days, now=NOW)
    assert (finding and finding.is_resolved) is is_resolved


@given(st.integers(1, 30))
def test_every_accepted_proposal_gets_its_turn(count):
    accepted, after, seen = [Row(id=it, accepted_at=ago(it % 4)) for it in range(count)], None, set()
    for _ in range(-(-count // 5)):
        *_, after = turn = follow_up.next_in_turn(accepted, after=after)
        seen |= {it.id for it in turn}
        assert len(turn) == min(count, 5)
    assert len(seen) == count


@pytest.mark.parametrize(("op", "met"), [("<", "100"), ("<=", "110"), (">", "001"), (">=", "011")])
def test_a_signals_operators(op, met):
    signal = parse_signal(f"AVG_p95 ms{op}$0.50  over 3 Sessions")
    assert (signal.metric, "".join(str(int(signal.is_met_by(it))) for it in (0.4, 0.5, 0.6))) == ("p95 ms", met)


@pytest.mark.parametrize(
    "text",
    [
        "cost < 1 over 2 sessions",
        "avg_x == 1 over 2 sessions",
        "avg_x < 1 over 0 sessions",
        "avg_x < nan over 2 sessions",
    ],
)
def test_a_signal_that_does_not_parse_is_refused(text):
    with pytest.raises(ValueError, match="must"):
        parse_signal(text)


@pytest.mark.parametrize(("at", "engaged"), [(ago(2), 0), (ago(2, -1), 1), (ago(1), 1), (ago(1, -1), 0)])
def test_a_reply_counts_from_a_fire_up_to_the_next(at, engaged):
    assert (
        engaged_fires([Row(at=ago(2), channel="Slack"), Row(at=ago(1), channel=None)], [(at, "slack")], NOW) == engaged
    )


@pytest.mark.parametrize(
    ("schedule", "hours", "better"),
    [
        ("0 6 * * *", [9, 9, 14], "0 9 * * *"),
        ("0 6 * * *", [9, 9], None),
        ("0 6 * * *", [8, 9, 9], None),
        ("0 * * * *", [9] * 3, None),
    ],
)
def test_a_better_time(schedule, hours, better):
    assert better_schedule(schedule, hours) == better


@pytest.mark.parametrize(("passed", "suppressed", "flags"), [(0, 4, 0), (0, 5, 2), (2, 4, 0), (2, 5, 2)])
def test_a_gate_that_is_too_strict_is_flagged(passed, suppressed, flags):
    tail = ["SUPPRESS"] * suppressed + ["CREATE"] * passed
    assert len(health.gate_flags({"judge_accept": passed, "judge_suppress": suppressed}, tail)) == flags


def test_triage_is_weighed_on_its_last_hundred_verdicts():
    assert [len(health.gate_flags({}, ["SUPPRESS"] * 300 + ["CREATE"] * it)) for it in (33, 34)] == [1, 0]


@pytest.mark.parametrize(
    ("offered", "survived", "accepted", "is_off"),
    [(7, 0, 0, False), (8, 1, 9, True), (8, 2, 3, False), (8, 2, 2, True)],
)
def test_the_kill_criteria(offered, survived, accepted, is_off):
    statuses = ["accepted"] * accepted + ["dismissed"] * (10 - accepted) + ["proposed"]
    rows = [Row(status=it, candidate={"tags": ["procedure-capture"]}) for it in statuses]
    assert (
        bool(health.why_capture_is_off({"procedures_offered": offered, "procedures_survived": survived}, rows))
        == is_off
    )


@pytest.mark.parametrize(("count", "end"), [(0, "none"), (3, "[0: x, 1: x, 2: x]"), (4, "[0: x, 1: x, 2: x, +1 more]")])
def test_the_progress_line_names_three_suppressions(count, end):
    details = RunDetails(rulings=[Ruling(label=str(it), triage="SUPPRESS", reason="x") for it in range(count)])
    assert progress_line(details, local_time=NOW, age="adult", trigger="schedule").endswith(end)


@given(st.integers(0, 10**6), st.dates(date(2000, 1, 1)))
def test_a_label_holds_no_amount_or_date(amount, day):
    assert label_for(f"S3 sync cost ${amount}.50 after {amount}ms on {day}") == "s3-sync-cost-after-on"


@settings(max_examples=50)
@given(st.text(min_size=1).filter(lambda it: it.strip("\x1c\x1d\x1e\x1f").strip()), st.booleans())
def test_any_text_gives_short_notes_with_labels(text, failed):
    goal = GoalCompleted(goal_id="g", title="t", summary=text, status="failed" if failed else "completed")
    for note in [*notes_in(goal), *notes_in(SessionClosed(session_id="s", blockers=[text], lessons=[text]))]:
        assert 0 < len(note.text) <= MAX_TEXT_LENGTH
        assert label_for(note.text)


def test_one_problem_in_other_words_is_joined_and_its_neighbours_are_not(embeddings, entailment):
    """The pairs are model-labelled, and the thresholds were chosen on them: this guards against regression only."""
    embedder, entailer = embedding_model(embeddings).get(), entailment_model(entailment).get()
    pairs = json.loads((Path(__file__).parents[1] / "support/problem_pairs.json").read_text())
    joined = {
        name: sum(is_same_problem(Meaning.of(a, embedder), Meaning.of(b, embedder), entailer) for a, b in listed)
        for name, listed in pairs.items()
    }
    assert (joined["same"] >= 19, joined["different"] <= 1) == (True, True), joined


def test_a_reply_to_a_customer_is_not_what_went_wrong():
    reply = "The two bags have been added to your booking. Let me know if you need anything else!"
    [note] = notes_in(GoalCompleted(goal_id="g", title="Add bags", summary=reply, status="failed"))
    assert note.text == "Add bags failed"
