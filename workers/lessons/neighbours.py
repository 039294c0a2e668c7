"""Each lesson's own vector, in memory, to find the lessons nearest to a new one."""

import numpy as np
from sqlalchemy import Connection, select

from workers.lessons.lifecycle import is_struck_out
from workers.lessons.passages import unpack
from workers.lessons.tables import lessons, passages
from workers.lessons.vectors import PassageVectors
from workers.reports import LessonStatus


class Neighbourhood:
    """Not safe for threads."""

    def __init__(self, namespace: str, fingerprint: str) -> None:
        self.fingerprint, self.revision = fingerprint, 0
        self._namespace = namespace
        self._vectors = PassageVectors()
        self._numbers: dict[int, int] = {}
        self._ids: list[int] = []
        self._open_to: dict[int, str] = {}
        """The settled lessons, active or struck out: each with its only agent, or "" where it is for all."""

    def catch_up(self, connection: Connection, revision: int) -> None:
        fresh = select(passages.c.lesson_id, passages.c.vectors).where(
            passages.c.namespace == self._namespace, passages.c.revision > self.revision
        )
        for lesson_id, vectors in connection.execute(fresh.where(passages.c.embedded_by + "" == self.fingerprint)):
            if lesson_id not in self._numbers:
                self._numbers[lesson_id] = len(self._ids)
                self._ids.append(lesson_id)
                self._vectors.set(self._numbers[lesson_id], unpack(vectors)[:1])
        changed = select(
            *lessons.c["id", "status", "status_cause", "settled", "is_templated", "applies_to", "agent"]
        ).where(lessons.c.namespace == self._namespace, lessons.c.revision > self.revision)
        for row in connection.execute(changed):
            if ((row.status == LessonStatus.ACTIVE and row.settled) or is_struck_out(row)) and not row.is_templated:
                self._open_to[row.id] = row.agent if row.applies_to == "specific" else ""
            else:
                self._open_to.pop(row.id, None)
        self.revision = revision

    def __contains__(self, lesson_id: int) -> bool:
        return lesson_id in self._numbers

    def nearest(
        self, lesson_id: int, *, audience: str, also: dict[int, str], floor: float, count: int
    ) -> list[tuple[int, float]]:
        """Among the settled lessons and those in `also`, with the same audience."""
        cosines = self._vectors.cosines(self._vectors.get(self._numbers[lesson_id])[0], len(self._ids))
        close = np.flatnonzero(cosines >= floor)
        found = []
        for number in close[np.argsort(-cosines[close], kind="stable")].tolist():
            other = self._ids[number]
            if other != lesson_id and also.get(other, self._open_to.get(other)) == audience:
                found.append((other, float(cosines[number])))
                if len(found) == count:
                    break
        return found
