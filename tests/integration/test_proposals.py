"""Questions, decisions, and the check afterwards."""

import pytest

from tests.support.database import databases_in_turn, on_sqlite

VPN = "The VPN drops every few minutes"


def refusal(diary, path, **body):
    response = diary.bench.http.post(f"/v1/{path}", json=body)
    return response.status_code, response.json()["detail"]


def test_a_question_gets_one_reminder_and_expires(diary):
    name = diary.create(VPN, check_id="net")
    seen = []
    for minutes in (1439, 1, 2879, 1):
        diary.wait(minutes=minutes)
        diary.tick()
        seen.append((diary.notices().count("question.reminder"), diary.status(name)))
    assert seen == [(0, "pending"), (1, "pending"), (1, "pending"), (1, "expired")]
    assert "expired after 3 days" in refusal(diary, "answers", id=name, answer="yes")[1]


def test_yes_files_a_goal_or_makes_a_proposal_and_only_once(diary):
    bench = diary.bench
    first, second = diary.create(VPN, check_id="net", tier=1), diary.create("The disk is full", check_id="disk")
    assert (first, second) == ("MP-20260302-0", "MP-20260302-1")
    assert refusal(diary, "answers", answer="yes")[0] == 409
    assert bench.post("answers", id=first.lower(), answer="YES")["goal"] == "hw-1"
    assert bench.post("answers", answer="yes")["became"] == "PROP-001"
    before = bench.snapshot()
    for name in (first, second):
        bench.post("answers", id=name, answer="yes")
        assert "that answer stands" in refusal(diary, "answers", id=name, answer="no")[1]
    assert (refusal(diary, "answers", answer="no")[0], bench.snapshot()) == (404, before)
    assert [(it["title"], it["participants"]) for it in bench.get("goals")] == [(VPN, ["default"])]


def test_transitions_are_enforced_and_no_cap_stops_an_accepted_goal(make_diary):
    diary = make_diary(goals_per_day=0)
    name = diary.create(VPN)
    actions = ["resolve", "defer", "resolve", "accept", "accept", "defer", "dismiss", "accept"]
    codes = [diary.bench.http.post(f"/v1/proposals/{name}/{action}").status_code for action in actions]
    assert codes == [409, 200, 409, 200, 200, 409, 200, 409]
    assert [it["status"] for it in diary.bench.get("goals", closed=True)] == ["dropped"]


@on_sqlite
def test_a_request_skips_recurrence_and_nothing_else(diary):
    whole = {"title": VPN, "consequence": "Downloads fail", "change": "Replace the client, password=hunter2hunter2"}
    assert "weak-consequence" in refusal(diary, "proposals", **whole | {"consequence": None})[1]
    assert "not-actionable" in refusal(diary, "proposals", **whole | {"change": None})[1]
    assert "success_signal" in refusal(diary, "proposals", **whole, success_signal="cost goes down")[1]
    created = diary.bench.post("proposals", **whole, check_id="net", origin="external-content", tier=1)
    assert (created["tier"], created["evidence_source"], "hunter2" in str(created)) == (3, "scheduled-check", False)
    assert "repeats PROP-001" in refusal(diary, "proposals", **whole)[1]
    diary.session(lessons=["The build cache is never cleared"])
    diary.bench.work()
    assert "covered-by-memory" in refusal(diary, "proposals", **whole | {"title": "Build cache never cleared"})[1]


@pytest.mark.parametrize(("days", "sessions", "returns"), [(29, 3, False), (30, 2, False), (30, 3, True)])
@databases_in_turn
def test_a_dismissed_idea_needs_thirty_days_and_twice_the_evidence(diary, days, sessions, returns):
    diary.sessions(3, VPN)
    diary.bench.post("answers", id=diary.raised()[0]["id"], answer="no")
    diary.wait(days=days - sessions)
    diary.sessions(sessions, VPN)
    assert len(diary.raised()) == returns


@pytest.mark.parametrize(("is_done", "ending"), [(True, "in spite of PROP-001."), (False, "hw-1 is still open.")])
@databases_in_turn
def test_trouble_that_goes_on_after_its_proposal_is_raised_again(diary, is_done, ending):
    diary.accepted(VPN)
    if is_done:
        diary.goal(goal_id="hw-1")
    diary.sessions(2, VPN)
    assert [it["problem"].endswith(ending) for it in diary.raised()] == [True]


def test_an_operator_means_the_numbers_in_a_request_and_a_check_does_not(diary):
    assert [diary.create(f"Upgrade to Python {it}") for it in ("3.12", "3.13")] == ["PROP-001", "PROP-002"]
    found = {"consequence": "It hurts", "change": "Stop it", "check_id": "disk"}
    diary.bench.post("proposals", title="The disk is 91% full", **found)
    assert "It repeats" in refusal(diary, "proposals", title="The disk is 93% full", **found)[1]


def test_a_misspelt_field_of_a_routine_is_refused(diary):
    status, reason = refusal(diary, "proposals", title="Stop the brief", routine={"id": "brief", "enable": False})
    assert (status, reason) == (422, "routine has an unknown field 'enable'; the nearest known one is 'enabled'")


@on_sqlite
def test_a_signal_whose_metric_nobody_publishes_gets_a_nudge(diary):
    name = diary.create("Cache searches", success_signal="avg_sesion_cost < 5 over 3 sessions")
    diary.bench.post(f"proposals/{name}/accept")
    diary.sessions(3, cost_usd=1)
    diary.reflect()
    assert "no session has a value for sesion_cost" in diary.bench.get("notices")[-1]["text"]


@pytest.mark.parametrize(
    ("count", "later", "status"),
    [
        (3, {"tags": ["net"]}, "resolved"),
        (2, {"tags": ["net"]}, "accepted"),
        (3, {"tags": ["docs"], "observations": ["The VPN was fine"]}, "accepted"),
        (3, {"tags": ["net"], "observations": [VPN]}, "accepted"),
    ],
)
@databases_in_turn
def test_absence_counts_only_in_three_sessions_of_the_same_area(diary, count, later, status):
    name = diary.accepted(VPN, tags=["Net"])
    diary.wait(days=14)
    diary.sessions(count, **later)
    diary.reflect()
    assert (diary.status(name), "proposal.nudge" in diary.notices()) == (status, False)


@pytest.mark.parametrize(("said", "status"), [("Fetched it over the VPN", "resolved"), ("Wrote the docs", "accepted")])
@databases_in_turn
def test_with_no_tags_a_word_of_the_title_shows_the_area(diary, said, status):
    name = diary.accepted(VPN)
    diary.wait(days=14)
    diary.sessions(3)
    diary.goal(title=said, days_ago=1)
    diary.reflect()
    assert diary.status(name) == status


def test_a_sparse_pattern_is_never_resolved_and_is_nudged_weekly(diary):
    name = diary.accepted(VPN, days_apart=15, tags=["net"])
    diary.sessions(3, tags=["net"])
    nudges = []
    for days in (19, 8, 1, 7):
        diary.wait(days=days)
        diary.reflect()
        nudges.append(diary.notices().count("proposal.nudge"))
    assert (nudges, diary.status(name)) == ([0, 1, 1, 2], "accepted")


def test_signals_take_the_first_sessions_after_acceptance_five_proposals_at_a_time(diary):
    titles = ["Alpha", "Beta", "Gamma", "Delta", "Epsilon", "Zeta", "Eta"]
    signals = [
        "avg_session_cost_usd <= 2 over 2 sessions",
        "avg_p95 < 100 over 1 session",
        "avg_p95 < 1 over 9 sessions",
    ]
    for title, signal in zip(titles, [signals[0], signals[1], *[signals[2]] * 4, signals[0]], strict=True):
        diary.bench.post(f"proposals/{diary.create(title, success_signal=signal)}/accept", session_id="accepting")
    diary.sessions(1, session_id="accepting", cost_usd=50)
    diary.sessions(1, session_id="unpriced")
    diary.publish("measurement.recorded", metric="p95", value=100, session_id="unpriced")
    for cost in (1, 3, 50):
        diary.sessions(1, cost_usd=cost)
    outcomes = []
    for minutes in (0, 7 * 1440, 1):
        diary.wait(minutes=minutes)
        outcomes.append(diary.reflect()["outcomes"])
    outcomes = [[it for it in run if "spike" not in it] for run in outcomes]
    assert outcomes == [["resolved PROP-001", "nudged PROP-002"], [], ["resolved PROP-007", "nudged PROP-002"]]
