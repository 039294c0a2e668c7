"""Each lesson's own vector, in memory, to find the lessons nearest to a new one."""

from array import array
from collections.abc import Iterable

import numpy as np
from sqlalchemy import Connection, select, union

from workers.judgement.model_reach import standard_cosines
from workers.lessons.lifecycle import is_struck_out
from workers.lessons.passages import unpack
from workers.lessons.recall.vectors import PassageVectors
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import LessonStanding, audience_of
from workers.lessons.tables import lessons, passages
from workers.store.rows import each, select_for
from workers.store.sql import streamed

_CLOSED = -1


class Neighbourhood:
    """The vectors of one namespace's lessons. It is not safe for threads."""

    def __init__(self, namespace: str, fingerprint: str) -> None:
        self._namespace, self.fingerprint = namespace, fingerprint
        self._start_afresh()

    def __len__(self) -> int:
        return len(self._ids)

    def _start_afresh(self) -> None:
        self.revision = 0
        self._vectors = PassageVectors()
        self._numbers: dict[int, int] = {}
        self._ids: list[int] = []
        self._audiences: dict[str, int] = {}
        """A number for each audience."""
        self._open_to = array("i")
        """The audience of each lesson that has been compared and is active, or struck out."""

    def catch_up(self, connection: Connection, revision: int, *, is_purged: bool) -> None:
        """Read the vectors and the statuses that have changed, up to `revision`, or all of them after a purge."""
        if is_purged:
            self._start_afresh()
        fresh = select(passages.c.lesson_id, passages.c.vectors).where(
            passages.c.namespace == self._namespace, passages.c.revision > self.revision
        )
        for rows in streamed(connection, fresh.where(passages.c.embedded_by + "" == self.fingerprint)):
            if known := {self._numbers[it]: unpack(vectors)[:1] for it, vectors in rows if it in self._numbers}:
                self._vectors.set(list(known), np.stack(list(known.values())))  # It may have been edited.
            if new := {lesson_id: vectors for lesson_id, vectors in rows if lesson_id not in self._numbers}:
                numbers = list(range(len(self._ids), len(self._ids) + len(new)))
                self._numbers.update(zip(new, numbers, strict=True))
                self._ids += new
                self._vectors.set(numbers, np.stack([unpack(vectors)[:1] for vectors in new.values()]))
                self._open_to.extend([_CLOSED] * len(new))
        # A lesson can get its vectors after its last change, so those of new passages are read too.
        has_changed = select(lessons.c.id).where(
            lessons.c.namespace == self._namespace, lessons.c.revision > self.revision
        )
        standing = select_for(LessonStanding, lessons)
        changed = standing.where(lessons.c.id.in_(union(has_changed, fresh.with_only_columns(passages.c.lesson_id))))
        for row in (it for it in each(LessonStanding, connection.execute(changed)) if it.id in self._numbers):
            is_open = (
                (row.status == LessonStatus.ACTIVE and row.settled) or is_struck_out(row)
            ) and not row.is_templated
            audience = self._audience(audience_of(row))
            self._open_to[self._numbers[row.id]] = audience if is_open else _CLOSED
        self.revision = revision

    def _audience(self, name: str) -> int:
        return self._audiences.setdefault(name, len(self._audiences))

    def nearest(
        self,
        lesson_id: int,
        *,
        audience: str,
        also: dict[int, str],
        floor: float,
        count: int,
        apart: Iterable[int] = (),
    ) -> list[tuple[int, float]]:
        """Return the nearest lessons with this audience and their cosines, among the compared ones and `also`.

        Those in `apart` are passed over.
        """
        among = np.array(self._open_to) == self._audience(audience)
        among[[self._numbers[other] for other, its in also.items() if its == audience]] = True
        among[[self._numbers[it] for it in (lesson_id, *apart) if it in self._numbers]] = False
        cosines = self._vectors.cosines(self._vectors.first_of(self._numbers[lesson_id]), among)
        cosines = standard_cosines(self.fingerprint, cosines)
        close = np.flatnonzero(among & (cosines >= floor))
        nearest = close[np.argsort(-cosines[close], kind="stable")][:count].tolist()
        return [(self._ids[number], float(cosines[number])) for number in nearest]
