"""The report of what learning pays, and the proposal for a failure that will not go away."""

from tests.support.database import on_sqlite

ERROR = "bash: line 1: pytest: command not found"
FIXED = {"tool": "bash", "input": "uv run pytest", "output": "3 passed"}
STUMBLE = [{"tool": "bash", "input": "pytest", "output": ERROR, "ok": False}, FIXED]
RULE = [{"role": "user", "text": "Never commit straight to main."}]


def work(diary, days_ago, steps=STUMBLE, **fields):
    diary.goal(days_ago, project="shop", steps=steps, **{"session_id": f"day-{days_ago}", **fields})
    diary.bench.work()


def test_the_report_counts_each_week(diary):
    bench = diary.bench
    assert bench.get("usefulness")["weeks"] == []
    work(diary, 10, conversation=RULE)
    work(diary, 9)
    [fix] = bench.post("remedy", tool="bash", input="pytest", output=ERROR, project="shop", session_id="now")["lessons"]
    told = bench.post("recall", query="Commit straight to main", project="shop")["markdown"]
    work(diary, 0, [*STUMBLE, *[FIXED] * 8], conversation=RULE, session_id="now")
    counted = ("calls", "repeated_failures_per_100_calls", "fixes_offered", "fixes_followed", "corrections_repeated")
    before, latest = bench.get("usefulness")["weeks"]
    assert [[it[name] for name in counted] for it in (before, latest)] == [[4, 25, 0, 0, 0], [10, 10, 1, 1, 1]]
    assert (before["tokens_added"], latest["tokens_added"]) == (0, (len(told) + len(fix["text"])) // 4)


@on_sqlite
def test_a_failure_that_recurs_despite_its_fix_is_raised_once(diary):
    for days_ago in (9, 8, 7):
        work(diary, days_ago)
        diary.session(days_ago=days_ago, session_id=f"day-{days_ago}")
    assert diary.raised() == []
    work(diary, 6)
    diary.session(days_ago=6, session_id="day-6")
    [raised] = diary.raised()
    assert ("in 3 sessions in shop" in raised["problem"], "uv run" in raised["evidence"][0]) == (True, True)
    diary.sessions(1)
    assert diary.raised() == []
