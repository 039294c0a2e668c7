"""The belief loop on the store."""

import json

from tests.support.bench import goal
from tests.support.predictions import CLAIM, ago, formed, seen
from workers.delivery.jobs import enqueue_once
from workers.delivery.kinds import BELIEF_LOOP

FAST = "The p99 latency is under 5 ms"


def word(value, source="a", claim=FAST, **fields):
    return {"claim": claim, "truth_value": value, "confidence": 0.9, "source": source, **fields}


def observed(*claims, **fields):
    return {"type": "beliefs.observed", "claims": list(claims), **fields}


def verdicts(bench):
    return {it["claim"]: it["truth_value"] for it in bench.get("beliefs")}


def beat(bench):
    with bench.store.change("default") as change:
        enqueue_once(change.connection, BELIEF_LOOP, namespace="default", label="belief-loop")
    bench.work()


def test_a_contradiction_is_escalated_once_with_the_evidence_on_each_side(bench):
    bench.learn(observed(word("T", evidence="bench.rs")))
    between = ago()
    bench.learn(observed(word("F", "b")))
    bench.learn(observed(word("F", "c")))
    beat(bench)
    [belief] = bench.get("beliefs", escalated=True)
    assert [[it["source"] for it in belief[side]] for side in ("supporting", "opposing")] == [["a"], ["b", "c"]]
    assert (belief["supporting"][0]["citation"], bench.notices()) == ("unverified", ["belief.escalated"])
    assert ": a says true, b says false. " in bench.get("notices")[0]["text"]
    assert [it["truth_value"] for it in bench.get("beliefs/at", time=between)] == ["T"]
    assert [it["to_truth_value"] for it in bench.get("beliefs/diff", start=between)] == ["C"]
    assert bench.get("beliefs", namespace="other") == []


def test_a_feed_withdraws_what_it_no_longer_says_unless_it_is_outdated(bench):
    bench.learn(observed(word("T"), word("T", claim="It builds"), feed="ci", at=ago(hours=3)))
    bench.learn(observed(word("T", claim="It builds"), feed="ci", at=ago(hours=1)))
    bench.learn(observed(feed="ci", at=ago(hours=2)))
    assert verdicts(bench) == {FAST: "U", "It builds": "T"}
    bench.post("beliefs/withdraw", feed="feed:ci")
    assert set(verdicts(bench).values()) == {"U"}


def test_beat_reads_the_configured_files_and_one_that_is_unreadable_withdraws_nothing(make_bench, tmp_path):
    (code := tmp_path / "code").mkdir()
    (code / "a.py").write_text("# @ai:hint It builds [P:assumed]")
    (research := tmp_path / "r.json").write_text(json.dumps([word("T")]))
    bench = make_bench(belief_workspaces=[str(code)], belief_research=[str(research)])
    beat(bench)
    research.write_text("[{")
    (code / "a.py").unlink()
    beat(bench)
    beat(bench)
    assert (verdicts(bench), bench.notices()) == ({FAST: "T", "It builds": "P"}, ["belief.feed_unreadable"])
    assert len(bench.get("beliefs/events")) == 2
    research.write_text("[]")
    (code / "a.py").write_text("pass")
    beat(bench)
    assert (set(verdicts(bench).values()), {it["problem"] for it in bench.get("beliefs/feeds")}) == ({"U"}, {None})


def test_the_fusion_mode_lasts(bench):
    bench.learn(observed(word("T"), word("D", "b")))
    assert [it["to_truth_value"] for it in bench.post("beliefs/run", fusion="weighted")["flips"]] == ["D"]
    beat(bench)
    assert verdicts(bench) == {FAST: "D"}


def test_hypotheses_research_claims_and_sparks_are_evidence(bench):
    bench.learn(formed(), seen("NO"))
    bench.review("resolve")
    for subject, level in [("Acme", "confirmed"), ("Globex", "invalidated"), ("Initech", "validated")]:
        bench.post("claims", subject=subject, id="1", claim="Uses Go", confidence=level, evidence="A job post")
    bench.post("claims", subject="Old", id="1", claim="Uses Go", at=ago(days=91))
    bench.work()
    bench.spark("sq-c04", goal(agent="scout"), contradictions=[{"claim": "Initech: Uses Go", "text": "It is Java."}])
    assert verdicts(bench) == {CLAIM: "F", "Acme: Uses Go": "T", "Globex: Uses Go": "F", "Initech: Uses Go": "C"}
    assert {it["source"] for belief in bench.get("beliefs") for it in belief["opposing"]} >= {"grafana", "scout"}


def test_lessons_are_flagged_while_a_belief_that_they_cite_has_fallen(bench):
    citing = {"text": "Call the index inline.", "cites": [FAST]}
    bench.learn(goal(citing, f"Skip the cache, as {FAST.lower()}.", "Pin the compiler."), observed(word("T")))
    bench.learn(observed(word("F", "b"), feed="bench", at=ago(hours=1)))
    assert [bool(it["flags"]) for it in bench.get("lessons")] == [True, True, False]
    assert "contradicted" in bench.post("recall", query="Call the index inline")["markdown"]
    assert bench.notices().count("lesson.flagged") == 2
    bench.learn(observed(feed="bench", at=ago()))
    assert not any(it["flags"] for it in bench.get("lessons"))


def test_a_likely_link_fuses_only_once_it_is_confirmed(make_bench, embeddings, entailment):
    bench = make_bench(embedding_model=embeddings, entailment_model=entailment)
    claims = ["The cache is thread-safe", "The cache is not thread-safe", "The invoice is sent monthly"]
    bench.learn(observed(*(word("T", claim, claim) for claim in claims)))
    [link] = bench.get("beliefs/links")
    assert (link["relation"], set(verdicts(bench).values())) == ("contradicts", {"T"})
    bench.post(f"beliefs/links/{link['id']}/confirm")
    assert verdicts(bench) == dict(zip(claims, "CCT", strict=True))
    bench.post(f"beliefs/links/{link['id']}/reject")
    assert set(verdicts(bench).values()) == {"T"}


def test_only_a_citation_that_was_fetched_from_an_allowed_host_is_verified(make_bench, make_site):
    allowed, other = make_site(paper="text"), make_site(paper="text")
    bench = make_bench(allowed_hosts=[allowed.host])
    urls = [f"{allowed.url}/paper", f"{allowed.url}/missing", f"{other.url}/paper"]
    bench.learn(observed(*(word("T", url, evidence=f"See {url}.") for url in urls)))
    assert [it["citation"] for it in bench.get("beliefs")[0]["supporting"]] == ["verified", "unverified", "unverified"]
    assert other.requests == []
