"""The short form of `benchmarks/faults.py`, which also times the drain."""

from tests.support import faults
from tests.support.up import Up


def test_nothing_is_lost_or_applied_twice(database_url, tmp_path, request):
    postgres = request.getfixturevalue("postgres") if database_url else None
    with Up(tmp_path / "home", database_url=database_url, embedding_model="off") as up:
        result = faults.run(up, postgres, messages=600, rounds=1, pause=1.5)
    assert result.is_exactly_once, result
    assert result.status["messages"]["duplicate"] >= result.published - result.distinct >= 60
    assert all(result.faults.values()), result.faults
