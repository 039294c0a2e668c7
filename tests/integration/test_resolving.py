import json

import pytest

from hotwash.stream import STREAM
from tests.support.bench import goal
from tests.support.database import databases_in_turn, on_sqlite
from tests.support.predictions import CLAIM, ago, formed, seen, settled
from workers.delivery import kinds
from workers.hypotheses.resolve import queued_evidence
from workers.hypotheses.review import tasks
from workers.hypotheses.rules.stages import Stage
from workers.hypotheses.tables import hypotheses
from workers.hypotheses.transitions import IllegalTransition, move
from workers.judgement.words import belief_id


def fates(bench):
    return {it["id"]: it["outcome"] or it["stage"] for it in bench.get("hypotheses")}


def test_evidence_queues_the_resolution_after_its_settling_time_and_that_the_learning(bench):
    bench.learn(formed(), seen("NO"))
    bench.sweep()
    assert (fates(bench), bench.get("status")["deferred"][0]["reason"]) == ({"h": "active"}, "further evidence")
    bench.make_due()
    bench.work()
    found = bench.hypothesis()
    assert (found["outcome"], found["surprise"], found["reflected"]) == ("CORRECTED", 9, True)
    assert found["process_score"] == {"dual_classification": "unlucky_corrected", "process_quality": 0.1}
    assert {it["outcome"] for it in bench.decisions("h", "hypotheses")} == {"formed", "NO for", "CORRECTED"}


@on_sqlite
def test_a_review_does_not_wait_and_only_resolves(bench):
    bench.accept(seen("YES"), formed(), formed("early", days_ago=0), seen("YES", "early"))
    result = bench.review("resolve")["resolve"]
    assert (result["newly_resolved"], result["skipped_not_due"], bench.get("lessons")) == (1, 1, [])
    assert [bench.review("learn")["learn"]["hypotheses_learned"] for _ in range(2)] == [1, 0]
    bench.review("resolve", hypothesis="early")
    assert fates(bench) == {"h": "CONFIRMED", "early": "CONFIRMED"}


@on_sqlite
def test_a_completed_goal_resolves_one_that_is_not_yet_due(make_bench):
    bench = make_bench(settle_seconds=0)
    bench.learn(formed(days_ago=0), goal(hypothesis_id="h", verdict="no", agent="other", summary="It stayed slow."))
    assert (fates(bench), "It stayed slow" in bench.hypothesis()["outcome_detail"]) == ({"h": "CORRECTED"}, True)


def test_the_goal_to_check_a_prediction_is_dropped_once_other_evidence_settles_it(bench):
    bench.spark("sq-009", goal(at=ago(days=1)), predictions=["The vendor will drop version one."])
    bench.learn(seen("YES", "hw-hyp-1"))
    bench.review("resolve")
    assert [it["status"] for it in bench.get("goals", closed=True)] == ["dropped"]


def test_a_majority_of_latest_verdicts_decides_and_later_dissent_is_flagged(bench):
    bench.learn(formed(), seen("NO", source="a", at=ago(hours=1)), seen("YES", source="a", at=ago(hours=2)))
    bench.learn(seen("YES", source="b"))
    bench.review("resolve")
    assert (fates(bench), "tie" in bench.hypothesis()["waits_for"]) == ({"h": "active"}, True)
    bench.learn(seen("NO", source="c"))
    bench.review("resolve")
    bench.learn(seen("YES", source="d"), seen("NO", source="e"))
    found = bench.hypothesis()
    assert (found["outcome"], found["agreement"], found["dissent"][:10]) == ("CORRECTED", "contested", "d says YES")
    assert [it["counted"] for it in found["evidence"]] == [True, False, True, True, False, False]
    assert bench.notices().count("hypothesis.dissent") == 1


@pytest.mark.parametrize("mend", [{"evidence_override": "It is a proof."}, {"detail": "See release-42."}])
@databases_in_turn
def test_the_gate_needs_a_pointer_or_an_override(bench, mend):
    bench.learn(goal(goal_id="release-42"), formed(), seen("YES", detail="It went well."))
    bench.review("resolve")
    assert (fates(bench), "pointer" in bench.hypothesis()["waits_for"]) == ({"h": "active"}, True)
    bench.learn(seen("YES", **{"detail": None, **mend}))
    bench.review("resolve")
    assert fates(bench) == {"h": "CONFIRMED"}


def test_the_overdue_sweep(bench):
    vague = {"resolution_criteria": None}
    bench.learn(
        formed("open", days_ago=6.9),
        formed("late", days_ago=7.1),
        formed("vague", days_ago=36.9, **vague),
        formed("hopeless", days_ago=37.1, **vague),
        formed("long", days_ago=179, horizon="long", **vague),
        formed("longer", days_ago=181, horizon="long", **vague),
        formed("proved", days_ago=50, **vague),
        seen("YES", "proved"),
    )
    result = bench.review("resolve")["resolve"]
    assert list(fates(bench).values()) == [
        "active",
        "EXPIRED",
        "discovered",
        "UNRESOLVABLE",
        "discovered",
        "UNRESOLVABLE",
        "CONFIRMED",
    ]
    assert (result["needs_judgement"], result["resolving_soon"], result["expired"]) == (["vague", "long"], 1, 1)
    assert bench.get("accuracy")["overall"]["total"] == 1


def test_a_vague_one_can_be_clarified_but_no_forecast_rewritten(bench):
    bench.learn(formed(claim="It will help"))
    bench.learn(formed(confidence=0.1))
    bench.learn(formed())
    bench.learn(formed(confidence=0.2, claim="Something else will happen instead"))
    found = bench.hypothesis()
    assert (found["stage"], found["claim"], found["confidence"]) == ("active", CLAIM, 0.9)
    assert bench.notices() == ["hypothesis.refused"] * 2


@pytest.mark.parametrize("where", ["stream", "evidence job", "goal job"])
@databases_in_turn
def test_one_with_evidence_still_queued_does_not_expire(make_bench, monkeypatch, where):
    monkeypatch.setattr(queued_evidence, "PATIENCE_SECONDS", 0)
    bench = make_bench(settle_seconds=0)
    bench.learn(formed(days_ago=8), formed("other", days_ago=8))
    message = goal(hypothesis_id="h", verdict="YES") if where == "goal job" else seen("YES")
    bench.redis.xadd(STREAM, {"json": json.dumps(message)}) if where == "stream" else bench.accept(message)
    bench.sweep(kinds.RESOLVE_HYPOTHESES)
    assert fates(bench) == {"h": "active", "other": "active" if where == "stream" else "EXPIRED"}
    bench.learn(message)
    assert fates(bench)["h"] == "CONFIRMED"


def test_a_session_hypothesis_ends_with_its_session_and_teaches_only_a_surprise(bench):
    session = {"horizon": "session", "session_id": "s", "days_ago": 0.01}
    bench.learn(
        formed("open", **session), *settled("dull", 0.6, "NO", **session), *settled("odd", 0.7, "NO", **session)
    )
    bench.review()
    assert ([len(bench.hypothesis(it)["lessons"]) for it in ("dull", "odd")], fates(bench)["open"]) == (
        [0, 1],
        "active",
    )
    bench.learn({"type": "session.closed", "session_id": "s"})
    bench.review("resolve")
    assert fates(bench)["open"] == "EXPIRED"


@on_sqlite
def test_micro_hypotheses_count_only_in_their_own_row(bench):
    micro = {"horizon": "micro", "resolves_when": "the command ends", "consumer": "the retry choice"}
    bench.learn(formed(**micro), seen("NO", detail=None))
    results = bench.review()
    report = results["report"]
    assert (results["resolve"]["micro_settled"], report["by_time_horizon"]["micro"]["corrected"]) == (1, 1)
    assert (report["overall"]["total"], report["knowledge"], bench.get("lessons")) == (0, [], [])


def test_a_sweep_goes_on_page_by_page(bench, monkeypatch):
    monkeypatch.setattr(tasks, "RESOLVED_PER_JOB", 2)
    bench.learn(
        *(
            it
            for number in range(5)
            for it in (*settled(f"h{number}", 0.7, "YES"), seen("UNCLEAR", f"u{number}"), formed(f"u{number}"))
        )
    )
    assert bench.review("resolve")["resolve"]["newly_resolved"] == 5


def test_each_triggered_review_is_raised_once(bench):
    bench.learn(*settled("a", 0.8, "NO"), *settled("b", 0.81, "NO"), *settled("c", 0.49, "YES"))
    bench.learn(formed("old", days_ago=91, resolves_by="2199-01-01"), *(formed(f"o{it}") for it in range(4)))
    raised = bench.review("resolve")["resolve"]["triggered_reviews"]
    assert {it["kind"]: it["subject"] for it in raised} == {
        "violation_analysis": "b",
        "underconfidence": "c",
        "possible_strength": "perf",
        "prioritise_learning": "a",
        "still_trackable": "old",
        "explore": "perf",
    }
    bench.learn(*settled("d", 0.7, "NO"), *settled("e", 0.7, "YES"))
    assert bench.review("resolve")["resolve"]["triggered_reviews"] == []


def test_a_surprise_rates_its_context_and_lowers_the_confidence_of_what_it_consulted(bench):
    bench.post(
        "hypotheses/import",
        forecasts=[{"claim": f"c{it}", "confidence": 0.7, "outcome": "yes", "category": "cache"} for it in range(20)],
    )
    bench.learn(goal("A cache will cut checkout latency.", category="cache"))
    briefing_id = bench.post("recall", query=CLAIM)["briefing_id"]
    bench.learn(formed(briefing_id=briefing_id, applied="rb-1"), seen("NO"))
    bench.review()
    found = bench.hypothesis()
    assert (found["context"]["usefulness"], found["cause"]) == ("misleading", "misleading context")
    assert found["reconciliation"] == {
        "beliefs": [belief_id(CLAIM)],
        "lessons": ["rb-1"],
        "pattern_signatures": [],
        "tree_nodes": ["perf", "cache"],
    }
    bench.learn(*settled("more", 0.7, "YES", category="cache"))
    assert bench.review()["report"]["knowledge"][0]["confidence"] == 0.95


def test_an_illegal_transition_is_refused(bench):
    bench.learn(formed())
    with bench.store.change("default") as change:
        active = change.connection.execute(hypotheses.select()).one()
        resolved = move(change, active, Stage.RESOLVED, "CONFIRMED")
        for row, to, outcome in ((resolved, Stage.ACTIVE, None), (active, Stage.RESOLVED, "CORRECTED")):
            with pytest.raises(IllegalTransition):
                move(change, row, to, outcome)


def test_a_goal_that_is_outvoted_does_not_make_it_due(bench):
    bench.learn(
        formed(days_ago=0), seen("YES", source="a"), seen("YES", source="b"), goal(hypothesis_id="h", verdict="NO")
    )
    bench.review("resolve")
    assert fates(bench) == {"h": "active"}
