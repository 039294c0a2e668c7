"""Simulate harmless lessons and lessons that halve success, and count the goals until each is flagged or retired."""

from benchmarks.common import show
from tests.support.retirement import fates, goals_until, share_within

HARMLESS, HARMFUL, PATIENCE = 500, 200, 600
WORLDS = {
    "100 like goals before, and one beside each": {"like_goals_before": 100, "like_goals_beside": True},
    "none before, and one beside each": {"like_goals_before": 0, "like_goals_beside": True},
    "30 like goals before, and none since": {"like_goals_before": 30, "like_goals_beside": False},
}

if __name__ == "__main__":
    for name, world in WORLDS.items():
        print(f"\n{name}")
        for base_rate in (0.3, 0.5, 0.7, 0.9):
            caught, retired = zip(*fates(HARMLESS, base_rate=base_rate, effect=1, goals=100, **world), strict=True)
            shares = f"{share_within(retired, 100):.1%}, {share_within(caught, 100):.1%}"
            show(f"{base_rate:.0%}, harmless: retired in 100 goals, and ever flagged", shares)
            harmful = fates(HARMFUL, base_rate=base_rate, effect=0.5, goals=PATIENCE, **world)
            for fate, counts in zip(("flagged or retired", "retired"), zip(*harmful, strict=True), strict=True):
                goals = (
                    f"{goals_until(counts, 0.5)}, {goals_until(counts, 0.9)} ({share_within(counts, 100):.0%} in 100)"
                )
                show(f"{base_rate:.0%}, halving: goals until half, and 90%, are {fate}", goals)
