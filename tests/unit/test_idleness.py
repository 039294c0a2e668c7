import pytest

from workers.delivery.idleness import Idleness


@pytest.mark.parametrize(
    ("seconds", "taken_at_100", "is_working", "now", "expected"),
    [
        (300, {}, False, 299, False),
        (300, {}, False, 300, True),
        (300, {"learn": 1}, False, 399, False),
        (300, {"learn": 1}, False, 400, True),
        (300, {"sweep": 5}, False, 300, True),
        (300, {"sweep": 5}, True, 300, False),
        (300, {"learn": 1}, True, 9999, False),
        (0, {}, False, 9999, False),
    ],
)
def test_when_a_worker_may_rest(seconds, taken_at_100, is_working, now, expected):
    idleness = Idleness(seconds=seconds, scheduled={"sweep"}, now=0)
    idleness.has_lasted(taken_at_100, is_working=True, now=100)
    assert idleness.has_lasted(taken_at_100, is_working=is_working, now=now) == expected
