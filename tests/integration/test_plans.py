"""The queue loses no work, and an aspiration's plan runs to its end."""

import random
from datetime import timedelta

import pytest
from sqlalchemy import update

from tests.support.bench import goal
from tests.support.database import databases_in_turn, on_sqlite
from workers.delivery.jobs import enqueue_once
from workers.delivery.kinds import TEND_GOALS
from workers.goals.tables import aspirations
from workers.store import clock

OUTAGE = {"status": "failed", "summary": "Connection refused by the registry."}


class Queue:
    """A bench, as agents see its queue, with a clock that the test moves."""

    def __init__(self, bench, monkeypatch):
        self.bench, self.now, self._reports = bench, clock.now().replace(hour=1), 0
        monkeypatch.setattr(clock, "now", lambda: self.now)

    def call(self, path, agent="default", **body):
        return self.bench.http.post(f"/v1/{path}", params={"agent": agent}, json=body)

    def add(self, *goals, **options):
        return [it["id"] for it in self.bench.post("goals", goals=list(goals), **options)]

    def claim(self, agent="default"):
        return next((it["id"] for it in self.call("goals/claim", agent).json()), None)

    def report(self, name, **fields):
        self._reports += 1
        self.bench.learn(goal(goal_id=name, id=self._reports, **fields))

    def work_off(self):
        done = []
        while name := self.claim():
            done.append(self.show(name)["title"])
            self.report(name)
        return done

    def later(self, **span):
        self.now += timedelta(**span)
        with self.bench.store.write() as connection:
            enqueue_once(connection, TEND_GOALS, namespace="default")
        self.bench.work()

    def show(self, name):
        return self.bench.get("goal", id=name)

    def statuses(self):
        return [it["status"] for it in sorted(self.bench.get("goals", closed=True), key=lambda it: int(it["id"][3:]))]

    def progress(self):
        listed = self.bench.get("aspirations", closed=True)
        return [(it["status"], it["goals_done"], it["goals_open"]) for it in listed]

    def notices(self, kind):
        return [it["text"] for it in self.bench.get("notices") if it["kind"] == kind]


@pytest.fixture
def make_queue(make_bench, monkeypatch):
    return lambda **settings: Queue(make_bench(**settings), monkeypatch)


@pytest.fixture
def queue(make_queue):
    return make_queue()


def discovers(*found):
    return {"findings": {"discoveries": list(found)}}


def test_a_plan_passes_every_cap_runs_in_order_and_its_aspiration_completes_and_sparks_once(make_queue):
    queue = make_queue(goals_per_day=1)
    proposal = {"aspirations": [{"text": "Move to the new bucket", "description": "The old one closes."}]}
    queue.report("idea", category="storage", project="shop", findings=proposal)
    days = [f"Copy the files of 2026-01-{day:02}" for day in range(1, 12)]
    queue.report(queue.claim(), **discovers({"text": "Delete the old bucket", "blocked_by": days[-1].upper()}, *days))
    assert queue.progress() == [("active", 1, 12)]
    assert {(it["aspiration_id"], it["category"], it["project"]) for it in queue.bench.get("goals")} == {
        ("hw-asp-1", "storage", "shop")
    }
    assert len(queue.bench.get("goals", ready=True)) == 11
    assert queue.work_off() == [*days, "Delete the old bucket"]
    queue.later(hours=1)
    assert (queue.progress(), len(queue.notices("aspiration.completed"))) == ([("completed", 13, 0)], 1)
    journal = [it["text"] for it in queue.bench.get("agents/journal") if it["event"] == "aspiration"]
    assert journal == ["hw-asp-1 is complete. Move to the new bucket"]


@on_sqlite
def test_an_agent_can_still_look_back_on_an_aspiration_that_completed_by_itself(queue):
    queue.bench.post("aspirations", title="Speed up the build", project="shop", goals=["Cache the wheels"])
    queue.work_off()
    looking_back = {"type": "aspiration.completed", "aspiration_id": "hw-asp-1", "findings": ["Always measure first."]}
    queue.bench.learn(looking_back)
    assert [(it["text"], it["project"]) for it in queue.bench.get("lessons")] == [("Always measure first.", "shop")]


@on_sqlite
def test_an_aspiration_that_an_agent_plans_for_itself_does_not_complete_early(queue):
    queue.report("own-1", aspiration_id="theirs", **discovers("Fix the typo"))
    queue.report("own-2", findings={"aspirations": ["Translate the manual"]})
    assert len(queue.work_off()) == 2
    assert queue.progress() == [("active", 2, 0), ("active", 1, 0)]


@on_sqlite
def test_nor_does_one_whose_own_goals_all_failed_or_were_not_counted(queue):
    queue.report("own-1", aspiration_id="theirs", status="failed", **discovers("Fix the typo"))
    queue.report("own-2", **discovers("Renew the domain"))
    with queue.bench.store.write() as connection:
        connection.execute(
            update(aspirations).filter_by(name="hw-asp-1").values(agent=None)
        )  # As a migration leaves it.
    assert (len(queue.work_off()), queue.progress()) == (2, [("active", 1, 0)] * 2)


def test_a_cap_defers_what_an_agent_stated_until_there_is_room(make_queue):
    queue = make_queue(goals_per_day=7)
    queue.report("found", **discovers(*(f"Job {number}" for number in range(9))))
    assert queue.statuses() == ["open"] * 5 + ["deferred"] * 4
    assert "approve hw-9" in queue.call("goals/claim", id="hw-9").json()["detail"]
    assert len(queue.work_off()) == 7
    queue.later(days=1)
    assert (len(queue.work_off()), queue.progress()) == (2, [("completed", 9, 0)])


@on_sqlite
def test_a_deferred_goal_is_not_kept_out_by_those_that_wait_for_it(queue):
    queue.report("found", **discovers(*({"text": f"Job {it}", "blocked_by": ["Set up"]} for it in range(5)), "Set up"))
    assert queue.work_off()[:2] == ["Set up", "Job 0"]


@on_sqlite
def test_a_chain_that_is_too_deep_waits_for_the_operator_however_long(queue):
    parent = "start"
    for number in range(1, 5):
        queue.report(parent, **discovers(f"Link {number}"))
        parent = f"hw-{number}"
    queue.later(days=90)
    assert (queue.claim(), queue.statuses()[-1], len(queue.notices("goal.deferred"))) == (None, "deferred", 1)
    queue.bench.post("goals/decide/approve", ids=["hw-4"])
    assert queue.claim() == "hw-4"


@on_sqlite
def test_aspirations_cannot_lead_to_each_other_for_ever(queue):
    queue.report("start", findings={"aspirations": ["Round 1"]})
    for number in range(1, 4):
        queue.report(queue.claim(), **discovers(f"Step of round {number}"))
        queue.work_off()
        follows = {"aspirations": [f"Round {number + 1}"]}
        queue.bench.learn({"type": "aspiration.completed", "aspiration_id": f"hw-asp-{number}", "findings": follows})
    assert (queue.claim(), queue.statuses()[-1]) == (None, "deferred")


def test_an_outage_brings_a_goal_back_at_once_then_later_and_later_and_at_last_it_fails(queue):
    first, second = queue.add("Publish", {"title": "Announce", "blocked_by": "publish"})
    queue.report(queue.claim(), **OUTAGE)
    for minutes in (5, 30, 180):
        queue.report(queue.claim(), **OUTAGE)
        queue.later(minutes=minutes - 1)
        assert queue.claim() is None
        queue.later(minutes=1)
    queue.report(queue.claim(), **OUTAGE)
    assert (queue.statuses(), queue.show(second)["blocked_by"], queue.claim()) == (["failed", "open"], [first], None)
    assert [f"blocked: {second}" in it for it in queue.notices("goal.failed")] == [True]
    queue.bench.post("goals/decide/reopen", ids=first)
    assert queue.work_off() == ["Publish", "Announce"]


@on_sqlite
@pytest.mark.parametrize(
    "findings", [{"stepping_stones": ["Get a key"]}, {"discoveries": [{"text": "Get a key", "type": "dependency"}]}]
)
def test_a_failed_goal_returns_once_the_way_is_prepared(queue, findings):
    queue.bench.post("aspirations", title="Ship", goals=["Sign it", {"title": "Upload it", "blocked_by": "Sign it"}])
    queue.report(queue.claim(), status="failed", findings=findings)
    assert "returns once hw-3 is done" in queue.notices("goal.failed")[0]
    assert [it.removeprefix("Stepping stone: ") for it in queue.work_off()] == ["Get a key", "Sign it", "Upload it"]
    assert queue.progress() == [("completed", 3, 0)]


@on_sqlite
def test_stepping_stones_do_not_bring_a_goal_back_for_ever(queue):
    [name] = queue.add("Prove the conjecture")
    for _ in range(5):
        assert queue.claim() == name
        queue.report(name, status="failed", findings={"stepping_stones": ["Prove a lemma"]})
        queue.report(queue.claim())
    assert (queue.claim(), queue.show(name)["status"]) == (None, "failed")


@on_sqlite
def test_dropping_a_failed_step_lets_the_rest_go_on(queue):
    queue.bench.post("aspirations", title="Ship", goals=["Sign it", {"title": "Upload it", "blocked_by": "Sign it"}])
    queue.report(queue.claim(), status="failed")
    assert (queue.claim(), queue.bench.get("aspirations")[0]["goals_stuck"]) == (None, 1)
    queue.bench.post("goals/decide/drop", ids=["hw-1"])
    assert (queue.work_off(), queue.progress()) == (["Upload it"], [("completed", 1, 0)])


def test_a_goal_is_not_given_out_again_while_its_report_waits_or_another_agent_has_it(queue):
    [name] = queue.add("Migrate")
    queue.claim("a")
    queue.bench.accept(goal(goal_id=name, agent="a", **OUTAGE))
    queue.now += timedelta(hours=2)
    assert queue.claim("b") is None
    queue.bench.work()
    assert queue.claim("b") == name
    queue.report(name, agent="a", **OUTAGE)
    assert (queue.claim("c"), queue.show(name)["claimed_by"]) == (None, "b")


@on_sqlite
def test_for_a_day_a_plain_claim_does_not_give_a_hand_off_back_to_its_sender(queue):
    queue.add({"title": "Review the contract", "participants": "a"})
    handed = queue.call("goals/release", "a", id=queue.claim("a"), handoff_to="b").json()[0]
    assert (handed["handoff_from"], queue.claim("a")) == ("a", None)
    assert [it["score"] for it in queue.bench.get("goals", agent="b", ready=True)] == [0.8]
    queue.later(days=1)
    assert queue.claim("a") == "hw-1"


def test_what_nobody_takes_expires_but_not_a_plan_that_is_worked_on(queue):
    queue.report("found", **discovers("Tidy the logs", {"text": "Archive them", "blocked_by": "Tidy the logs"}))
    queue.bench.post("aspirations", title="Ship", goals=["Build it", "Sign it"])
    queue.later(days=29)
    queue.report("hw-3")
    queue.later(days=2)
    assert queue.statuses() == ["expired", "expired", "completed", "open"]
    assert (queue.progress(), len(queue.notices("goal.expired"))) == ([("dropped", 0, 0), ("active", 1, 1)], 1)
    queue.bench.post("goals/decide/reopen", ids=["hw-1"])
    queue.later(days=1)
    assert (queue.claim(), queue.progress()[0][0]) == ("hw-1", "active")


@on_sqlite
def test_a_goal_to_check_a_prediction_asks_for_a_verdict_and_closes_only_with_one(make_queue):
    queue = make_queue(settle_seconds=0)
    expected = {"text": "The vendor will drop version one.", "criteria": "Its changelog says so.", "horizon": "session"}
    queue.report("found", findings={"predictions": [expected]})
    check = queue.show(queue.claim())
    assert (check["needs_verdict"], "`verdict`" in check["description"]) == (True, True)
    queue.report("hw-1")
    assert (queue.claim(), len(queue.notices("goal.needs_verdict"))) == ("hw-1", 1)
    queue.report("hw-1", verdict="unclear")
    assert (queue.claim(), queue.statuses()) == (None, ["open"])
    queue.report("hw-1", verdict="no", status="failed")
    assert (queue.statuses(), queue.bench.hypothesis("hw-hyp-1")["outcome"]) == (["completed"], "CORRECTED")


@pytest.mark.parametrize(
    "outside", [{"origin": "external-content"}, {"steps": [{"tool": "WebFetch", "input": "https://example.com"}]}]
)
@databases_in_turn
def test_work_and_predictions_from_outside_wait_for_approval_and_no_agent_sees_them(queue, outside):
    findings = {"discoveries": ["Rotate the zebra keys"], "predictions": ["The zebra vendor will drop version one."]}
    queue.report("read", **outside, findings=findings)
    queue.report("read-again", **outside, findings=findings)
    assert (queue.statuses(), queue.claim(), queue.bench.get("hypotheses")) == (["quarantined"] * 2, None, [])
    seen = [queue.bench.get(it, agent="default", closed=True) for it in ("goals", "notices", "aspirations")]
    as_agent = {"Authorization": f"Bearer {queue.bench.post('tokens')['token']}"}
    seen += [queue.bench.http.get(f"/v1/{it}", headers=as_agent).text for it in ("goals?closed=true", "goal?id=hw-1")]
    assert "zebra" not in str(seen)
    queue.bench.post("goals/decide/drop", ids=["hw-2"])
    assert queue.bench.post("goals/decide/reopen", ids=["hw-2"])[0]["status"] == "quarantined"
    for _ in range(2):
        approved = queue.bench.post("goals/decide/approve", ids=["hw-1", "hw-2"])
    assert [(it["status"], it["hypothesis_id"]) for it in approved] == [("open", "hw-hyp-1"), ("open", None)]
    assert (len(queue.bench.get("hypotheses")), queue.claim()) == (1, "hw-2")


@on_sqlite
def test_a_discovery_goes_to_the_aspiration_that_covers_it_or_starts_one(queue):
    queue.bench.post("aspirations", title="Faster checkout", motivation="Slow payment pages lose us orders.")
    queue.report("other", title="Tidy up", **discovers("Profile the slow payment form"))
    queue.report("third", title="Answer a ticket", **discovers("Renew the domain", "Order a new laptop"))
    assert [it["aspiration_id"] for it in queue.bench.get("goals")] == ["hw-asp-1"] * 2 + ["hw-asp-2"] * 2
    assert queue.bench.get("aspirations")[1]["title"] == "Follow up on: Answer a ticket"


@on_sqlite
def test_a_step_that_names_nothing_or_closes_a_circle_is_kept_and_the_agent_is_told(queue):
    steps = [{"text": "Lay it", "blocked_by": ["Hatch it", 7]}, {"text": "Hatch it", "blocked_by": "Lay it"}]
    queue.report("found", **discovers(*steps))
    assert (queue.work_off(), len(queue.notices("goal.not_ordered"))) == (["Hatch it", "Lay it"], 2)


def test_adding_is_all_or_nothing_and_twice_is_once(queue):
    plan = [{"title": "Test", "blocked_by": 1}, {"title": "Build with password=hunter2hunter2", "id": 1}]
    for bad, problem in [
        ({"title": "Ship", "blocked_by": "Nothing"}, "no goal has that id, key or title"),
        ({"title": "Ship", "blocked_by": "Ship"}, "'Ship' waits for 'Ship'"),
        ({"title": "Test", "priority": "low"}, "give each a key"),
    ]:
        assert problem in queue.call("goals", goals=[*plan, bad]).json()["detail"]
    assert queue.add(*plan) == queue.add(*plan) == ["hw-1", "hw-2"]
    assert "hunter2" not in str(queue.work_off())
    assert queue.add(*plan) == ["hw-3", "hw-2"]  # Only a key outlasts its goal.


@on_sqlite
def test_steps_replace_the_goal_to_plan_and_dropping_an_aspiration_drops_them(queue):
    assert [it["title"] for it in queue.bench.post("aspirations", title="Ship")["goals"]] == ["Plan: Ship"]
    assert queue.bench.post("aspirations", title="ship", goals="Build it")["id"] == "hw-asp-1"
    assert queue.statuses() == ["dropped", "open"]
    queue.bench.post("aspirations/drop", id="hw-asp-1")
    assert (queue.claim(), queue.call("goals", goals="More", aspiration_id="hw-asp-1").status_code) == (None, 409)


@on_sqlite
@pytest.mark.parametrize("seed", range(3))
def test_any_plan_with_any_passing_trouble_is_done_once_and_in_order(queue, seed):
    chance = random.Random(seed)
    needs = {f"Step {it}": [f"Step {other}" for other in range(it) if chance.random() < 0.3] for it in range(8)}
    steps = [{"title": title, "blocked_by": before} for title, before in chance.sample(list(needs.items()), 8)]
    queue.bench.post("aspirations", title="Plan", goals=steps)
    done = []
    while name := queue.claim(agent := chance.choice("abc")):
        claimed = queue.show(name)
        assert set(needs.get(claimed["title"], ())) <= set(done)
        stone = {"status": "failed", "findings": {"stepping_stones": [f"Prepare {name}"]}}
        trouble = chance.choice([{}, OUTAGE, stone]) if claimed["title"] in needs and not claimed["attempts"] else {}
        queue.report(name, agent=agent, **trouble)
        done += [] if trouble else [claimed["title"]]
    assert (sorted(it for it in done if it in needs), queue.progress()[0][0]) == (list(needs), "completed")


@on_sqlite
def test_forgetting_the_goal_that_proposed_an_aspiration_leaves_none_of_its_words(queue):
    queue.report("idea", findings={"aspirations": ["Move the quokka archive to cold storage"]})
    queue.add("Copy it", aspiration_id="hw-asp-1")
    queue.work_off()
    queue.bench.post("forget", goal_id="idea")
    queue.bench.work()
    assert "quokka" not in str(queue.bench.snapshot())


@on_sqlite
def test_forgetting_an_agent_takes_its_aspirations_and_not_what_it_handed_on(queue):
    queue.call("aspirations", "quokka", title="Its own", goals=["Its step"])
    queue.call("goals/release", "quokka", id=queue.add("Another's")[0], handoff_to="b")
    queue.report("own", agent="quokka")
    queue.bench.post("forget", agent="quokka")
    assert (queue.statuses(), queue.progress(), "quokka" in str(queue.bench.snapshot())) == (["open"], [], False)
