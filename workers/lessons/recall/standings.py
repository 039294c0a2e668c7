"""Who may be told each lesson of a namespace, and what it is shown as. Lessons are numbered from 0, for arrays."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from workers.judgement.judge import Judge
from workers.lessons.citations import doubted_in
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import LOADED_BY, LessonStanding, loaded_tag
from workers.lessons.tables import lessons
from workers.store.rows import each, select_for

_EVERYONE, _NO_ONE = 0, -1


class Asker(NamedTuple):
    """Who is asking. With no project, every project's lessons are searched."""

    agent: str
    project: str | None = None
    category: str | None = None
    host: str | None = None
    """The lessons in the files that this program loads by itself are left out."""


@dataclass(slots=True)
class IndexedLesson:
    """What ranking needs to know of a lesson."""

    id: int
    category: str = ""
    support: int = 0
    helped: int = 0
    outcomes: int = 0
    blocking: bool = False
    is_merged: bool = False
    is_wording: bool = False
    """It is merged, and may be told in its survivor's place. A raw thread that a note replaced may not."""
    last_seen_at: float = 0
    edited_at: datetime | None = None


class Standings:
    """The state of one namespace's lessons. Everything is by a lesson's number, unless it says that it holds ids."""

    def __init__(self, namespace: str) -> None:
        self._namespace = namespace
        self.lessons: list[IndexedLesson] = []
        self.numbers: dict[int, int] = {}
        self.are_guardrails, self.are_users_rules = array("b"), array("b")
        self.shown_as = array("i")
        """Which lesson a match on each is shown as: its survivor, the one that it lost to, or itself."""
        self.pinned: set[int] = set()
        self.decisions: dict[int, int] = {}
        self.doubted_ids: set[int] = set()
        self.ever_disputed_ids: set[int] = set()
        self.merged_ids: dict[int, dict[int, None]] = {}
        """For the id of each survivor, the ids of those that were merged into it."""
        self._audiences, self._projects = array("i"), array("i")
        self._name_numbers: dict[str, int] = {}
        self._loaded: dict[str, set[int]] = defaultdict(set)
        """The lessons that have each tag of a host."""

    def catch_up(self, connection: Connection, *, after: int) -> list[int]:
        """Read the lessons that changed after a revision, and return the known ones that may have been reworded."""
        changed = select_for(LessonStanding, lessons).where(
            lessons.c.namespace == self._namespace, lessons.c.revision > after
        )
        reworded = []
        for lesson in each(LessonStanding, connection.execute(changed)):
            known = self.numbers.get(lesson.id)
            if known is not None and (lesson.origin_file or lesson.edited_at != self.lessons[known].edited_at):
                reworded.append(known)
            self._note(self.number_of(lesson.id), lesson)
        self.doubted_ids = doubted_in(connection, self._namespace)
        return reworded

    def _note(self, number: int, lesson: LessonStanding) -> None:
        is_merged = lesson.status == LessonStatus.MERGED
        self.lessons[number] = IndexedLesson(
            *(lesson.id, lesson.category, lesson.support, lesson.helped, lesson.outcomes, lesson.blocking),
            is_merged=is_merged,
            is_wording=is_merged and not lesson.is_templated,
            last_seen_at=lesson.last_seen_at.timestamp(),
            edited_at=lesson.edited_at,
        )
        self._projects[number] = self._name_number(lesson.project) if lesson.project else _EVERYONE
        (self.pinned.add if lesson.pinned else self.pinned.discard)(number)
        if lesson.decision is not None:
            self.decisions[number] = lesson.decision
        self._note_hosts(number, lesson)
        if lesson.yields_to is not None and is_merged:
            self.merged_ids.setdefault(lesson.yields_to, {})[lesson.id] = None
        elif lesson.yields_to is not None:
            self.ever_disputed_ids |= {lesson.id, lesson.yields_to}
        self.are_users_rules[number] = _is_a_users_rule(lesson)
        self.are_guardrails[number] = lesson.kind == "guardrail"
        leader = lesson.yields_to if is_merged or lesson.status == LessonStatus.CONTESTED else None
        self.shown_as[number] = number if leader is None else self.number_of(leader)
        audience = self._name_number(lesson.agent) if lesson.applies_to == "specific" else _EVERYONE
        is_told = lesson.status == LessonStatus.ACTIVE and not lesson.awaits_agreement
        self._audiences[number] = audience if is_told else _NO_ONE

    def _note_hosts(self, number: int, lesson: LessonStanding) -> None:
        """Note which hosts have read a lesson. None has read an operator's new words for it."""
        for numbers in self._loaded.values():
            numbers.discard(number)
        for tag in lesson.tags if lesson.origin_file and not lesson.edited_at else ():
            if tag.startswith(LOADED_BY):
                self._loaded[tag].add(number)

    def number_of(self, lesson_id: int) -> int:
        """Return a lesson's number. One that has not been read gets one, and is told to no one."""
        if lesson_id not in self.numbers:
            self.numbers[lesson_id] = len(self.lessons)
            self.shown_as.append(len(self.lessons))
            self.lessons.append(IndexedLesson(lesson_id))
            self.are_guardrails.append(False)
            self.are_users_rules.append(False)
            self._audiences.append(_NO_ONE)
            self._projects.append(_EVERYONE)
        return self.numbers[lesson_id]

    def _name_number(self, name: str) -> int:
        return self._name_numbers.setdefault(name, len(self._name_numbers) + 1)

    def leader_ids(self, lesson_ids: Iterable[int]) -> set[int]:
        """Return the ids of the lessons that these are shown as: themselves, or those that they were merged into."""
        return {self.lessons[self._survivor(self.numbers[it])].id for it in lesson_ids if it in self.numbers}

    def _survivor(self, number: int) -> int:
        return self.shown_as[number] if self.lessons[number].is_merged else number

    def leaders(self) -> NDArray[np.int32]:
        """Return for each lesson the one that it is shown as. A wording may be merged into one that is contested."""
        shown_as = np.array(self.shown_as)
        leaders: NDArray[np.int32] = shown_as[shown_as]
        return leaders

    def visible_to(self, asker: Asker) -> NDArray[np.bool_]:
        """Say for each lesson whether this asker may be told it."""
        audience, names = np.array(self._audiences), self._name_numbers
        is_visible: NDArray[np.bool_] = (audience == _EVERYONE) | (audience == names.get(asker.agent, _EVERYONE))
        if asker.project is not None:
            project = np.array(self._projects)
            is_visible &= (project == _EVERYONE) | (project == names.get(asker.project, _EVERYONE))
        for tag in {loaded_tag(asker.host, None), loaded_tag(asker.host, asker.project)} if asker.host else ():
            is_visible[[self._survivor(it) for it in self._loaded.get(tag, ())]] = False
        return is_visible


def _is_a_users_rule(lesson: LessonStanding) -> bool:
    """Whether a user stated it. An agent's rule for one project, such as its note on a correction, counts too."""
    is_a_note = lesson.judged_by == Judge.AGENT and lesson.kind == "guardrail" and lesson.project is not None
    return is_a_note or (lesson.judged_by == Judge.USER and not lesson.is_templated)
