"""The short form of `benchmarks/faults.py`, which also times the drain."""

from contextlib import ExitStack

from hotwash.messages import MESSAGE_TYPES
from tests.support import faults
from tests.support.up import Up


def test_nothing_is_lost_or_applied_twice(database_url, tmp_path, request):
    """On PostgreSQL, each part runs twice."""
    postgres = request.getfixturevalue("postgres") if database_url else None
    with ExitStack() as running:
        ups = [running.enter_context(Up(tmp_path / "home", database_url=database_url, embedding_model="off"))]
        ups += [running.enter_context(faults.second_machine(ups[0]))] if postgres else []
        result = faults.run(ups, postgres, messages=400, rounds=1, pause=1)
    assert result.is_exactly_once, result
    assert result.types.keys() == MESSAGE_TYPES.keys()
    assert result.status["messages"]["duplicate"] >= result.published - result.distinct >= 40
    assert all(result.faults.values()), result.faults
