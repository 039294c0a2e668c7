import pytest

from hotwash import ClaimError

SPACE = ("--namespace", "research")


def test_research_on_a_company_and_its_code_becomes_beliefs(up, tmp_path):
    client = up.client(namespace="research")
    for name, claim, level, evidence in [
        ("h_001", "Uses microservices architecture", "confirmed", "CTO interview, job posts, tech blog"),
        ("h_002", "AWS as primary cloud", "validated", "Job posting mentions AWS"),
        ("h_003", "Considering Kubernetes migration", "untested", None),
    ]:
        client.save_claim("Acme Corp", name, claim=claim, confidence=level, evidence=evidence, topic="technology")
    client.save_claim("Acme Corp", "h_new_001", claim="Is expanding into healthcare", topic="strategy")
    shown = up.cli("claims", "get", "acme corp.", "--topic", "TECH", *SPACE).stdout
    assert ("[CONFIRMED] Uses microservices" in shown, "none yet" in shown, "healthcare" in shown) == (
        True,
        True,
        False,
    )
    with pytest.raises(ClaimError) as refused:
        client.save_claim("Acme Corp", "h_003", confidence="validated")
    assert refused.value.error_type == "missing_evidence"
    up.json("claims", "save", "Acme Corp", "h_003", "--confidence", "validated", "--evidence", "An engineer", *SPACE)
    assert [it.id for it in client.get_claims("Acme Corp", confidence="validated").hypotheses] == ["h_002", "h_003"]

    (tmp_path / "cloud.py").write_text("# @ai:assumption Acme Corp: AWS as primary cloud [F:test conf:0.9]")
    ran = up.json("beliefs", "run", "--workspace", tmp_path, *SPACE)
    assert (ran["nodes"], [it["claim"] for it in ran["escalated"]]) == (4, ["Acme Corp: AWS as primary cloud"])
    assert "against: auto says false with confidence 0.9 (cloud.py:1)" in up.cli("beliefs", "list", *SPACE).stdout
    assert len(up.cli("beliefs", "export", *SPACE).stdout.splitlines()) == ran["events"]
