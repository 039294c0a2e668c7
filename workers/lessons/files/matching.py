"""Pair the items of a file with those of its last import, so that a changed rule keeps its lesson."""

from collections import Counter
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

from workers.judgement.words import normalise
from workers.lessons.files.items import Item

ALIKE, CLEAR_LEAD = 0.6, 0.1
_MOST_PAIRS_COMPARED, _WORDS_COMPARED = 40_000, 200


def pair_up(before: Sequence[Item], now: Sequence[Item], *, is_one_note: bool = False) -> dict[int, int]:
    """Return, by the place of each item that was there before, its earlier place.

    Items pair by their words, then by their ids, then where each is clearly the other's nearest in wording.
    """
    pairs: dict[int, int] = {}
    keys: list[Callable[[Item], str | None]] = [lambda it: it.wording, lambda it: it.old_id]
    for key in keys:
        old, new = _unpaired(before, now, pairs)
        places, repeats = {key(before[it]): it for it in old}, Counter(key(now[it]) for it in new)
        pairs |= {it: places[name] for it in new if (name := key(now[it])) and name in places and repeats[name] == 1}
    old, new = _unpaired(before, now, pairs)
    if is_one_note and len(before) == len(now) == 1:
        return {0: 0}
    if len(old) * len(new) <= _MOST_PAIRS_COMPARED:
        scores = {(a, b): _likeness(now[a], before[b]) for a in new for b in old}
        for (a, b), score in (it for it in scores.items() if it[1] >= ALIKE):
            rivals = [*(scores[a, it] for it in old if it != b), *(scores[it, b] for it in new if it != a)]
            if score - max(rivals, default=0) >= CLEAR_LEAD:
                pairs[a] = b
    return pairs


def _unpaired(before: Sequence[Item], now: Sequence[Item], pairs: dict[int, int]) -> tuple[list[int], list[int]]:
    return sorted(set(range(len(before))) - set(pairs.values())), sorted(set(range(len(now))) - pairs.keys())


def _likeness(a: Item, b: Item) -> float:
    if a.project != b.project or (a.old_id and b.old_id):
        return 0
    first, second = ([word.strip(".,;:") for word in normalise(it.text).split()[:_WORDS_COMPARED]] for it in (a, b))
    matcher = SequenceMatcher(None, first, second, autojunk=False)
    return matcher.ratio() if matcher.quick_ratio() >= ALIKE - CLEAR_LEAD else 0
