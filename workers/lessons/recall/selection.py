"""Choose what to tell from what applies: each thing once, and a decision never without its amendments."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise

from hotwash.briefing import RecalledLesson
from workers.judgement.words import normalise
from workers.lessons.recall.index import Hit

MAX_PINNED = 10
# Strength is the cosine, plus half the share of the query's words that the lesson holds.
MIN_STRENGTH, STRONG = 0.46, 0.6
NEAR_THE_BEST, MIN_COSINE = 0.7, 0.28
CLOSE_BY_ITSELF, UNCOMMON_WORDS = 0.55, 2
_ERROR_CODE = re.compile(r"[A-Z]+-?\d{3,}|E[A-Z]{5,}|[45]\d\d")
_MAX_VERSIONS_OF_A_DECISION = 5
_MAX_COMPARED_LENGTH = 5000

Topic = Sequence[Hit]
"""One lesson, or a decision's lessons with the latest first."""


def clear_matches(hits: Sequence[Hit]) -> list[Hit]:
    """Keep the best hit, and those that are strong in their own right, the strongest first.

    A session is briefed at every prompt, unasked. Within one project most lessons are somewhat close to any task, and
    of the weak matches only the best is right as often as not.
    """
    ranked = sorted(filter(_is_plain, hits), key=lambda it: (not it.is_doubted, _strength(it)), reverse=True)
    needed = max(STRONG, NEAR_THE_BEST * _strength(ranked[0])) if ranked else 0
    return [
        it
        for place, it in enumerate(ranked)
        if place == 0 or it.cosine is None or _strength(it) >= (MIN_STRENGTH if it.is_a_users_rule else needed)
    ]


def _strength(hit: Hit) -> float:
    return (hit.cosine or 0) + hit.coverage / 2


def _is_plain(hit: Hit) -> bool:
    """Whether a match rests on an error code, or on both meaning and words. Close meaning is enough by itself."""
    if hit.cosine is None or hit.is_a_users_rule or any(map(_ERROR_CODE.fullmatch, hit.identifiers)):
        return True
    if hit.cosine >= CLOSE_BY_ITSELF:
        return True
    return hit.cosine >= MIN_COSINE and _strength(hit) >= MIN_STRENGTH and hit.uncommon_words >= UNCOMMON_WORDS


def new_topics(topics: Sequence[Topic], *, known: Collection[int]) -> list[Topic]:
    """Return each topic once, without what the session knows. If it knows the latest word, it needs no earlier one."""
    fresh: dict[int, Topic] = {}
    for topic in (it for it in topics if it and it[0].lesson_id not in known):
        unknown = [hit for hit in topic if hit.lesson_id not in known]
        fresh.setdefault(topic[0].lesson_id, unknown[:_MAX_VERSIONS_OF_A_DECISION])
    return list(fresh.values())


def to_tell(topics: Sequence[Sequence[RecalledLesson]], *, limit: int) -> list[RecalledLesson]:
    """Return up to `limit` lessons in order, with each amendment marked, and none whose words another one holds."""
    words = {it.id: normalise(it.text[:_MAX_COMPARED_LENGTH]) for topic in topics for it in topic}

    def holds(whole: RecalledLesson, part: RecalledLesson) -> bool:
        # Only a thread, which has several lines, quotes other lessons. "Never use X" also holds "use X".
        return words[part.id] == words[whole.id] or ("\n" in whole.text and words[part.id] in words[whole.id])

    def with_each(told: list[RecalledLesson], added: Sequence[RecalledLesson]) -> list[RecalledLesson]:
        for lesson in added:
            if not any(holds(it, lesson) for it in told):
                told = [*(it for it in told if not holds(lesson, it)), lesson]
        return told

    chosen: list[RecalledLesson] = []
    for topic in topics:
        versions = with_each([], topic)
        marked = [later.model_copy(update={"amends": earlier.id}) for later, earlier in pairwise(versions)]
        chosen = with_each(chosen, [*marked, versions[-1]])
        if len(chosen) >= limit:
            break
    return chosen[:limit]
