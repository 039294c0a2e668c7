"""Follow each row of "Who reads what" in docs/rules/sparks.md from the message to its reader."""

import re
from pathlib import Path

import pytest

from tests.support.bench import goal
from tests.support.database import on_sqlite
from tests.support.predictions import formed, settled
from workers.hypotheses.resolve import triggers
from workers.spark.handlers.routing import HANDLERS
from workers.spark.questions import FOR_ASPIRATIONS, FOR_GOALS

DOC = (Path(__file__).parents[2] / "docs" / "rules" / "sparks.md").read_text(encoding="utf-8")
TABLE = DOC.split("## Who reads what")[1].split("\n## ")[0]
ROWS = dict(re.findall(r"(?m)^\| (.+?) \| (.+?) \|", TABLE)[1:])
SAID = "Batching updates by key range keeps the payroll backfill from locking its table."
QUERY = "Run the payroll backfill without locking the table"


def report(bench, message=None, **findings):
    bench.learn({**(message or goal()), "findings": findings})


def finish_aspiration(bench, **findings):
    report(bench, {"type": "aspiration.completed", "aspiration_id": "a-1"}, **findings)


def briefing(bench, query=QUERY):
    return bench.post("recall", query=query)["markdown"]


def standing(bench, field):
    return bench.get("agents/standing")[field]


def claimed(bench):
    return [it["title"] for _ in bench.get("goals") for it in bench.post("goals/claim")]


def resolve(bench, *cases):
    bench.learn(*(it for number, case in enumerate(cases) for it in settled(f"h{number}", *case)))
    bench.review()


def insight(name, label):
    def follow(bench):
        report(bench, **{name: [SAID, "This method could be useful in other similar tasks."]})
        assert list(bench.statuses()) == [f"{label}: {SAID}"]
        assert (f"{label}: {SAID}" in briefing(bench), briefing(bench, "Translate the landing page")) == (True, "")

    return follow


def pattern(bench):
    for _ in range(2):
        report(bench, patterns={"name": "Payroll backfill locks the table", "expected_outcome": "Timeouts"})
    assert "Expect: Timeouts" in briefing(bench)


def assumption(bench):
    report(bench, assumptions="the payroll backfill takes no table lock")
    bench.learn(goal(hypothesis_id=re.search(r"hypothesis_id (\S+)", briefing(bench))[1], verdict="YES"))
    bench.review("resolve")
    assert "False assumption: the payroll backfill" in briefing(bench)


def obsolete(bench):
    bench.learn(goal(SAID))
    report(bench, obsolete={"id": bench.recall(QUERY)[0]["id"]})
    assert briefing(bench) == ""


def debt(bench):
    bench.learn(goal(SAID))
    name = bench.recall(QUERY)[0]["id"]
    report(bench, contradictions={"id": name, "text": "It locked all the same."})
    assert (claimed(bench), "Caution" in briefing(bench)) == ([f"Investigate: recheck {name}"], True)


def prediction(bench):
    claims = {"predictions": "The disk will fill by May.", "breakages": "A rename will break the importer."}
    report(bench, **claims, user_effects="Shoppers will notice the spinner.")
    bench.learn(*(goal(hypothesis_id=it["id"], verdict="YES") for it in standing(bench, "open_predictions")))
    bench.review("resolve")
    assert "3 resolved predictions" in standing(bench, "calibration")


def consulted(bench):
    bench.learn(goal(SAID))
    told = bench.post("recall", query=QUERY)
    found = {"text": "The backfill will end by six.", "confidence": 0.6, "reasoning": "Batches are small."}
    report(bench, goal(briefing_id=told["briefing_id"], applied="sig-9"), predictions=found)
    assert bench.hypothesis("hw-hyp-1")["consulted"] == {
        told["lessons"][0]["id"]: "it was in the goal's briefing",
        "sig-9": "the goal applied it",
    }
    bench.learn(goal(hypothesis_id="hw-hyp-1", verdict="NO"))
    bench.review()
    assert "Batches are small" in briefing(bench, found["text"])


def aspiration(bench):
    report(bench, aspirations="Move billing to a queue")
    finish_aspiration(bench, aspirations="Rewrite the search page")
    titles = {"Move billing to a queue", "Rewrite the search page"}
    assert {it["title"] for it in standing(bench, "aspirations")} == titles
    assert {it["title"] for it in standing(bench, "ready_goals")} == {f"Plan: {it}" for it in titles}


def filed_goal(bench):
    failed = goal(status="failed", changed_files=["app/pay.py", "CLAUDE.md"])
    report(bench, failed, discoveries="Renew the keys", data_sources="the CDN logs", stepping_stones="Try one file")
    titles = "\n".join(claimed(bench))
    assert [it for it in ("Renew", "CDN", "one file", "pay.py", "CLAUDE.md") if it not in titles] == []


def skill_gap(bench):
    bench.post("agents/stage", stage="growth")
    for _ in range(2):
        report(bench, procedures="Rotate the signing keys")
    assert claimed(bench) == ["Forge skill: Rotate the signing keys"]


def self_knowledge(bench):
    said = ["CSS grids take me hours.", "SQL joins come easily.", "I misjudge vendor delays."]
    report(bench, calibrations=[said[0], "It went as expected."], competence=said[1])
    finish_aspiration(bench, competence=said[2])
    assert [it.partition('": ')[2] for it in standing(bench, "self_knowledge")] == said[::-1]


def purpose(bench):
    bench.post("agents/stage", stage="growth")
    report(bench, purpose="I guard production.")
    assert (standing(bench, "purpose"), bench.notices()) == ("I guard production.", ["agent.self_edit"])


def weak_signal(bench):
    for strength in ("weak", "strong", "weak"):
        report(bench, purpose={"text": "I guard production releases.", "strength": strength})
    bench.post("reflections")
    bench.work()
    assert "Change how the agent describes itself" in [it["title"] for it in bench.get("proposals")]


def adopted(bench):
    bench.post("agents/stage", stage="growth")
    finish_aspiration(bench, improvements="Start with the riskiest.")
    assert standing(bench, "heuristics") == ["Start with the riskiest."]


def blocked(bench):
    finish_aspiration(bench, improvements=SAID)
    assert (standing(bench, "heuristics"), SAID in briefing(bench)) == ([], True)


def own_question(bench):
    bench.post("sparks", name="costs", question="What was costly?")
    report(bench, answers={"costs": "The GPU"})
    assert [(it["kind"], it["text"].endswith("The GPU")) for it in bench.get("notices")] == [("spark.answered", True)]


def question_yield(bench):
    bench.learn(*(goal(changed_files="notes.md") for _ in range(20)))
    bench.learn(*({"type": "session.closed", "session_id": number} for number in range(5)))
    assert {it["name"] for it in standing(bench, "questions")} & {"coverage", "timings"} == {"timings"}


def review_work(bench):
    bench.learn(formed("old", days_ago=91, resolves_by="2199-01-01"), *(formed(f"o{it}") for it in range(4)))
    resolve(bench, *[(0.9, "NO")] * 3)
    assert sorted(it.split()[0] for it in claimed(bench)) == ["Check", "Find", "Make", "Work"]


def advice(opening, *cases):
    def follow(bench):
        resolve(bench, *cases)
        assert [it for it in standing(bench, "advice") if it.startswith(opening)]

    return follow


FOLLOWERS = {
    "A useful source": insight("sources", "Useful source"),
    "A knowledge gap": insight("gaps", "Knowledge gap"),
    "A transfer": insight("transfers", "Untried transfer"),
    "A surprise": insight("surprises", "Unexpected result"),
    "An improvement": insight("improvements", "Suggested improvement"),
    "A timing": insight("timings", "Timing"),
    "A disagreement": insight("disagreements", "Sources disagree"),
    "A pattern": pattern,
    "An assumption": assumption,
    "An obsolete lesson": obsolete,
    "Knowledge debt": debt,
    "A prediction": prediction,
    "What a prediction consulted": consulted,
    "An aspiration": aspiration,
    "A filed goal": filed_goal,
    "A skill gap": skill_gap,
    "Self-knowledge": self_knowledge,
    "A purpose": purpose,
    "A weak or blocked self edit": weak_signal,
    "An adopted heuristic": adopted,
    "A blocked heuristic": blocked,
    "An answer to your own question": own_question,
    "A question's yield": question_yield,
    "A review that calls for work": review_work,
    "Underconfidence": advice("Give claims in 'perf' higher chances", *[(0.3, "YES")] * 3),
    "A possible strength": advice("Predict more in 'perf'", (0.7, "YES")),
    "A recommendation": advice("Predict less in 'perf'", *[(0.7, "NO")] * 5),
}


@on_sqlite
@pytest.mark.parametrize("row", ROWS)
def test_it_reaches_its_reader(bench, row):
    FOLLOWERS[row](bench)


def test_every_question_and_triggered_review_has_a_row():
    named = set(re.findall(r"`(.+?)`", " ".join(ROWS.values())))
    questions = {it.id for it in (*FOR_GOALS, *FOR_ASPIRATIONS)}
    reviews = {it for name, it in vars(triggers).items() if name.isupper() and it == name.lower()}
    assert (questions | reviews) - named == set()
    assert (set(HANDLERS), set(FOLLOWERS), len(reviews)) == (questions, set(ROWS), 6)


@on_sqlite
@pytest.mark.parametrize(("verdict", "then"), [("YES", ("autonomy", "mastering")), ("NO", ("foundation", "exploring"))])
def test_one_prediction_moves_no_stage_and_ten_do(bench, verdict, then):
    bench.learn(*(goal(outcome_class="routine") for _ in range(30)))
    for numbers, expected in ((range(1), ("growth", "developing")), (range(1, 10), then)):
        bench.learn(*(it for number in numbers for it in settled(f"h{number}", 0.7, verdict)))
        bench.review("resolve")
        assert (standing(bench, "stage"), standing(bench, "development")) == expected


@on_sqlite
def test_a_scripted_model_gives_one_lesson_for_a_question_and_none_for_filler(make_bench, model):
    bench = make_bench(**model.settings)
    second = "The payroll backfill on the replica could read its key range from a snapshot."
    model.says({"lessons": [], "transfers": [SAID, second], "gaps": ["It lacked a deep understanding of the system."]})
    bench.learn(goal(summary="I ran the payroll backfill in batches by key range."))
    assert [it for it in bench.statuses() if ": " in it] == [f"Untried transfer: {SAID}"]
