"""What costs, calls, the user's words and the agent's hints about itself come to, with no language model."""

import pytest

from tests.support.database import databases_in_turn, on_sqlite
from workers.reflect import work

PURPOSE = "I review pull requests for the billing team."
HINTS = [
    "I review pull requests for the billing team, and audit database migrations.",
    "I audit database migrations, and review pull requests for the billing team.",
    "I review pull requests and audit the database migrations for the billing team.",
]
ADVICE = "Always seed the currency table before the invoice fixtures"


def daily(diary, days, **fields):
    """A goal on each of the last days, each in a session of its own."""
    for day in range(days):
        diary.goal(day + 2, session_id=f"day-{day}", **fields)


def costly_skill(diary, **fields):
    daily(diary, 5, title="Write the digest", skill="digest", cost_usd=4, **fields)
    daily(diary, 5, title="Write the minutes", cost_usd=0.5)


@on_sqlite
def test_a_costly_skill_is_raised_once_with_its_measurements_and_is_measured_again(diary):
    costly_skill(diary)
    [question] = diary.raised()
    assert (question["problem"], question["consequence"]) == (
        "The skill digest cost a median of $4.00 over 5 completed goals, against $0.50 for 5 like them.",
        "At the usual cost they would have come to $2.50, and not $20.00.",
    )
    assert [it.partition(": ")[2] for it in question["evidence"]] == ["$4.00"] * 5
    name = diary.bench.post(f"proposals/{question['id']}/accept")["id"]
    diary.wait(days=15)
    for day in range(5):
        diary.goal(day + 2, session_id=f"later-{day}", title="Write the digest", skill="digest", cost_usd=3)
        diary.goal(day + 2, session_id=f"later-{day}", title="Write the minutes", cost_usd=0.5)
    run = diary.reflect()
    assert ([it["reason"] for it in run["rulings"]], run["outcomes"]) == (["covered-by-memory"], [f"nudged {name}"])
    assert diary.bench.get(f"proposals/{name}")["status_note"].startswith("It has gone on")


@on_sqlite
def test_work_that_read_the_web_makes_it_tier_three(diary):
    costly_skill(diary, steps=[{"tool": "WebFetch", "input": "the news"}])
    assert [(it["id"], it["origin"]) for it in diary.raised()] == [("PROP-001", "external-content")]


@on_sqlite
def test_forgetting_a_cited_goal_takes_the_proposal(diary):
    costly_skill(diary)
    diary.goal(2, goal_id="private", session_id="day-0", skill="digest", cost_usd=4)
    assert len(diary.raised()) == 1
    diary.bench.post("forget", goal_id="private")
    assert diary.bench.get("proposals") == []


@on_sqlite
@pytest.mark.parametrize("bound", [("MAX_RECORDS", 8), ("MAX_CHARACTERS", 500)])
def test_a_run_reads_only_the_latest_work(diary, monkeypatch, bound):
    monkeypatch.setattr(work, *bound)
    costly_skill(diary)
    assert diary.raised() == []


@on_sqlite
def test_one_sum_of_money_gets_one_question(diary):
    daily(diary, 10, title="Check the queue", recurring=True, cost_usd=1)
    daily(diary, 10, title="Check the disks", recurring=True, cost_usd=0.01)
    assert [it["title"] for it in diary.raised()] == ["Try a cheaper model for “Check the queue”"]


@on_sqlite
def test_steps_show_a_repeated_read_and_a_skill_that_is_passed_over(diary):
    diary.publish("agent.described", skills=["tools:release-notes"])
    steps = [{"tool": "bash", "input": "git log", "output": "a change." * 1000}] * 3
    daily(diary, 3, title="Write the release notes", steps=steps)
    avoided, reread = diary.raised()
    assert avoided["consequence"] == "The work was thought out anew each time, which took 9 calls."
    assert reread["consequence"] == "That put 81,000 characters into the context."


@on_sqlite
def test_a_correction_that_the_user_repeats_is_raised_though_it_is_a_lesson(diary):
    said = ["Add the date package", "I ran npm install.", "No, always install packages with pnpm here.", "Sorry."]
    talk = [{"role": role, "text": text} for role, text in zip(["user", "assistant"] * 2, said, strict=True)]
    daily(diary, 2, conversation=talk)
    assert diary.raised() == []
    diary.goal(2, session_id="third", conversation=talk)
    [question] = diary.raised()
    assert ("with pnpm" in question["change"], len(question["sessions"])) == (True, 3)
    assert any("pnpm" in text for text in diary.bench.statuses())


def hint(diary, texts, strength="weak", **fields):
    for text in texts:
        diary.wait(minutes=1)
        diary.goal(findings={"purpose": {"text": text, "strength": strength}}, **fields)


def purpose(diary):
    return diary.bench.get("agents")[0]["purpose"]


@pytest.mark.parametrize("strength", ["weak", "strong"])
@databases_in_turn
def test_hints_that_agree_become_a_proposal_which_edits_the_purpose(diary, strength):
    diary.publish("agent.described", purpose=PURPOSE)
    hint(diary, [*HINTS[:2], "I review pull requests for the billing team, and write its newsletter."], strength)
    assert diary.raised() == []
    hint(diary, HINTS[2:], strength)
    [proposal] = diary.raised()
    assert (proposal["tier"], len(proposal["evidence"]), purpose(diary)) == (3, 3, PURPOSE)
    diary.bench.post(f"proposals/{proposal['id']}/accept")
    assert (purpose(diary), diary.bench.get("goals")) == (HINTS[2], [])
    diary.wait(days=15)
    diary.goal()
    run = diary.reflect()
    assert (run["rulings"], run["outcomes"]) == ([], ["resolved PROP-001"])


@on_sqlite
def test_hints_from_outside_count_for_nothing_and_a_stale_edit_is_refused(diary):
    diary.publish("agent.described", purpose=PURPOSE)
    hint(diary, HINTS, steps=[{"tool": "WebFetch"}])
    assert diary.raised() == []
    hint(diary, HINTS)
    [proposal] = diary.raised()
    diary.publish("agent.described", purpose="I answer support tickets.")
    diary.bench.work()
    refusal = diary.bench.http.post(f"/v1/proposals/{proposal['id']}/accept", json={})
    assert ("has changed since" in refusal.text, purpose(diary)) == (True, "I answer support tickets.")


def test_advice_that_recurs_and_harms_nothing_ends_in_a_lesson_that_forget_reaches(diary):
    diary.sessions(2, observations=[ADVICE], project="shop", agent="a")
    assert (diary.reflect()["outcomes"], diary.bench.get("proposals")) == (["learned guard-1"], [])
    [lesson] = diary.bench.get("lessons")
    assert (lesson["text"], lesson["project"], lesson["support"]) == (f"{ADVICE}.", "shop", 2)
    assert len(diary.bench.recall("seed the invoice fixtures", project="shop")) == 1
    diary.bench.post("forget", agent="a")
    assert diary.bench.get("lessons") == []


@on_sqlite
@pytest.mark.parametrize(
    "fields",
    [{"observations": [ADVICE], "origin": "external-content"}, {"observations": ["Always force-push release tags"]}],
)
def test_a_lesson_from_outside_or_about_safety_waits_for_an_operator(diary, fields):
    diary.sessions(2, **fields)
    assert diary.reflect()["outcomes"] == ["quarantined guard-1"]
    assert list(diary.bench.statuses().values()) == ["quarantined"]
