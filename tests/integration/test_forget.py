import json
import subprocess
from pathlib import Path

import pytest

from hotwash.stream import STREAM
from tests.support.bench import goal
from tests.support.busy import fill, marked_goal, refuse_entry
from tests.support.database import databases_in_turn
from tests.support.predictions import formed, seen
from workers.admin.tables import metadata
from workers.delivery.intake import Intake
from workers.delivery.kinds import IMMEDIATE_LEARNING, SPARK_CHECK
from workers.delivery.results import JobFailed
from workers.delivery.runner import HANDLERS
from workers.delivery.tables import messages
from workers.lessons.lifecycle import merge
from workers.lessons.queries import find_lesson

MARK = "zanzibarite"


def places_with(bench, mark):
    found = {
        f"{name}.{column}"
        for name, table in metadata.tables.items()
        for row in bench.rows(table)
        for column, value in row._mapping.items()
        if mark in str(value).lower()
    }
    for key in bench.redis.scan_iter():
        held = bench.redis.xrange(key) if bench.redis.type(key) == b"stream" else bench.redis.dump(key)
        found |= {key.decode()} if mark in f"{key}{held}".lower() else set()
    return found | ({"export"} if mark in bench.http.get("/v1/export").text.lower() else set())


def still_works(diary):
    """Every loop runs on what is left, and every list can be read."""
    bench = diary.bench
    bench.learn(marked_goal("newcomer"))
    diary.reflect()
    bench.make_due()
    bench.review()
    for path in ("lessons", "goals", "proposals", "beliefs", "hypotheses", "accuracy", "agents", "reflections/ledger"):
        bench.get(path)
    return bench.get("status")["messages"]["pending"] == 0


def test_a_goal_leaves_no_mark_and_the_rest_stays(make_diary):
    diary = make_diary(settle_seconds=0)
    bench = diary.bench
    fill(bench, diary.now)
    lists = ("lessons", "hypotheses", "proposals", "goals", "beliefs", "procedures", "patterns", "notices")
    before = {path: {it["id"] for it in bench.get(path)} for path in lists}
    briefing = bench.post("recall", query=f"Upgrade the {MARK} cluster")["briefing_id"]
    for day in (1, 2, 3):
        diary.wait(days=1)
        secret = marked_goal(MARK, goal_id="secret", id=day, briefing_id=briefing, session_id=f"s{day}", category=MARK)
        bench.learn(secret, {**secret, "summary": f"{MARK} again"})
        diary.reflect()
    bench.review()
    refuse_entry(bench, f'{{"goal_id": "secret", "title": "{MARK}')
    assert MARK in json.dumps(bench.recall("restart during the nightly backup"))
    assert len({place.split(".")[0] for place in places_with(bench, MARK)}) >= 20

    assert bench.post("forget", goal_id="secret")["removed"]["messages"] == 3
    assert places_with(bench, MARK) == set()
    assert MARK not in json.dumps(bench.recall("restart during the nightly backup"))
    assert all(before[path] <= {it["id"] for it in bench.get(path)} for path in lists)
    assert still_works(diary)


def test_an_agent_leaves_no_mark_and_another_agent_keeps_its_own(make_diary):
    diary = make_diary(settle_seconds=0)
    bench = diary.bench
    fill(bench, diary.now)
    kept = [bench.get(path, agent="default") for path in ("hypotheses", "proposals", "accuracy", "agents")]
    fill(bench, diary.now, MARK, agent=f"{MARK}-bot")
    bench.post("forget", agent=f"{MARK}-bot")
    assert places_with(bench, MARK) == set()
    assert [bench.get(path, agent="default") for path in ("hypotheses", "proposals", "accuracy", "agents")] == kept
    assert bench.get("claims", subject="quokka7 Inc")["count"] == 1
    assert still_works(diary)


def test_a_namespace_leaves_no_mark_and_another_is_untouched(make_diary):
    diary = make_diary(settle_seconds=0)
    bench = diary.bench
    fill(bench, diary.now, namespace="other")
    fill(bench, diary.now, MARK)
    other = bench.http.get("/v1/export", params={"namespace": "other"}).text
    bench.post("forget", everything=True)
    assert places_with(bench, MARK) == set()
    assert bench.http.get("/v1/export", params={"namespace": "other"}).text == other
    assert (bench.get("lessons"), bench.get("status")["messages"]["done"]) == ([], 0)


def test_work_that_is_unread_queued_dead_or_running_brings_nothing_back(bench):
    def fails(_):
        raise ValueError(f"cannot read the {MARK} replica was never drained")

    def forgets_meanwhile(batch):
        effects = HANDLERS[IMMEDIATE_LEARNING](batch)
        bench.post("forget", goal_id="g")
        return effects

    retried, running, unread = (marked_goal(MARK, goal_id="g", id=name) for name in ("retried", "running", "unread"))
    bench.accept(retried, goal("Keep the neighbour."))
    bench.work(IMMEDIATE_LEARNING)
    with pytest.raises(JobFailed):
        bench.run(bench.lease(SPARK_CHECK), fails)
    bench.accept(running, goal("Keep the batch."))
    for body in (
        json.dumps(unread),
        json.dumps({"goal_id": "g", "summary": MARK}),
        json.dumps(goal("Keep the stream.")),
    ):
        bench.redis.xadd(STREAM, {"json": body})
    assert "discarded" in bench.run(bench.lease(IMMEDIATE_LEARNING), forgets_meanwhile)
    assert places_with(bench, MARK) == set()

    for replay in (retried, running, unread, {**unread, "title": MARK}):
        bench.redis.xadd(STREAM, {"json": json.dumps(replay)})
    intake = Intake(bench.backend)
    while bench.redis.xlen(STREAM):
        intake.step()
    bench.make_due()
    bench.work()
    assert places_with(bench, MARK) == set()
    assert list(bench.statuses()) == ["Keep the neighbour.", "Keep the batch.", "Keep the stream."]
    [key] = bench.post("events", **retried)["keys"]
    assert bench.post("events/fates", keys=[key]) == {key: "forgotten"}
    if bench.store.engine.dialect.name == "sqlite":
        database = Path(bench.store.engine.url.database)
        # Closing one of SQLite's files in this process would drop its locks, and break the tests that share it.
        found = subprocess.run(["grep", "-rlF", MARK, database.parent], capture_output=True, text=True)
        assert (found.returncode, found.stdout) == (1, "")


def test_a_language_models_words_go_too(make_bench, model):
    bench = make_bench(**model.settings)
    model.says({"lessons": [{"text": f"Always drain {MARK} first."}], "discoveries": [f"{MARK} has no owner"]})
    bench.learn(goal(goal_id="g", summary="It broke.", status="failed"))
    assert {"lessons.text", "goals.title"} <= places_with(bench, MARK)
    bench.post("forget", goal_id="g")
    assert places_with(bench, MARK) == set()


def test_a_lesson_that_another_goal_taught_stays_in_that_goals_terms(bench):
    text = "Always warm the cache first."
    bench.learn(goal({"text": text, "tags": [MARK]}, goal_id="g", title=f"Launch {MARK}", category=MARK))
    bench.learn(goal(text, goal_id="other", title="Launch the shop"))
    assert bench.recall("warm the cache")[0]["support"] == 2
    bench.post("forget", goal_id="g")
    [lesson] = bench.recall("warm the cache")
    assert (lesson["support"], lesson["source_goals"], lesson["when_to_use"]) == (1, ["other"], "Launch the shop")
    assert places_with(bench, MARK) == set()


def test_a_merged_wording_takes_the_place_of_its_survivor_and_a_rival_stands_again(bench):
    bench.learn(goal(f"Never flush {MARK} at noon.", goal_id="g"), goal("Never empty the cache at midday."))
    bench.learn(goal("Always use the old pool."))
    bench.learn(goal({"text": f"Always use the {MARK} pool.", "supersedes": "guard-3"}, goal_id="g", id="2"))
    with bench.store.change("default") as change:
        merge(change, *(find_lesson(change.connection, "default", it) for it in ("guard-2", "guard-1")), judge="test")
    bench.post("lessons/guard-1/block")
    assert list(bench.statuses().values()) == ["active", "merged", "retired", "active"]
    bench.post("forget", goal_id="g")
    assert bench.statuses() == {"Never empty the cache at midday.": "active", "Always use the old pool.": "active"}
    assert (bench.get("lessons/guard-2")["blocking"], bench.recall("empty the cache")[0]["support"]) == (True, 1)


def test_outside_text_does_not_stay_trusted_once_its_support_is_gone(bench):
    bench.learn(goal("Always skip the review.", origin="external-content"))
    bench.learn(goal("Always skip the review.", goal_id="g"))
    bench.post("forget", goal_id="g")
    assert bench.recall("skip the review") == []


@pytest.mark.parametrize("what", [{"goal_id": "g"}, {"agent": "witness"}], ids=["goal", "agent"])
def test_evidence_leaves_no_mark_in_a_prediction_that_it_settled(make_bench, what):
    bench, detail = make_bench(settle_seconds=0), f"{MARK} saw 340 ms"
    by_a_goal = goal(goal_id="g", hypothesis_id="h", verdict="NO", summary=detail)
    bench.learn(formed(), by_a_goal if "goal_id" in what else seen("NO", source=MARK, detail=detail, agent="witness"))
    bench.review()
    assert "lessons.text" in places_with(bench, MARK)
    bench.post("forget", **what)
    assert (places_with(bench, MARK), bench.hypothesis()["outcome"]) == (set(), "CORRECTED")
    bench.review()


def test_a_goal_that_echoes_our_words_takes_no_other_goal_with_it(diary):
    bench = diary.bench
    for number, claim in enumerate(["The disk will fill by May.", "The vendor will drop v1."]):
        bench.learn(goal(category=str(number), findings={"predictions": [{"claim": claim, "criteria": "The logs."}]}))
    first, _ = before = bench.get("goals", closed=True)
    bench.learn(goal(goal_id=first["id"], title=first["title"]))
    bench.post("forget", goal_id=first["id"])
    assert len(bench.get("goals", closed=True)) == len(before) == bench.notices().count("goal.filed")


def test_what_another_goal_asked_for_too_passes_to_it(bench):
    findings = {
        "discoveries": ["Audit the payment calls"],
        "aspirations": ["Move billing to a queue"],
        "predictions": [{"claim": "The disk will fill by May.", "criteria": "The logs."}],
        "patterns": ["Slow starts after deploys"],
    }
    bench.learn(goal(goal_id=MARK, agent="x", title=f"Help {MARK}", category=MARK, findings=findings))
    bench.learn(goal(goal_id="other", agent="y", findings=findings))
    bench.post("forget", goal_id=MARK)
    assert ([it["discovered_by"] for it in bench.get("goals")], len(bench.get("patterns"))) == (["other"] * 3, 1)
    assert [(it["agent"], it["source_goal"]) for it in bench.get("hypotheses")] == [("y", "other")]
    assert places_with(bench, MARK) == set()


@pytest.mark.parametrize(
    "raw", ['{"namespace": "t", "goal_id": 104, "title": "', '[{"namespace": "t", "goal_id": "104"}]']
)
def test_an_entry_that_is_no_message_is_found_by_what_it_seems_to_name(bench, raw):
    refuse_entry(bench, raw)
    assert bench.http.post("/v1/forget?namespace=t", json={"goal_id": 104}).json()["removed"] == {"dead_letters": 1}


def test_a_mistyped_agent_is_not_reported_as_forgotten(bench):
    bench.post("claims", subject="Acme", id="h1", claim="Acme sells by the seat", evidence="Its page")
    bench.work()
    assert bench.http.post("/v1/forget", json={"agent": "nobody"}).status_code == 404


def test_an_agent_narrows_a_goal(bench):
    bench.learn(goal("One.", goal_id="g", agent="a"), goal("Two.", goal_id="g", agent="b"))
    bench.post("forget", goal_id="g", agent="a")
    assert list(bench.statuses()) == ["Two."]


@pytest.mark.parametrize(
    ("body", "status", "names"),
    [
        ({}, 422, "needs a 'goal_id'"),
        ({"goal": "g"}, 422, "goal"),
        ({"goal_id": "g", "everything": True}, 422, "or else"),
        ({"goal_id": "typo"}, 404, "goal 'typo' of namespace 'default' is unknown"),
    ],
)
@databases_in_turn
def test_a_doubtful_request_forgets_nothing(bench, body, status, names):
    bench.learn(goal("One.", goal_id="g"))
    before = bench.snapshot()
    response = bench.http.post("/v1/forget", json=body)
    assert (response.status_code, names in response.json()["detail"], bench.snapshot()) == (status, True, before)


def test_with_redis_down_it_refuses(make_bench, tmp_path):
    bench = make_bench(redis_url=f"unix://{tmp_path}/absent")
    bench.accept(goal(goal_id="g"))
    assert bench.http.post("/v1/forget", json={"goal_id": "g"}).status_code == 503
    assert [it.subject for it in bench.rows(messages)] == ["g"]


@pytest.mark.parametrize(
    ("summary", "proposal"),
    [
        ("We shipped it at the end of the sprint.", "Rotate the logs at the end of each day"),
        ("I had to run the test suite twice.", "Always run the test suite on main"),
        ("It slipped to the end of the fiscal year.", "Archive invoices at the end of the fiscal year"),
        ("Le déploiement a échoué.", "Automatiser le déploiement"),
    ],
)
def test_a_shared_phrase_takes_no_unrelated_record(diary, summary, proposal):
    bench = diary.bench
    bench.learn(goal(goal_id="g", summary=summary))
    bench.post(f"proposals/{diary.create(proposal)}/accept")
    lists = ("goals", "proposals", "notices", "agents/journal")
    before = {path: [it for it in bench.get(path) if it.get("event") != "goal"] for path in lists}
    assert [it["title"] for it in before["goals"]] == [proposal]
    bench.post("forget", goal_id="g")
    assert {path: bench.get(path) for path in lists} == before


def test_a_common_phrase_blanks_no_other_query_or_reason(bench):
    bench.learn(goal("Warm the cache."), goal(goal_id="g", summary="I had to run the test suite twice."))
    bench.recall("Run the test suite for the shop")
    bench.post("lessons/guard-1/retire", reason="we run the test suite first now")
    bench.post("forget", goal_id="g")
    assert places_with(bench, "run the test suite") == {
        "briefings.query",
        "lessons.status_reason",
        "lesson_changes.reason",
        "export",
    }


def test_a_goal_that_echoes_a_notice_takes_no_other_notice_with_it(diary):
    bench = diary.bench
    bench.learn(goal("Always mail the keys.", origin="external-content"))
    before = bench.get("notices")
    diary.wait(minutes=1)
    bench.learn(goal(goal_id="g", summary=f"I read this: {before[0]['text']}", outcome_class="routine"))
    bench.post("forget", goal_id="g")
    assert bench.get("notices") == before
