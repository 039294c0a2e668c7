"""A bank that keeps its good lessons, drops its wrong ones, and listens to people."""

import pytest

from tests.support.bench import goal
from tests.support.database import databases_in_turn, on_sqlite
from tests.support.predictions import formed, seen
from tests.support.talks import ABOUT_REFUNDS, REFUNDS, session

TASK = "Renew the TLS certificate"
RULE = "Always restart nginx after renewing the TLS certificate."
OTHER = "Always check the chain after renewing the TLS certificate."
BETTER = "Always send haproxy a HUP signal."


def lesson(bench, name="guard-1"):
    return bench.get(f"lessons/{name}")


def told(bench, query=TASK, **options):
    return [it["text"] for it in bench.recall(query, **options)]


def open_goals(bench):
    return [it["id"] for it in bench.get("goals") if it["status"] == "open" and "recheck" in it["title"]]


def ended(count, start=0, **fields):
    return [goal(**{"title": f"Renew certificate {start + it}", "category": "tls", **fields}) for it in range(count)]


def fails(count, **fields):
    return ended(count, 100, **{"status": "failed", "applied": ["guard-1"], **fields})


def test_a_lesson_that_does_clearly_worse_is_flagged_then_retired_and_new_evidence_brings_it_back(bench):
    bench.learn(goal(RULE), *ended(20), *fails(7))
    assert (lesson(bench)["status"], len(open_goals(bench))) == ("active", 1)
    assert "Caution: Only 0 of 7" in bench.post("recall", query=TASK)["markdown"]
    bench.learn(*ended(4, 200, status="failed", applied=["guard-1"]))
    assert ("against 20 of 20" in lesson(bench)["status_reason"], told(bench), open_goals(bench)) == (True, [], [])
    assert "lesson.retired" in bench.notices()
    bench.learn(goal(RULE))
    bench.learn(*ended(1, 300, status="failed", applied=["guard-1"]))
    assert [lesson(bench)[it] for it in ("status", "flags", "outcomes")] == ["active", [], 1]


@on_sqlite
@pytest.mark.parametrize(
    ("fields", "counted"),
    [
        ({"summary": "ConnectionError: connection refused"}, 0),
        ({"status": "uncertain"}, 0),
        ({"title": "Renew it"}, 1),
        ({"goal_id": "again"}, 1),
        ({"category": "harder"}, 12),
        ({"category": "general"}, 12),
        ({"project": "elsewhere"}, 12),
    ],
)
def test_an_outage_retires_nothing_nor_do_retries_or_unlike_goals(bench, fields, counted):
    easy = [goal(title=f"Fix typo {it}") for it in range(10)]
    bench.learn(goal(RULE), *ended(15), *easy, *fails(12, **fields))
    assert [lesson(bench)[it] for it in ("status", "flags", "outcomes")] == ["active", [], counted]


@on_sqlite
def test_goals_with_no_category_are_alike_by_their_titles(bench):
    bench.learn(goal(RULE), *ended(20, category="general"), *fails(11, category="general"))
    assert lesson(bench)["status"] == "retired"


@on_sqlite
@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("remember", {"text": RULE, "stated_by": "user"}),
        ("lessons/guard-1/edit", {"text": BETTER}),
        ("lessons/guard-1/pin", {}),
        ("lessons/guard-1/block", {}),
    ],
)
def test_no_rule_overturns_what_a_person_stands_behind(bench, path, body):
    bench.learn(goal(RULE, category="tls"))
    bench.post(path, **body)
    obsolete = goal(category="tls", findings={"obsolete": [{"id": "guard-1"}]})
    bench.learn(*ended(20), *fails(11), obsolete, goal({"text": "Use caddy.", "supersedes": "guard-1"}))
    bench.learn(goal(goal_id=open_goals(bench)[0], verdict="NO"))
    assert lesson(bench)["status"] == "active"
    assert {"lesson.flagged", "lesson.obsolete", "lesson.conflict", "lesson.protected"} <= set(bench.notices())


@on_sqlite
def test_a_lesson_dated_2062_loses_to_its_correction(bench):
    bench.learn(goal("Use cron.", at="2062-01-01"))
    bench.learn(goal({"text": "Use timers.", "supersedes": "guard-1"}))
    assert bench.statuses() == {"Use cron.": "retired", "Use timers.": "active"}


@pytest.mark.parametrize(("verdict", "status"), [("YES", "active"), ("NO", "retired")])
@databases_in_turn
def test_a_lesson_behind_a_confident_miss_is_told_only_with_a_warning_until_its_recheck(bench, verdict, status):
    rule = "Always put a cache before checkout to cut latency."
    bench.learn(goal(rule))
    briefing_id = bench.post("recall", query="cut checkout latency with a cache")["briefing_id"]
    bench.learn(formed(confidence=0.95, briefing_id=briefing_id), seen("NO"))
    bench.review()
    assert "Caution: A prediction in line with it missed" in bench.post("recall", query=rule)["markdown"]
    assert (
        "95%" in next(it for it in bench.post("check", action=rule)["guardrails"] if it["id"] == "guard-1")["flags"][0]
    )
    assert lesson(bench, "guard-2")["flags"] == []
    [recheck] = open_goals(bench)
    bench.learn(goal(goal_id=recheck, verdict=verdict))
    assert (lesson(bench)["status"], bool(lesson(bench)["flags"])) == (status, verdict == "NO")


@on_sqlite
@pytest.mark.parametrize(
    "doubt",
    [
        [formed(confidence=0.65, applied=["guard-2"]), seen("NO")],
        [goal(findings={"contradictions": [{"id": "guard-2", "reason": "It dropped requests."}]})],
        [{"type": "beliefs.observed", "claims": [{"claim": "Restarts are safe", "truth_value": "D", "confidence": 1}]}],
    ],
)
def test_a_lesson_in_doubt_ranks_lower_until_the_operator_decides(bench, doubt):
    bench.learn(goal(OTHER), goal({"text": RULE, "cites": ["Restarts are safe"]}))
    assert told(bench) == [RULE, OTHER]
    bench.learn(*doubt)
    bench.review()
    assert (told(bench), len(lesson(bench, "guard-2")["flags"]), len(open_goals(bench))) == ([OTHER, RULE], 1, 1)
    bench.post("lessons/guard-2/approve")
    bench.post("beliefs/run")
    bench.work()
    assert (lesson(bench, "guard-2")["flags"], open_goals(bench)) == ([], [])


@on_sqlite
def test_a_doubt_is_forgotten_with_its_goal(bench):
    contradicts = goal(goal_id="g", findings={"contradictions": [{"id": "guard-1", "reason": "quokka7 lost orders"}]})
    bench.learn(goal(RULE), contradicts)
    bench.post("forget", goal_id="g")
    assert (lesson(bench)["flags"], "quokka7" in str(bench.snapshot())) == ([], False)


@on_sqlite
def test_an_agents_wrong_casts_doubt_and_a_persons_retires(bench):
    bench.learn(goal(RULE, OTHER, BETTER))
    bench.post("lessons/guard-3/block")
    headers = {"Authorization": f"Bearer {bench.post('tokens')['token']}"}

    def as_agent(name, **body):
        return bench.http.post(f"/v1/lessons/{name}/wrong", json=body, headers=headers).json()

    assert as_agent("guard-1", reason="It dropped requests")["flags"] == [
        "An agent called it wrong: It dropped requests."
    ]
    assert [as_agent(it, said_by="user")["status"] for it in ("guard-2", "guard-3")] == ["retired", "active"]
    assert bench.post("lessons/guard-3/wrong")["history"][-1]["reason"] == "an operator called it wrong"
    assert bench.http.post("/v1/lessons/guard-1/edit", json={"text": BETTER}, headers=headers).status_code == 403


@pytest.mark.parametrize(
    ("rules", "words", "statuses"),
    [
        ([RULE], "Perfect, thanks. But that lesson is wrong.", ["retired"]),
        ([RULE, OTHER], "The lesson about nginx is wrong.", ["retired", "active"]),
        ([RULE, OTHER], "Perfect, thanks. But that lesson is wrong.", ["active", "active"]),
    ],
)
@databases_in_turn
def test_a_user_who_calls_a_lesson_wrong_is_heard_and_it_did_not_help(bench, rules, words, statuses):
    bench.learn(goal(*rules, title=TASK))
    first, second = session("s", [(TASK, "I renewed it."), (words, "Understood.")])
    bench.learn({**first, "briefing_id": bench.post("recall", query=TASK, session_id="s")["briefing_id"]})
    bench.learn(second)
    found = bench.get("lessons")
    assert [(it["status"], it["helped"]) for it in found] == [(it, 0) for it in statuses]


@on_sqlite
def test_credit_that_a_lesson_was_given_is_taken_back(bench):
    bench.learn(goal(RULE, title=TASK))
    first, second = session("s", [(TASK, "I renewed it."), ("guard-1 is wrong.", "Understood.")], status="completed")
    bench.learn({**first, "applied": ["guard-1"]})
    bench.learn({**second, "applied": ["guard-1"]})
    assert (lesson(bench)["status"], lesson(bench)["helped"]) == ("retired", 0)


def test_an_edit_is_searched_at_once_and_its_old_words_do_not_return(bench):
    bench.post("remember", text=RULE)
    assert told(bench, "restart nginx") == [RULE]
    edited = bench.post("lessons/guard-1/edit", text=BETTER, reason="We left nginx.")
    assert (told(bench, "restart nginx"), told(bench, "send haproxy a signal")) == ([], [BETTER])
    assert edited["history"][-1]["reason"] == f'an operator edited it: We left nginx. It said "{RULE}"'
    bench.post("lessons/guard-1/edit", when_to_use="Rotating keys")
    assert told(bench, "rotating keys") == [BETTER]
    bench.learn(goal(RULE), goal(BETTER))
    assert [(it["text"], it["support"]) for it in bench.get("lessons")] == [(BETTER, 2)]


@on_sqlite
def test_an_edit_is_compared_by_its_new_words(make_bench, embeddings, entailment):
    bench = make_bench(embedding_model=embeddings, entailment_model=entailment)
    bench.learn(goal(RULE), goal("Always build indexes on live tables concurrently."))
    bench.post("lessons/guard-1/edit", text="Always create indexes on live tables concurrently.")
    bench.work()
    assert list(bench.statuses().values()) == ["active", "merged"]
    assert told(bench, "build indexes on live tables") == ["Always create indexes on live tables concurrently."]


@on_sqlite
@pytest.mark.parametrize(("body", "status"), [({}, 422), ({"text": "n/a"}, 422), ({"text": OTHER}, 409)])
def test_an_edit_that_says_nothing_new_is_refused(bench, body, status):
    bench.learn(goal(RULE, OTHER))
    assert (bench.http.post("/v1/lessons/guard-1/edit", json=body).status_code, lesson(bench)["text"]) == (status, RULE)


@on_sqlite
def test_an_edited_decision_keeps_its_words_as_it_grows_but_not_when_a_turn_is_forgotten(bench):
    *early, last = session("s", [*REFUNDS, ("No, make that 120 days for refunds, not ninety.", "Got it: 120 days.")])
    bench.learn(*early)
    [name] = [it["id"] for it in bench.get("lessons") if "decision" in it["tags"]]
    words = "refund_total rounds partial refunds down, as quokka7 asked."
    bench.post(f"lessons/{name}/edit", text=words)
    bench.learn(last)
    assert (words in told(bench, ABOUT_REFUNDS), "lesson.protected" in bench.notices()) == (True, True)
    bench.post("forget", goal_id="s-1")
    assert "quokka7" not in str(bench.snapshot())


@on_sqlite
def test_pin_and_unpin_are_in_the_history(bench):
    bench.learn(goal(RULE))
    bench.post("lessons/guard-1/pin")
    assert told(bench, "yes", session_id="a") == [RULE]
    history = [it["reason"] for it in bench.post("lessons/guard-1/unpin")["history"]]
    assert (told(bench, "yes", session_id="b"), history) == (
        [],
        [f"an operator chose to {it} it" for it in ("pin", "unpin")],
    )
