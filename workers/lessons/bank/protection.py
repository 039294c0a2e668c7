"""What a person stands behind is never overturned by a rule or a model. The operator is asked instead.

`LessonRow.backing` says how far a person stands behind a lesson, and `may_overturn` is the one rule on that.
"""

from workers.delivery.notices import notify
from workers.lessons.lifecycle import set_status
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import Backing, Cause, LessonRow
from workers.store.transactions import Change


def may_overturn(lesson: LessonRow, *, on_the_word_of: Backing = Backing.NOBODY) -> bool:
    """Whether a lesson may be retired, displaced or contested with no operator to say so.

    A person's word can overturn a person's, as people change their minds. Only an operator ends a block.
    """
    return lesson.backing is Backing.NOBODY or (on_the_word_of > Backing.NOBODY and lesson.backing < Backing.BLOCKING)


def may_restate(lesson: LessonRow) -> bool:
    """Whether a lesson may follow the words that it came from: into another wording, or out with them.

    It may not where a person chose this very one.
    """
    return lesson.backing <= Backing.STATED


def retire_or_ask(
    change: Change, lesson: LessonRow, *, cause: Cause, reason: str, on_the_word_of: Backing = Backing.NOBODY
) -> bool:
    """Retire a lesson and return True, or ask the operator where it is protected."""
    if may_overturn(lesson, on_the_word_of=on_the_word_of):
        set_status(change, lesson, LessonStatus.RETIRED, cause=cause, reason=reason)
        return True
    question = (
        f"{lesson.name} would be retired, as {reason}. It stays, as a person stands behind it. "
        f"`hotwash lessons retire {lesson.name}` retires it."
    )
    notify(change, "lesson.protected", agent=lesson.agent, subject_id=lesson.name, text=question)
    return False
