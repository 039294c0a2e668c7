"""A request that is too large is refused before it has filled the memory."""

import json
import tracemalloc
from contextlib import contextmanager

import pytest

from hotwash import json_input
from hotwash.errors import MessageTooLarge
from tests.support.bench import goal
from tests.support.database import on_sqlite
from workers.admin.transfer import reading
from workers.admin.transfer.importing import import_namespace
from workers.interfaces.http import guard

LIMIT = 10_000


@pytest.fixture
def _few_values(monkeypatch):
    for module in (json_input, guard):
        monkeypatch.setattr(module, "MAX_VALUES", LIMIT)


@contextmanager
def allocating_under(size):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < size
    finally:
        tracemalloc.stop()


@on_sqlite
@pytest.mark.usefixtures("_few_values")
@pytest.mark.parametrize(
    ("path", "encoding"),
    [("events", "utf-8"), ("events", "utf-16"), ("beliefs/run", "utf-8"), ("lesson-files", "utf-8")],
)
def test_a_body_of_many_small_values_is_not_parsed(bench, path, encoding):
    body = f"[{'{},' * 1_000_000}{{}}]".encode(encoding)
    bench.http.post(f"/v1/{path}", content=b"[")  # The first request builds what later ones share.
    with allocating_under(5 * len(body)):
        response = bench.http.post(f"/v1/{path}", content=body)
    assert (response.status_code, "JSON values" in response.json()["detail"]) == (413, True)


@on_sqlite
@pytest.mark.usefixtures("_few_values")
def test_commas_and_brackets_in_a_text_are_no_values(bench):
    trace = json.dumps([{"a": '\\"'}] * LIMIT)
    assert bench.post("events", **goal(trace=trace))["published"] == 1


@on_sqlite
def test_an_import_reads_no_further_into_a_line_than_its_limit(bench, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_LINE_LENGTH", 100_000)
    (file := tmp_path / "one-line").write_bytes(b"x" * 5_000_000)
    with file.open("rb") as opened, allocating_under(1_000_000), pytest.raises(MessageTooLarge, match="Line 1 is over"):
        import_namespace(bench.store, opened, namespace=None)


@on_sqlite
def test_a_message_that_is_far_too_large_is_refused_before_it_is_validated(bench):
    response = bench.http.post("/v1/events", json={"goal_id": [], "trace": "x" * 3_000_000})
    assert (response.status_code, "over the size limit of 1 MiB" in response.text) == (413, True)
