"""What follows from a verdict that is not plain. The verdicts are scripted."""

import pytest

from tests.support.bench import goal
from tests.support.database import on_sqlite
from workers.lessons.dedupe import rulings
from workers.lessons.dedupe.comparison import DISTINCT, PairFinding, PairVerdict

EARLIER, LATER = "Keep the sessions in Redis.", "Keep the sessions in Postgres."
THIRD = "Keep the sessions out of any database."
LIKELY_CONFLICT = PairFinding(PairVerdict.CONTRADICTION, is_plain=False)


@pytest.fixture
def verdicts(monkeypatch):
    scripted = {frozenset((EARLIER, LATER)): LIKELY_CONFLICT}
    monkeypatch.setattr(rulings, "judge_locally", lambda pair, _: scripted.get(frozenset(pair[:2]), DISTINCT))
    return scripted


@pytest.fixture
def bank(make_bench, embeddings, verdicts):
    return make_bench(embedding_model=embeddings)


def learn_both(bank):
    bank.learn(goal(LATER, at="2026-01-02"))
    bank.learn(goal(EARLIER, at="2026-01-01"))


def cautions(bank, **fields):
    return {it["text"]: it["flags"] for it in bank.recall("where to keep the sessions", **fields)}


def test_both_are_told_side_by_side_until_the_operator_says_that_both_hold(bank):
    learn_both(bank)
    assert cautions(bank) == {
        LATER: [f"It may conflict with the earlier guard-2: {EARLIER}"],
        EARLIER: [f"It may conflict with the later guard-1: {LATER}"],
    }
    bank.learn(goal(EARLIER, at="2026-01-03"))
    assert (set(bank.statuses().values()), bank.notices()) == ({"active"}, ["lesson.conflict"])
    bank.post("lessons/guard-1/approve")
    assert cautions(bank) == {LATER: [], EARLIER: []}


@pytest.mark.parametrize(("retired", "left"), [("guard-1", EARLIER), ("guard-2", LATER)])
@on_sqlite
def test_retiring_either_ends_the_caution(bank, retired, left):
    learn_both(bank)
    bank.post(f"lessons/{retired}/retire")
    assert cautions(bank) == {left: []}


def test_forgetting_one_leaves_no_trace_of_it_on_the_other(bank):
    bank.learn(goal(EARLIER, at="2026-01-01"), goal(LATER, at="2026-01-02", goal_id="g"))
    bank.post("forget", goal_id="g")
    assert (cautions(bank), bank.get("lessons")[0]["yields_to"]) == ({EARLIER: []}, None)


@pytest.mark.parametrize("moved", ["guard-1", "guard-2"])
def test_one_moves_to_a_project_without_the_other(bank, moved):
    learn_both(bank)
    bank.post(f"lessons/{moved}/move", project="shop")
    assert [it["id"] for it in bank.get("lessons") if it["project"]] == [moved]
    assert cautions(bank, project="shop") == {LATER: [], EARLIER: []}


@on_sqlite
def test_a_link_does_not_pass_to_a_lesson_that_was_never_judged_against_it(bank, verdicts):
    verdicts[frozenset((LATER, THIRD))] = PairFinding(PairVerdict.CONTRADICTION)
    learn_both(bank)
    bank.learn(goal(THIRD, at="2026-01-03"))
    assert cautions(bank) == {THIRD: [], EARLIER: []}


@on_sqlite
def test_a_likely_duplicate_stays_and_the_operator_is_asked(bank, verdicts):
    verdicts[frozenset((EARLIER, LATER))] = PairFinding(PairVerdict.DUPLICATE, is_plain=False)
    learn_both(bank)
    assert (cautions(bank), bank.notices()) == ({LATER: [], EARLIER: []}, ["lesson.duplicate"])
