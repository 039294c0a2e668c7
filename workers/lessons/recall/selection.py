"""Choose what to tell from what applies: each thing once, and a decision never without its amendments."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from hotwash.briefing import RecalledLesson
from workers.judgement.words import normalise
from workers.lessons.recall.index import Hit

MAX_PINNED = 10
_MAX_VERSIONS_OF_A_DECISION = 3
_MAX_COMPARED_LENGTH = 5000

Topic = Sequence[Hit]
"""One lesson, or a decision's lessons with the latest first."""


def new_topics(topics: Sequence[Topic], *, known: Collection[int]) -> list[Topic]:
    """Return each topic once, without what the session knows. If it knows the latest word, it needs no earlier one."""
    fresh: dict[int, Topic] = {}
    for topic in (it for it in topics if it and it[0].lesson_id not in known):
        unknown = [hit for hit in topic if hit.lesson_id not in known]
        fresh.setdefault(topic[0].lesson_id, unknown[:_MAX_VERSIONS_OF_A_DECISION])
    return list(fresh.values())


def to_tell(topics: Sequence[Sequence[RecalledLesson]], *, limit: int) -> list[RecalledLesson]:
    """Return up to `limit` lessons in order, with each amendment marked, and none whose words another one holds."""
    told: list[RecalledLesson] = []
    words = {it.id: normalise(it.text[:_MAX_COMPARED_LENGTH]) for topic in topics for it in topic}

    def holds(whole: RecalledLesson, part: RecalledLesson) -> bool:
        # Only a thread, which has several lines, quotes other lessons. "Never use X" also holds "use X".
        return words[part.id] == words[whole.id] or ("\n" in whole.text and words[part.id] in words[whole.id])

    for topic in topics:
        marked = [later.model_copy(update={"amends": earlier.id}) for later, earlier in pairwise(topic)]
        for lesson in [*marked, topic[-1]]:
            if not any(holds(it, lesson) for it in told):
                told = [*(it for it in told if not holds(lesson, it)), lesson]
        if len(told) >= limit:
            break
    return told[:limit]
