from tests.support.bench import goal
from tests.support.database import on_sqlite

ROUTINE_SET = {"sq-003", "sq-004", "sq-009", "sq-011", "sq-012", "sq-016", "sq-017"}
TODO = "Done. TODO: rotate the staging keys."


def answers(bench, **fields):
    message = goal(**fields)
    bench.learn(message)
    return {
        it["id"]: it["answer"] for it in bench.get("explain", goal_id=message["goal_id"])["completions"][0]["questions"]
    }


def question(bench, question_id):
    return next(it for it in bench.get("sparks") if it["id"] == question_id)


def test_a_deep_outcome_is_asked_everything_and_nothing_is_made_up(bench):
    found = answers(bench, summary=TODO)
    assert (len(found), found["sq-013"], found["sq-009"], found["sq-003"]) == (
        22,
        "answered",
        "nothing",
        "needs judgement",
    )
    assert [(question(bench, it)["asks"], question(bench, it)["sparks"]) for it in ("sq-013", "sq-009", "sq-003")] == [
        (1, 1),
        (1, 0),
        (0, 0),
    ]


@on_sqlite
def test_a_routine_outcome_is_asked_nothing_and_leaves_one_line_unless_it_failed(bench):
    assert answers(bench, outcome_class="routine", summary=TODO) == {}
    assert (len(bench.get("agents/journal")), bench.evolution(), bench.get("goals")) == (1, [], [])
    assert len(answers(bench, outcome_class="routine", status="failed")) == 22


def test_own_findings_apply_in_every_class(bench):
    assert answers(bench, outcome_class="routine", findings={"discoveries": "Rotate the keys"}) == {
        "sq-013": "answered"
    }


@on_sqlite
def test_a_routine_spark_escalates_on_a_spark_or_on_signals(bench):
    routine = {"outcome_class": "routine_spark", "summary": TODO}
    assert (set(answers(bench, **routine)), bench.get("goals")) == (ROUTINE_SET, [])
    escalated = ROUTINE_SET | {"sq-007", "sq-013"}
    assert set(answers(bench, **routine, signals="A rival launched")) == escalated
    assert set(answers(bench, **routine, findings={"surprises": "The staging keys never expire"})) == escalated
    assert (len(bench.get("goals")), "routine_spark" in bench.evolution()) == (1, True)


def test_every_fifth_session_retires_barren_questions_and_promotes_candidates(bench):
    bench.learn(*(goal(changed_files="notes.md") for _ in range(20)))
    sessions = [{"type": "session.closed", "session_id": number, "lessons": ["Warm the cache."]} for number in range(5)]
    bench.learn(*sessions[:4])
    assert question(bench, "sq-018")["status"] == "active"
    bench.learn(sessions[4])
    by_status = {it: {q["id"] for q in bench.get("sparks") if q["status"] == it} for it in ("retired", "candidate")}
    assert by_status == {"retired": {"sq-018", "sq-019"}, "candidate": set()}
    assert ("question_rotated" in bench.evolution(), bench.get("lessons")[0]["support"]) == (True, 5)
    assert "sq-019" not in answers(bench, changed_files="a.py")
    assert bench.post("sparks/coverage", status="active")["asks"] == 0


def test_an_operator_adds_a_question(bench):
    added = bench.post("sparks", name="costs", question="What was costly?")
    assert answers(bench, findings={"answers": {"costs": "The GPU"}})[added["id"]] == "answered"
    assert bench.http.post("/v1/sparks", json={"name": "lessons", "question": "?"}).status_code == 409


def test_a_secret_in_a_question_is_masked(bench):
    bench.post("sparks", name="replica", question="Did postgres://app:hunter2@replica answer?")
    assert bench.get("sparks")[-1]["question"] == "Did postgres://app:[REDACTED]@replica answer?"


def test_an_operator_sets_a_stage_and_an_old_description_does_not_win(bench):
    described = {"type": "agent.described"}
    bench.learn(
        {**described, "purpose": "New.", "skills": "a", "at": "2026-02-01"},
        {**described, "purpose": "Old.", "at": "2026-01-01"},
    )
    agent = bench.post("agents/stage", stage="autonomy")
    assert (agent["purpose"], agent["skills"], agent["stage"]) == ("New.", ["a"], "autonomy")
    assert bench.post("agents/stage", stage=None)["stage"] == "foundation"
