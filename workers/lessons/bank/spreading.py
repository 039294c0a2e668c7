"""Ask the operator whether a lesson that two projects reached by themselves holds everywhere.

It is not shared unasked: "use pnpm" may be right in two projects and wrong in a third.
"""

import re

from sqlalchemy import select

from workers.delivery.notices import notify
from workers.lessons.keys import in_project
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import LessonRow
from workers.lessons.tables import lessons
from workers.store.rows import all_of
from workers.store.transactions import Change

_ABOUT_ITS_PROJECT = re.compile(
    r"(?i)\b(?:this|our) (?:repo|repository|project|codebase|app|service)\b|\bhere\b|\w/[\w.]|\w\.[a-z]{1,4}\b"
)


def suggest_sharing(change: Change, text_key: str) -> None:
    """Send a notice if this new lesson is the second with its wording, and is not about one project's files."""
    wording = in_project(text_key, None)
    # The keys are hex, so these bounds hold under any collation.
    alike = select(lessons).where(lessons.c.text_key > wording, lessons.c.text_key < f"{wording}g")
    active = alike.filter_by(namespace=change.namespace, status=LessonStatus.ACTIVE).order_by(lessons.c.id).limit(3)
    match all_of(LessonRow, change.connection.execute(active)):
        case [first, second] if not _ABOUT_ITS_PROJECT.search(first.text[:2000]):
            question = (
                f"Two projects have learned the same lesson: {first.name} and {second.name}. "
                f"`hotwash lessons move {first.name} --everywhere` tells it in all projects."
            )
            notify(change, "lesson.shared", agent=second.agent, subject_id=first.name, text=question)
