"""Which files a lesson stands in. Each imported rule is a message whose goal id names its file.

The message's evidence supports the lesson for as long as the rule is in the file.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection, select

from workers.delivery.tables import messages
from workers.lessons.lifecycle import amend, load_all
from workers.lessons.rows import LOADED_BY
from workers.lessons.tables import evidence, group_of, in_group, lessons
from workers.store.sql import in_pages
from workers.store.transactions import Change

SOURCE_PREFIX = "file:"
STANDS_IN_A_FILE = evidence.c.supports & messages.c.subject.startswith(SOURCE_PREFIX)


class FileOrigin(BaseModel):
    """What the message of an imported rule says about it, in its field `imported`."""

    file: str
    loaded_by: list[str] = []
    """The tags that say which hosts load the file by themselves."""
    item: dict[str, Any]


class _Body(BaseModel):
    imported: FileOrigin


def origin_in(body: str) -> FileOrigin | None:
    """Return the origin that a stored message names. Any goal may have an id that looks like a file's."""
    try:
        return _Body.model_validate_json(body).imported
    except ValidationError:
        return None


def follow_files(change: Change, lesson_ids: Iterable[int]) -> None:
    """Set these lessons' `origin_file`, and the hosts that load them, from the files that they stand in now.

    A lesson that left its last file goes on naming it, unless that file is forgotten.
    """
    for some in in_pages(lesson_ids):
        theirs = select(*evidence.c["lesson_id", "supports"], messages.c.body).join_from(evidence, messages)
        theirs = theirs.where(evidence.c.lesson_id.in_(some), messages.c.subject.startswith(SOURCE_PREFIX))
        files: dict[int, str] = {}
        hosts: dict[int, set[str]] = defaultdict(set)
        for row in change.connection.execute(theirs.order_by(evidence.c.supports.desc(), messages.c.id)):
            if origin := origin_in(row.body):
                files.setdefault(row.lesson_id, origin.file)
                hosts[row.lesson_id].update(origin.loaded_by if row.supports else ())
        for lesson in load_all(change, lessons.c.id.in_(some)):
            tags = [*(it for it in lesson.tags if not it.startswith(LOADED_BY)), *sorted(hosts[lesson.id])]
            if (files.get(lesson.id), tags) != (lesson.origin_file, lesson.tags):
                amend(change, lesson.id, origin_file=files.get(lesson.id), tags=tags)


def files_of(connection: Connection, lesson_id: int) -> frozenset[str]:
    """Return the goal ids of the files that a lesson, or one that is merged into it, stands in."""
    behind = select(messages.c.subject).select_from(lessons.join(evidence).join(messages))
    is_imported = lessons.c.origin_file.is_not(None)
    return frozenset(connection.scalars(behind.where(in_group(lesson_id), is_imported, STANDS_IN_A_FILE)))


def lessons_in(connection: Connection, namespace: str, files: frozenset[str]) -> set[int]:
    """Return the ids of the lessons that stand for these files' rules."""
    theirs = select(group_of).select_from(messages.join(evidence).join(lessons))
    wanted = (messages.c.namespace == namespace, messages.c.subject.in_(files), evidence.c.supports)
    return set(connection.scalars(theirs.where(*wanted))) if files else set()
