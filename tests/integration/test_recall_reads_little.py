"""What a recall reads does not grow with a lesson's support, or with the number of signatures."""

import pytest
from sqlalchemy import event, select, text

from tests.support.bench import goal
from tests.support.database import ReusedDatabase, on_sqlite
from tests.support.routine import LESSON, TASK, add_support
from workers.lessons import source_goals
from workers.lessons.tables import lessons


def test_source_goals_are_the_latest(bench):
    bench.learn(goal(LESSON, goal_id="first"))
    add_support(bench.store, "default", source_goals.MAX_SOURCE_GOALS + 5)
    latest = [f"rotation-{it}" for it in range(source_goals.MAX_SOURCE_GOALS + 4, 4, -1)]
    assert bench.recall(TASK)[0]["source_goals"] == bench.get("lessons")[0]["source_goals"] == latest


@on_sqlite
def test_a_recall_takes_as_many_steps_of_the_database_whatever_the_history(bench):
    def steps_with(history):
        namespace, steps = f"n{history}", []
        patterns = [f"Queue {it} backs up on host {it}" for it in range(history // 10)]
        bench.learn(goal(LESSON, namespace=namespace))
        add_support(bench.store, namespace, history)
        for some in (patterns[start : start + 10] for start in range(0, len(patterns), 10)):
            bench.learn(*(goal(namespace=namespace, findings={"patterns": some}) for _ in range(2)))
        assert len(bench.get("patterns", namespace=namespace)) == len(patterns)
        bench.recall(TASK, namespace=namespace)

        def count(opened, *_):
            opened.set_progress_handler(lambda: steps.append(1), 10)

        event.listen(bench.store.engine, "checkout", count)
        assert bench.recall(TASK, namespace=namespace)
        event.remove(bench.store.engine, "checkout", count)
        bench.store.engine.dispose()
        return len(steps)

    assert 0 < steps_with(500) <= 1.1 * steps_with(100)


@on_sqlite
def test_a_signature_is_found_once_it_is_named_and_only_in_its_own_project(bench):
    def told(**fields):
        return [it["id"] for it in bench.post("recall", query="slow starts after deploys", **fields)["patterns"]]

    seen = {"findings": {"patterns": ["Slow starts after deploys"]}, "project": "shop"}
    bench.learn(goal(**seen))
    assert told() == []
    bench.learn(goal(**seen))
    assert (told(), told(project="shop"), told(project="blog")) == (["sig-1"], ["sig-1"], [])


class TestOnPostgreSQL:
    @pytest.fixture
    def database(self, postgres):
        """A database of its own, as other tests leave statistics behind."""
        fresh = ReusedDatabase(postgres.new_database())
        yield fresh
        fresh.store.engine.dispose()

    def test_source_goals_read_few_rows_with_statistics_and_without(self, bench):
        for namespace, history in (("early", 10), ("busy", 3000)):
            bench.learn(goal(LESSON, namespace=namespace))
            add_support(bench.store, namespace, history)
        rows_read = text("SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables")
        for _ in range(2):
            with bench.store.engine.begin() as connection:
                for lesson_id in connection.scalars(select(lessons.c.id)).all():
                    before = connection.scalar(rows_read)
                    assert source_goals.source_goals(connection, [lesson_id])[lesson_id]
                    assert 0 < connection.scalar(rows_read) - before < 3 * source_goals.MAX_SOURCE_GOALS
                connection.execute(text("ANALYZE"))
