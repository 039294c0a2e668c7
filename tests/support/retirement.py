"""A seeded simulation of a lesson's goals, and of like goals without it, for the rule that retires it."""

import math
import random
from collections import deque
from typing import NamedTuple

from workers.lessons.bank.harm import GOALS_COMPARED, Harm, OutcomeComparison, judge_harm
from workers.statistics import Share


class Fate(NamedTuple):
    """After how many of its goals a lesson was first flagged or retired, and retired. Infinite for never."""

    caught: float
    retired: float


def simulate(seed, *, base_rate, effect, goals, like_goals_before, like_goals_beside):
    """Follow one lesson that multiplies success by `effect`. With `like_goals_beside`, each of its goals has one."""
    chance = random.Random(seed)
    with_it = deque(maxlen=GOALS_COMPARED)
    without_it = deque((chance.random() < base_rate for _ in range(like_goals_before)), maxlen=GOALS_COMPARED)
    caught = math.inf
    for count in range(1, goals + 1):
        if like_goals_beside:
            without_it.append(chance.random() < base_rate)
        with_it.append(chance.random() < base_rate * effect)
        if with_it[-1]:  # As in the service, only a failure can count against it.
            continue
        harm = judge_harm([OutcomeComparison(*(Share(sum(it), len(it)) for it in (with_it, without_it)))])
        if harm in (Harm.LIKELY, Harm.CLEAR):
            caught = min(caught, count)
        if harm is Harm.CLEAR:
            return Fate(caught, count)
    return Fate(caught, math.inf)


def fates(lessons, **world):
    return [simulate(f"{number} {sorted(world.items())}", **world) for number in range(lessons)]


def share_within(counts, goals):
    return sum(it <= goals for it in counts) / len(counts)


def goals_until(counts, share):
    """The number of goals by which this share of the lessons had met their fate."""
    return sorted(counts)[math.ceil(share * len(counts)) - 1]
