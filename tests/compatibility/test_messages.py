"""A replay of what a release stored stays a duplicate, however masking and the messages' fields change."""

import json

import pytest

from hotwash import Client
from tests.compatibility.service import opened, query
from tests.support.bench import TOKEN
from tests.support.database import on_sqlite
from tests.support.servers import serving

# As its author wrote it, and as the release stored it, which is also what that release's client sends.
in_both_forms = pytest.mark.parametrize("form", ["raw", "stored"])


@pytest.fixture
def store(release, tmp_path, redis_server):
    with opened(release.restore_sqlite(tmp_path), home=tmp_path, redis=redis_server) as bench:
        yield bench


def publish(bench, messages):
    """Post messages, and return their keys."""
    response = bench.http.post("/v1/events", content=json.dumps(messages))
    assert response.status_code == 202, response.text
    return response.json()["keys"]


def arrivals(bench):
    """Return the subject of every message and every conflict, and the count of duplicates."""
    conflicts = "SELECT 'conflict', subject, conflicts.content_hash FROM conflicts JOIN messages ON id = message_id"
    stored = query(bench, f"SELECT 'message', subject, key FROM messages UNION ALL {conflicts}")
    return set(stored), bench.get("status")["messages"]["duplicate"]


def assert_all_were_duplicates(bench, before, count):
    stored, duplicates = arrivals(bench)
    assert sorted(stored - before[0]) == []
    assert duplicates == before[1] + count


@in_both_forms
def test_a_replay_over_http_is_a_duplicate_under_the_same_key(release, store, form):
    pinned, before = release.read_lines("messages.jsonl.gz"), arrivals(store)
    keys = publish(store, [it[form] for it in pinned])
    assert [it["name"] for it, key in zip(pinned, keys, strict=True) if key != it["key"]] == []
    assert_all_were_duplicates(store, before, len(pinned))
    fates = store.post("events/fates", keys=keys, content_hashes={it["key"]: it["content_hash"] for it in pinned})
    assert set(fates.values()) == {"learned"}


def test_a_replay_that_todays_client_has_masked_is_a_duplicate(release, store):
    pinned, before = release.read_lines("messages.jsonl.gz"), arrivals(store)
    with serving(store.serve) as url, Client(url, TOKEN) as client:
        for it in pinned:
            client.publish(it["raw"])
    assert_all_were_duplicates(store, before, len(pinned))


@on_sqlite
def test_a_text_and_the_releases_masking_of_it_give_one_key(release, bench):
    pinned = release.read_lines("masking.jsonl.gz")
    of_text, of_masked = (
        publish(bench, [{"goal_id": "g", "title": "Ship it", "summary": it[form]} for it in pinned])
        for form in ("text", "masked")
    )
    assert any(it["text"] != it["masked"] for it in pinned)
    assert [it for it, one, other in zip(pinned, of_text, of_masked, strict=True) if one != other] == []
