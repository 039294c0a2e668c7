"""Routines, skills, procedures and the operator's own verdicts."""

import pytest

from tests.support.database import databases_in_turn, on_sqlite

STEPS = "Dump the table, then anonymise the emails, then upload the archive"


def fire(diary, times, **fields):
    for day in range(times):
        diary.publish("routine.fired", day + 0.25, routine_id="brief", **fields)


def routines(diary):
    diary.bench.work()
    return [(it["schedule"], it["enabled"]) for it in diary.bench.get("agents/routines")]


@pytest.mark.parametrize(("fires", "replies", "asks"), [(9, 0, False), (10, 2, True), (10, 3, False)])
@databases_in_turn
def test_an_ignored_routine_gets_a_question_that_names_its_cost(diary, fires, replies, asks):
    fire(diary, fires, channel="slack")
    for day in range(10):
        diary.publish("operator.replied", day, channel="slack" if day < replies else "email")
    for source in ("routine:brief", "routine:brief-weekly"):
        diary.publish("cost.recorded", cost_usd=7, source=source)
    assert [it["evidence"] for it in diary.raised()] == [["~$0.50/day, 2 replies in 10 sends over 14 days"]] * asks


def test_a_yes_moves_a_routine_and_the_agents_old_config_does_not_undo_it(diary):
    described = {"routines": [{"id": "brief", "schedule": "30 6 * * 1-5"}]}
    diary.publish("agent.described", **described)
    fire(diary, 10, channel="slack")
    for day in range(3):
        diary.publish("operator.replied", day, channel="email")
    diary.bench.post("answers", id=diary.raised()[0]["id"], answer="yes")
    diary.publish("agent.described", **described)
    assert routines(diary) == [("0 12 * * 1-5", True)]
    diary.publish("agent.described", routines=[{"id": "brief", "schedule": "0 8 * * *"}])
    assert routines(diary) == [("0 8 * * *", True)]


@pytest.mark.parametrize(
    ("fires", "said", "asks"),
    [(4, "Fine", False), (5, "Brief: nothing to report", True), (5, "The brief showed a billing gap", False)],
)
@databases_in_turn
def test_a_routine_that_leads_to_nothing_gets_one_question(diary, fires, said, asks):
    fire(diary, fires)
    diary.publish("routine.fired", 14.01, routine_id="brief")
    diary.session(days_ago=1)
    diary.session(observations=[said])
    assert [(it["tier"], it["routine"]["enabled"]) for it in diary.raised()] == [(1, False)] * asks
    diary.wait(days=3)
    diary.tick()
    diary.session()
    assert diary.raised() == []


@pytest.mark.parametrize(
    ("days", "fields", "asks"),
    [([0, 7, 21], {}, True), ([0, 7, 29], {}, False), (range(22), {}, False), ([0, 7, 14], {"recurring": True}, False)],
)
@databases_in_turn
def test_a_request_on_three_of_four_mondays_becomes_a_routine(diary, days, fields, asks):
    for day in days:
        diary.goal(day, title=f"Audit the dependencies, week {day}", **fields)
    for question in diary.raised():
        diary.bench.post(f"proposals/{question['id']}/accept")
    assert routines(diary) == [("0 12 * * 1", True)] * asks


@pytest.mark.parametrize(("failed", "completed", "found"), [(1, 0, []), (2, 3, []), (3, 3, [False]), (4, 0, [True])])
@databases_in_turn
def test_a_skill_that_keeps_failing_gets_a_proposal(diary, failed, completed, found):
    causes = ["The chart lacks a version", "A secret name was misspelt", "The cluster ran out of quota", "Pods hung"]
    for day, cause in enumerate(causes[:failed], 1):
        diary.goal(day, skill="helm", status="failed", summary=cause)
    for _ in range(completed):
        diary.goal(1, skill="helm")
    for _ in range(3):
        diary.goal(1, skill="helm", status="uncertain")  # These count neither way.
    assert ["criteria" in it["brief"] for it in diary.raised()] == found


def test_a_skills_failures_with_one_cause_are_raised_once(diary):
    for day in (1, 2):
        diary.goal(day, skill="helm", status="failed", summary="The chart lacks a version")
    assert ["with the skill helm" in it["problem"] for it in diary.raised()] == [True]


@on_sqlite
def test_a_procedure_of_two_sessions_gets_a_brief_unless_a_skill_covers_it(diary):
    diary.sessions(2, lessons=[STEPS, "1. Rotate the key 2. Restart the gateway 3. Watch the logs"])
    diary.publish("agent.described", skills=["ops:rotate-key"])
    assert diary.reasons() == [None, "covered-by-skill"]
    [proposal] = diary.bench.get("proposals")
    assert (proposal["tier"], proposal["category"], proposal["tags"]) == (3, "capability", ["procedure-capture"])
    assert proposal["brief"] == {
        "skill": ["dump-the-table"],
        "triggers": ["Dump the table"],
        "steps": ["Dump the table", "anonymise the emails", "upload the archive"],
    }


@pytest.mark.parametrize(
    ("place", "cost", "is_raised"),
    [("/tmp/x.sh", "40 minutes", True), ("bin/x.sh", "40 minutes", False), ("/tmp/x.sh", "long", False)],
)
@databases_in_turn
def test_one_session_is_enough_for_a_costly_procedure_that_would_be_lost(diary, place, cost, is_raised):
    diary.goal(summary=f"By hand: write {place}, run it, then compare the output. It took {cost}.", session_id="live")
    assert [(it["tier"], it["evidence_source"]) for it in diary.raised()] == [(3, "current-session")] * is_raised


@pytest.mark.parametrize(
    ("answers", "title"),
    [("nnnyy", "Reflect less often"), ("nnyyy", None), ("nnnn", None), ("---yy", "Ask at a better time")],
)
@databases_in_turn
def test_an_operator_who_turns_most_down_or_misses_them_is_asked_about_that(diary, answers, title):
    for topic, answer in zip(["Alpha", "Beta", "Gamma", "Delta", "Epsilon"], answers, strict=False):
        name = diary.create(topic, check_id="c", tier=1)
        if answer != "-":
            diary.bench.post("answers", id=name, answer="yes" if answer == "y" else "no")
    diary.wait(days=3)
    diary.tick()
    diary.reflect()
    assert [it["title"] for it in diary.bench.get("proposals")[len(answers) :]] == [title] * bool(title)
