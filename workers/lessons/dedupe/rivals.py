"""Keep two lessons that may conflict or repeat each other, and ask the operator. Both stay active.

Of two that may conflict, one has the other in `yields_to`, and a briefing tells each with the other beside it.
"""

from workers.delivery.notices import notify
from workers.lessons.lifecycle import amend
from workers.lessons.rows import LessonRow
from workers.store.transactions import Change


def ask_about_conflict(change: Change, a: LessonRow, b: LessonRow) -> None:
    """Link two lessons that may contradict each other, and send a notice unless they were linked already."""
    earlier, later = sorted((a, b), key=lambda it: (it.last_seen_at, it.id))
    if earlier.yields_to == later.id or later.yields_to == earlier.id:
        return
    # A lesson holds one link. Where both hold one already, the earlier's gives way.
    holder, held = (later, earlier) if earlier.yields_to and not later.yields_to else (earlier, later)
    amend(change, holder.id, yields_to=held.id)
    question = (
        f"{later.name} may conflict with the earlier {earlier.name}. Both stay active, and each is told with the "
        f"other beside it. `hotwash lessons retire {earlier.name}` drops the earlier, and "
        f"`hotwash lessons approve {earlier.name}` says that both hold."
    )
    notify(change, "lesson.conflict", agent=later.agent, subject_id=later.name, text=question)


def ask_about_duplicate(change: Change, new: LessonRow, other: LessonRow) -> None:
    """Send a notice that a new lesson may only repeat another."""
    question = (
        f"{new.name} may say the same as {other.name}. Both stay active. If it does, "
        f"`hotwash lessons retire {new.name}` drops it."
    )
    notify(change, "lesson.duplicate", agent=new.agent, subject_id=new.name, text=question)
