"""What one message asks of the database does not grow with the history behind it."""

import threading
from itertools import count

import pytest
from sqlalchemy import select

from hotwash.findings import Pattern
from hotwash.messages import GoalCompleted
from tests.support.bench import goal
from tests.support.database import on_sqlite
from tests.support.effort import effort_of
from tests.support.workload import topic
from workers.beliefs.tables import entries
from workers.delivery.kinds import DEDUPLICATE_LESSONS, IMMEDIATE_LEARNING, SPARK_CHECK
from workers.goals import aspirations
from workers.goals.tables import goals
from workers.judgement.embeddings import embedding_model
from workers.judgement.meaning import Meaning
from workers.judgement.twins import MeaningIndex, Twins
from workers.lessons.dedupe import rulings
from workers.lessons.dedupe.comparison import DISTINCT, Pair, compare
from workers.lessons.extract import quarantine
from workers.lessons.extract.drafts import MAX_GOAL_TITLE_LENGTH, offered_lessons
from workers.lessons.recall.patterns import observe
from workers.lessons.tables import failed_calls, lessons, patterns

SLOW = "Slow starts after deploys"


@pytest.fixture
def compared(monkeypatch):
    """The texts of the stored rows that are read as meanings."""
    texts, from_row = [], Meaning.from_row
    monkeypatch.setattr(Meaning, "from_row", lambda row: texts.append(row.gist) or from_row(row))
    return texts


@on_sqlite
@pytest.mark.parametrize(
    ("kind", "wording"),
    [
        ("patterns", "Slow starts follow changes to {}"),
        ("discoveries", "Renew {}"),
        ("procedures", "Rotate {}"),
        ("assumptions", "Nobody else changes {}"),
    ],
)
def test_a_finding_is_not_compared_with_all_earlier_ones(bench, compared, monkeypatch, kind, wording):
    monkeypatch.setattr(aspirations, "LATEST_HOMES", 1)
    for number in range(12):
        compared.clear()
        bench.learn(goal(findings={kind: [wording.format(topic(number))]}))
    assert 0 < len(compared) <= 3


@on_sqlite
def test_storing_a_pattern_reads_as_little_after_two_hundred(bench):
    numbers = count()

    def learn(how_many):
        bench.learn(goal(findings={"patterns": [f"Slow starts on {topic(next(numbers))}" for _ in range(how_many)]}))

    efforts = []
    for history in ((1, 1), (100, 100, 1)):
        list(map(learn, history))
        efforts.append(effort_of(bench, lambda: learn(1)))
    assert bench.count(patterns) == next(numbers)
    assert efforts[1].is_level_with(efforts[0])


@pytest.mark.parametrize("with_vectors", [False, True])
def test_the_index_misses_nothing_that_means_the_same(embeddings, with_vectors):
    embedder = embedding_model(embeddings).get() if with_vectors else None
    texts = [
        *(SLOW, "slow starts after a deploy.", "Starts are slow after deploying", "After deploys, startup is slow"),
        *("Port 80 is closed", "Port 8080 is closed", "port 80 is closed!", "The token [REDACTED] expired", "?", "the"),
        *("Медленный запуск после деплоя", "медленный запуск после деплоя.", "部署后启动缓慢"),
    ]
    meanings, index = [Meaning.of(it, embedder) for it in texts] + [Meaning(it) for it in texts], MeaningIndex()
    for number, meaning in enumerate(meanings):
        index.add(number, meaning)
    for meaning in meanings:
        same = {number for number, other in enumerate(meanings) if meaning.is_same_as(other)}
        assert same <= set(found := index.candidates(meaning)), meaning.text
        assert len(found) <= 8, meaning.text


def note(change, text):
    return observe(change, Pattern(text=text), Meaning(text), message_id=2, judged_by="agent", project=None)


def test_a_twin_is_found_after_a_rollback_and_from_another_process(make_bench):
    ours, theirs = make_bench(), make_bench()
    ours.learn(goal(), goal())
    with pytest.raises(ZeroDivisionError), ours.store.change("default") as change:
        _ = note(change, "Disks fill at night"), note(change, "Queues back up at noon"), 1 / 0
    theirs.learn(goal(findings={"patterns": [SLOW]}))
    ours.learn(goal(findings={"patterns": [SLOW]}))
    assert [it["name"] for it in ours.get("patterns")] == [SLOW]


@on_sqlite
def test_a_meaning_that_another_process_rewrote_is_found(bench):
    ours, theirs = Twins(patterns), Twins(patterns)
    bench.learn(goal(findings={"patterns": ["Disks fill at night"]}))

    def twins():
        with bench.store.change("default") as change:
            return [it.gist for it in ours.of(change, Meaning(SLOW), select(patterns))]

    assert twins() == []
    with bench.store.change("default") as change:
        change.connection.execute(patterns.update().values(gist=SLOW))
        theirs.note_rewrite(change)
    assert twins() == [SLOW]


@on_sqlite
def test_saving_a_claim_reads_only_its_subjects_claims(bench):
    def save(number):
        bench.post("claims", subject=f"Firm {number}", id="c", claim="It sells by the seat", evidence="Its page")

    save(0), bench.work()
    first = effort_of(bench, lambda: (save(1), bench.work()))
    list(map(save, range(2, 30))), bench.work()
    assert effort_of(bench, lambda: (save(30), bench.work())).is_level_with(first)
    assert bench.count(entries) == 31


@on_sqlite
def test_the_standing_and_the_evolution_log_do_not_read_an_agents_past_goals(bench):
    def effort_after(how_many):
        bench.learn(*(goal(outcome_class="routine") for _ in range(how_many)))
        return effort_of(bench, lambda: (bench.get("agents/standing"), bench.evolution()))

    few = effort_after(1)
    assert effort_after(200).is_level_with(few)


def test_a_claim_finds_a_ready_goal_behind_many_that_are_blocked(bench):
    [first] = bench.post("goals", goals=[{"title": "Drain the queue", "priority": "LOW"}])
    waiting = {"priority": "HIGH", "blocked_by": [first["id"]]}
    bench.post("goals", goals=[{"title": f"Restart shard {it}", **waiting} for it in range(12)])
    assert [it["id"] for it in bench.get("agents/standing")["ready_goals"]] == [first["id"]]


@on_sqlite
def test_a_long_title_is_kept_once_and_is_forgotten_with_its_goal(bench):
    title = " ".join(map(topic, range(100)))
    rules = [f"Always check {topic(it)}." for it in range(1000, 1003)]
    bench.learn(goal(*rules, goal_id="long", title=title, findings={"discoveries": ["Renew the mail certificate"]}))
    copies = [it.when_to_use for it in bench.rows(lessons)] + [it.description for it in bench.rows(goals)]
    assert len(copies) == 4
    assert all(900 < len(it) < MAX_GOAL_TITLE_LENGTH + 50 for it in copies)
    bench.learn(goal(*rules))
    bench.post("forget", goal_id="long")
    assert bench.count(lessons) == 3
    assert topic(0) not in str(bench.snapshot())


def test_a_goals_steps_are_read_once_for_all_its_lessons(monkeypatch):
    readings, steps_of = [], quarantine.steps_of
    monkeypatch.setattr(quarantine, "steps_of", lambda it: readings.append(it) or steps_of(it))
    rules, steps = [f"Always check {topic(it)}." for it in range(20)], [{"tool": "bash", "input": "ls"}]
    for origin in ("own-work", "external-content", "own-work"):
        drafts = offered_lessons(GoalCompleted(**goal(*rules, steps=steps, origin=origin))).drafts
        assert [bool(it.distrust) for it in drafts] == [origin != "own-work"] * 20
    assert len(readings) == 2


def test_status_counts_the_lessons_that_one_job_has_yet_to_compare(make_bench, embeddings):
    bench = make_bench(embedding_model=embeddings)
    bench.accept(goal(*(f"Always check {topic(it)}." for it in range(rulings.LESSONS_PER_JOB + 2))))
    bench.work(IMMEDIATE_LEARNING, SPARK_CHECK)
    left = []
    while not left or left[-1]:
        left.append(bench.get("status")["to_compare"])
        if lease := bench.lease(DEDUPLICATE_LESSONS):
            bench.run(lease)
    assert left == [rulings.LESSONS_PER_JOB + 2, 2, 0]


@on_sqlite
def test_two_pairs_are_judged_at_once(make_bench, embeddings, monkeypatch):
    both, judged = threading.Barrier(2, timeout=30), []
    monkeypatch.setattr(rulings, "_PAIRS_AT_ONCE", 2)
    monkeypatch.setattr(rulings, "judge_locally", lambda *_: judged.append(both.wait()) or DISTINCT)
    make_bench(embedding_model=embeddings).learn(goal(*(f"Always warm the cache of shard {it}." for it in range(4))))
    assert sorted(judged) == [0, 0, 0, 1, 1, 1]


def test_two_stories_with_other_numbers_need_no_model():
    a, b = (f"The import timed out after {it} minutes, because the disk was full." for it in (5, 20))
    assert compare(Pair(a, b, 0.9), lambda *_: pytest.fail("the model was asked")) == DISTINCT


@on_sqlite
def test_a_failure_that_keeps_recurring_reads_only_one_earlier_one(bench):
    failing = {"steps": [{"tool": "bash", "input": "lint", "output": "Error: the lock is held", "ok": False}]}

    def effort_after(how_many):
        bench.learn(*(goal(**failing, outcome_class="routine") for _ in range(how_many)))
        return effort_of(bench, lambda: bench.learn(goal(**failing, outcome_class="routine")))

    few = effort_after(1)
    assert effort_after(100).is_level_with(few)
    assert [it.is_repeat for it in bench.rows(failed_calls)] == [False] + [True] * 102
