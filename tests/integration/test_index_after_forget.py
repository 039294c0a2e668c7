"""After a forget, the indexes in memory tell what new ones would, and are not built again."""

import random

from tests.support.bench import goal
from tests.support.database import on_sqlite
from workers.lessons.commands import rulebook
from workers.lessons.recall import passage_index
from workers.lessons.recall.recaller import Recaller

TOOLS = ("terraform", "kubectl", "helm", "ansible", "docker", "gradle", "cargo", "poetry")


def rule(tool):
    return f"Never run `{tool} destroy`. It wipes the shared cluster."


def told(bench):
    recalled = [bench.recall(f"Use {it} on the shared cluster", agent="a") for it in TOOLS]
    return recalled, [bench.post("check", tool="Bash", action=f"{it} destroy") for it in TOOLS]


def told_by_new_indexes(bench):
    followed, bench.state.recaller = bench.state.recaller, Recaller(bench.store, bench.backend.settings)
    try:
        return told(bench)
    finally:
        bench.state.recaller = followed


def test_they_agree_with_new_ones_after_each_forget(bench):
    chance = random.Random(1)
    taught = [[rule(chance.choice(TOOLS)), f"The {chance.choice(TOOLS)} cache is slow."] for _ in range(12)]
    bench.learn(*(goal(*it, goal_id=f"g{n}", agent="ab"[n % 2], title=f"Job {n}") for n, it in enumerate(taught)))
    before = told(bench)
    for what in ({"goal_id": "g0"}, {"goal_id": "g3"}, {"agent": "a"}, {"everything": True}):
        bench.post("forget", **what)
        assert told(bench) == told_by_new_indexes(bench) != before
        before = told(bench)


@on_sqlite
def test_what_stays_is_not_read_or_compiled_again_and_the_forgotten_words_leave_memory(bench, monkeypatch):
    bench.learn(*(goal(rule(it), goal_id=it) for it in TOOLS))
    told(bench)
    words = bench.state.recaller._indexes._slots["default"].follower._passages.words
    assert len(words.holding("helm")) == 1
    bench.post("forget", goal_id="helm")
    monkeypatch.delattr(passage_index, "terms")
    monkeypatch.delattr(rulebook, "compile_rule")
    assert [it["verdict"] for it in told(bench)[1]] == ["allow" if it == "helm" else "warn" for it in TOOLS]
    assert len(words.holding("helm")) == 0


@on_sqlite
def test_an_import_after_a_forget_is_found_whole(bench):
    bench.learn(*(goal(rule(it)) for it in TOOLS))
    before, exported = told(bench), bench.http.get("/v1/export").content
    bench.post("forget", everything=True)
    bench.http.post("/v1/import", content=exported).raise_for_status()
    assert told(bench) == before
