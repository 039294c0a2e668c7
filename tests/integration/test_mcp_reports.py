"""What an agent can report through MCP, and what it is warned of."""

import json

import pytest

from tests.support.bench import goal
from tests.support.database import on_sqlite
from tests.support.mcp_tools import call_tool
from workers.delivery.tables import messages
from workers.spark.questions import FOR_GOALS

pytestmark = on_sqlite


def prediction(text):
    return {"text": text, "confidence": "60%", "resolution_criteria": "The weekly report shows the figure."}


FINDINGS = {
    "sources": "The vendor's status feed lists planned downtime.",
    "gaps": "Nobody knows how long the ledger keeps drafts.",
    "transfers": "Paging by key would suit the audit export too.",
    "surprises": "The replica was faster than the primary.",
    "patterns": {"text": "Slow pages after a restart", "conditions": "a restart", "expected_outcome": "Slow pages."},
    "calibrations": "The ledger backfill took three hours, and one was planned.",
    "aspirations": "Move invoicing to a queue",
    "procedures": {"text": "Rotate the signing keys", "steps": ["generate", "publish", "revoke"]},
    "predictions": prediction("The nightly export will finish before six."),
    "competence": "I read query plans worse than I thought.",
    "breakages": prediction("A renamed column will break the importer."),
    "purpose": {"text": "I look after invoicing.", "strength": "weak"},
    "discoveries": "Archive the drafts of last year",
    "obsolete": {"id": "guard-1", "text": "The proxy is gone."},
    "improvements": "Read the dead letters of the importer before its logs.",
    "assumptions": {"text": "the clock is UTC", "fails_when": "a host moves"},
    "user_effects": prediction("Customers will get their invoices a day sooner."),
    "checks": {"text": "The limits still load.", "file": "config/limits.yml"},
    "coverage": "app/invoices.py",
    "timings": "The export is slow on the first of each month.",
    "disagreements": "The wiki and the contract give different rate limits.",
    "contradictions": {"id": "guard-2", "text": "It was fast when cold."},
    "data_sources": "the CDN logs",
    "stepping_stones": "Export one day's invoices",
}


def test_every_spark_question_can_fire(make_bench):
    bench = make_bench(watched_paths="config/")
    bench.learn(goal("Restart the old proxy.", "Warm the cache."))
    changed = ["config/limits.yml", "app/invoices.py"]
    for name, found in FINDINGS.items():
        report = {"title": "Export the invoices", "status": "failed", "changed_files": changed}
        routine = {"outcome_class": "routine", "status": "completed"} if name != "stepping_stones" else {}
        assert call_tool(bench, "report_goal", **report | routine, findings={name: found})["warnings"] == []
    bench.work()
    assert {it["id"] for it in bench.get("sparks") if it["sparks"]} == {it.id for it in FOR_GOALS}


def test_an_operators_question_can_be_answered(bench):
    bench.post("sparks", name="costs", question="What was costly?")
    answers = {"costs": "The GPU rental for embeddings", "prices": "The disk"}
    [warning] = call_tool(bench, "report_goal", title="Train", findings={"answers": answers})["warnings"]
    bench.work()
    assert ("answers.prices has no effect" in warning, bench.get("sparks")[-1]["sparks"]) == (True, 1)


def test_every_field_reaches_the_message_masked(bench):
    fields = {"aspiration_id": "a", "hypothesis_id": "h", "outcome_class": "routine", "skill": "s", "session_id": "1"}
    lessons, findings = ["Sign it.", {"text": "Tag it.", "tags": ["git"]}], {"Lessons": "Use token=a1b2c3d4e5f6g7"}
    loose = {"cost_usd": "$0.25", "verdict": False, "changed_files": "a.py", "goal_id": 9}
    call_tool(bench, "report_goal", title="Ship", lessons=lessons, findings=json.dumps(findings), **fields, **loose)
    stored = json.loads(bench.rows(messages)[0].body)
    strict = {"cost_usd": 0.25, "verdict": "NO", "changed_files": ["a.py"], "goal_id": "9"}
    assert stored.items() >= (fields | strict).items()
    assert stored["findings"]["lessons"] == [{"text": "Use token=[REDACTED]"}, {"text": "Sign it."}, lessons[1]]


@pytest.mark.parametrize(
    ("arguments", "warning"),
    [
        ({"sumary": "Fine."}, "'sumary' was left out; the nearest known one is 'summary'"),
        ({"discoveries": ["Audit it"]}, "the nearest known one is 'findings.discoveries'"),
        ({"findings": {"gap": "Why"}}, "the nearest known one is 'gaps'"),
        ({"findings": {"predictions": {"text": "It will rain.", "confidence": 80}}}, "as in 72%"),
        ({"findings": {"stepping_stones": "Try one file"}}, "the status is not failed"),
        ({"findings": {"coverage": "app/pay.py"}}, "without changed_files"),
        ({"verdict": "yes"}, "verdict has no effect"),
        ({"goal_id": "hw-404"}, "you have no goal hw-404"),
        ({"steps": ["make"]}, "an entry of 'steps'"),
    ],
)
def test_what_has_no_effect_is_named_and_the_rest_is_kept(bench, arguments, warning):
    [said] = call_tool(bench, "report_goal", title="Ship", lessons="Sign the build.", **arguments)["warnings"]
    bench.work()
    assert (warning in said, bench.statuses()) == (True, {"Sign the build.": "active"})


def test_a_goal_that_needs_a_verdict_says_so_at_once_and_closes_with_one(bench):
    bench.learn(goal(findings={"predictions": FINDINGS["predictions"]}))
    check = {"goal_id": call_tool(bench, "claim_goal", goal_id="hw-1")["goal"]["id"], "title": "Check the export"}
    said = []
    for verdict in (None, "unclear", "yes", "yes"):
        said += [call_tool(bench, "report_goal", **check, verdict=verdict)["warnings"]]
        bench.work()
    assert ["needs a verdict" in warning for [warning] in said[:2]] == [True, True]
    assert (said[2:], bench.get("goal", id="hw-1")["status"]) == ([[], ["hw-1 was completed already"]], "completed")


def test_findings_from_outside_are_said_to_wait(bench):
    [said] = call_tool(bench, "report_goal", title="Read", findings={"gaps": "Why"}, from_outside=True)["warnings"]
    assert "wait for an operator" in said


def test_loose_values_are_accepted_and_an_unknown_argument_is_named_by_any_tool(bench):
    formed = call_tool(bench, "predict", claim="It will rain.", confidence="72%", hypothesis_id=5, horizon="LONG")
    bench.work()
    call_tool(bench, "add_evidence", hypothesis_id=5, verdict="no", source="radar", detail="0 mm")
    bench.work()
    stored = bench.hypothesis(formed["hypothesis_id"])
    assert (stored["id"], stored["confidence"], stored["evidence"][0]["verdict"]) == ("5", 0.72, "NO")
    assert "'limt' was left out" in call_tool(bench, "recall", query="rain", limit=None, limt=3)["warnings"][0]


def test_a_session_is_told_once_and_a_call_is_checked_as_a_call(bench):
    bench.learn(goal("Never run `git push --force`.", "Warm the cache from the replica."))
    told = [len(call_tool(bench, "recall", query="warm the cache", session_id=1)["lessons"]) for _ in range(2)]
    assert told == [1, 0]
    assert call_tool(bench, "check", action="echo 'git push --force'", tool="bash")["verdict"] == "allow"
    pushes = [call_tool(bench, "check", action="git push --force", tool="bash", session_id=2) for _ in range(2)]
    assert [it["verdict"] for it in pushes] == ["warn", "allow"]
