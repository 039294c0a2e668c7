import pytest

from tests.support.predictions import ago


def listed(bench, **query):
    return [it["id"] for it in bench.get("claims", subject="acme", **query)["hypotheses"]]


@pytest.mark.parametrize(("topic", "days"), [("Financial", 90), ("technology", 180), ("strategy", 365), ("hiring", 90)])
def test_a_claim_is_hidden_after_its_topics_term_until_it_is_extended(bench, topic, days):
    bench.post("claims", subject="Acme", id="fresh", claim="a", topic=topic, at=ago(days=days, minutes=-5))
    bench.post("claims", subject="Acme", id="stale", claim="b", topic=topic, at=ago(days=days, minutes=5))
    assert (listed(bench), listed(bench, include_expired=True)) == (["fresh"], ["fresh", "stale"])
    bench.post("claims/extend", subject="ACME.", id="stale")
    assert listed(bench) == ["fresh", "stale"]


def test_leadership_lasts_and_new_evidence_renews(bench):
    bench.post("claims", subject="Acme", id="ceo", claim="a", topic="leadership", at=ago(days=4000))
    bench.post("claims", subject="Acme", id="x", claim="b", confidence="validated", evidence="one", at=ago(days=99))
    assert bench.post("claims", company="acme", hypothesis_id="x", evidence="two")["confidence"] == "validated"
    bench.post("claims", subject="Acme", id="x", evidence="two")
    assert [it["evidence"] for it in bench.get("claims", company="Acme")["hypotheses"]] == [[], ["one", "two"]]


def test_each_refusal_has_its_type_and_changes_nothing(bench):
    bench.post("claims", subject="Acme", id="1", claim="Uses AWS")
    bench.post("claims", subject="Acme", id="old", claim="Is growing", at=ago(days=99))
    before = bench.snapshot()
    for error_type, body in {
        "not_found": {"id": "2", "confidence": "validated", "evidence": "e"},
        "duplicate_id": {"id": "1", "claim": "Uses Azure"},
        "missing_evidence": {"id": "1", "confidence": "confirmed"},
        "expired": {"id": "old", "topic": "strategy"},
    }.items():
        assert bench.http.post("/v1/claims", json={"subject": "Acme", **body}).json()["error_type"] == error_type
    assert bench.snapshot() == before


def test_older_evidence_neither_decides_the_level_nor_shortens_an_extension(bench):
    claim = {"subject": "Acme", "id": "f", "topic": "cloud technology"}
    saved = bench.post("claims", **claim, claim="Is profitable", confidence="validated", evidence="10-K")
    assert saved["expires_at"] > str(ago(days=-179))
    extended = bench.post("claims/extend", subject="Acme", id="f", days=1000)["expires_at"]
    assert (
        bench.post("claims", **claim, confidence="invalidated", evidence="Q3", at=ago(days=9))["confidence"]
        == "validated"
    )
    assert bench.post("claims", **claim, evidence="10-Q")["expires_at"] == extended
    bench.work()
    assert bench.http.post("/v1/beliefs/withdraw", json={"feed": "research claims"}).status_code == 409
