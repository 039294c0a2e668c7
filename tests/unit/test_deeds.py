import pytest

from workers.deeds import Deed, describe_deeds


@pytest.mark.parametrize(
    ("counts", "text"),
    [
        ({Deed.HYPOTHESIS_EXPIRED: 1, Deed.HYPOTHESIS_RESOLVED: 3}, "3 hypotheses resolved, 1 expired"),
        ({Deed.LESSON_LEARNED: 1, Deed.LESSON_MERGED: 0, Deed.GOAL_FILED: 1200}, "1 lesson learned; 1,200 goals filed"),
        ({Deed.LESSON_LEARNED: 0}, "no hypothesis resolved"),
    ],
)
def test_counts_are_worded(counts, text):
    assert describe_deeds(counts, expected=Deed.HYPOTHESIS_RESOLVED) == text
