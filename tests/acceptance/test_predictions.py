import json

from tests.support.bench import goal
from tests.support.predictions import CLAIM, formed
from tests.support.waiting import until

SPACE = ("--namespace", "predictions")


def test_a_confident_miss_changes_the_next_briefing_the_tree_and_the_cap(up, tmp_path):
    history = tmp_path / "history.csv"
    rows = "".join(f"Run {number} passes,80%,yes,perf\n" for number in range(3))
    history.write_text(f"claim,confidence,outcome,category\n{rows}x,0.5,no,<script>\x1b[2J\nx,0.5,no,<script>\n")
    imported = up.cli("hypotheses", "import", history, *SPACE, "--json")
    assert (imported.returncode, json.loads(imported.stdout)["imported"]) == (1, 4)
    client = up.client(namespace="predictions")

    def node():
        return up.get("accuracy", namespace="predictions")["knowledge"][1]["confidence"]

    def spark_made(claim):
        client.publish(
            goal(category="perf", findings={"predictions": [{"text": claim, "confidence": 0.95, "external": True}]})
        )
        return until(
            lambda: [it["confidence"] for it in up.get("hypotheses", namespace="predictions") if it["claim"] == claim]
        )

    before = node(), spark_made("The vendor will drop version one."), client.calibrate(0.9).calibrated
    client.publish(formed())
    client.publish(goal(hypothesis_id="h", verdict="NO", summary="The p95 stayed at 340 ms."))
    cycle = up.json("review", "--full-cycle", *SPACE, "--html", tmp_path / "report.html")
    assert list(cycle) == ["resolve", "learn", "report", "patterns", "spark", "strategy"]
    told = client.recall("Add a cache to speed up the checkout").lessons
    assert [(CLAIM in it.text, it.source_goals) for it in told] == [(True, ["h"])]
    assert {it.kind for it in told} == {"guardrail"}
    assert (before[:2], node(), spark_made("The disk will fill by May.")) == ((0.745, [0.95]), 0.51, [0.8])
    assert client.calibrate(0.9).calibrated < before[2]

    page = (tmp_path / "report.html").read_text()
    assert ("<svg" in page, "&lt;script&gt;" in page, "<script" in page, "http" in page.replace("http-equiv", "")) == (
        True,
        True,
        False,
        False,
    )
    for command, shows in {
        "review": "5 resolved before",
        "review --learn": "0 outcomes",
        "review --full-cycle": "Brier",
        "review --category-comparison perf other": "not enough data",
        "review --hypothesis h": "CORRECTED",
        "hypotheses calibrate 90%": "5 outcomes",
    }.items():
        assert shows in up.cli(*command.split(), *SPACE).stdout
    assert up.cli("review", "--learn", "--resolve").returncode == 2
