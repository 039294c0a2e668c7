"""What is kept in memory for each namespace goes again when it is idle, or when there is too much."""

import pytest

from workers.lessons.recall import followers
from workers.lessons.recall.followers import KEEP_SECONDS, KEEP_SMALL_SECONDS, SMALL, Followers


def kept_after(uses):
    """Use namespaces at these times with followers of these sizes, and return the names that still have theirs."""
    now = 0
    held = Followers(lambda: now)
    for now, name, size in uses:  # noqa: B007
        with held.holding(name) as slot:
            slot.follower = range(size)
    return set(held._slots)


@pytest.mark.parametrize(
    ("idle_seconds", "kept"),
    [(KEEP_SMALL_SECONDS, {"small", "large"}), (KEEP_SMALL_SECONDS + 1, {"large"}), (KEEP_SECONDS + 1, set())],
)
def test_a_small_one_goes_sooner_than_one_that_is_slow_to_build(idle_seconds, kept):
    assert kept_after([(0, "small", SMALL), (0, "large", SMALL + 1), (idle_seconds, "new", 0)]) == {"new", *kept}


def test_past_the_total_the_least_recently_used_go(monkeypatch):
    monkeypatch.setattr(followers, "MAX_TOTAL_SIZE", 15)
    assert kept_after([(0, "a", 10), (1, "b", 10), (2, "c", 10), (3, "a", 10), (60, "d", 0)]) == {"a", "c", "d"}
