"""The words and vectors of one namespace's passages, which are numbered from 0. A passage's words never change."""

from array import array
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, Row, func, select

from workers.judgement.model_reach import can_read
from workers.judgement.words import terms
from workers.lessons.passages import unpack
from workers.lessons.recall.bm25 import Bm25
from workers.lessons.recall.standings import Standings
from workers.lessons.recall.vectors import PassageVectors
from workers.lessons.tables import lessons, passages
from workers.store.sql import in_pages, streamed

_MAX_INDEXED_LENGTH = 10_000
_SEARCHED = select(
    *passages.c["id", "lesson_id", "situation", "embedded_by", "vectors"],
    lessons.c.is_templated,
    func.substr(lessons.c.text, 1, _MAX_INDEXED_LENGTH).label("text"),
).join_from(passages, lessons)


class PassageIndex:
    """What recall searches. It is the costly part of a namespace's index, so it outlasts a purge."""

    def __init__(self, namespace: str, fingerprint: str | None) -> None:
        self._namespace, self._fingerprint = namespace, fingerprint
        self.words, self.vectors = Bm25(), PassageVectors()
        self.lesson_of = array("i")
        self.are_read = array("b")
        """Whether the embedding model knows the language of each passage's lesson."""
        self.dropped: list[int] = []
        """Those that are no longer searched."""
        self._numbers: dict[int, int] = {}
        # A thread has one passage, which is replaced as it grows.
        self._passage_of_thread: dict[int, int] = {}

    def __len__(self) -> int:
        return len(self.lesson_of)

    def can_read(self, text: str) -> bool:
        """Whether the embedding model knows a text's language."""
        return self._fingerprint is not None and can_read(self._fingerprint, text)

    def catch_up(self, connection: Connection, standings: Standings, *, after: int, up_to: int) -> None:
        """Read the passages that were added or embedded between two revisions."""
        for rows in self._read(connection, passages.c.revision.between(after + 1, up_to)):
            for row in (it for it in rows if it.id not in self._numbers):
                self._add(row, standings)
            if embedded := [row for row in rows if row.embedded_by == self._fingerprint]:
                numbers = [self._numbers[row.id] for row in embedded]
                self.vectors.set(numbers, np.stack([unpack(row.vectors) for row in embedded]))

    def _read(self, connection: Connection, these: ColumnElement[bool]) -> Iterator[Sequence[Row[Any]]]:
        ours = _SEARCHED.where(passages.c.namespace == self._namespace, these)
        return streamed(connection, ours.order_by(passages.c.revision, passages.c.id))

    def _add(self, row: Row[Any], standings: Standings) -> None:
        number, lesson = len(self), standings.number_of(row.lesson_id)
        self._numbers[row.id] = number
        self.lesson_of.append(lesson)
        if row.is_templated and lesson in standings.decisions:
            if row.lesson_id in self._passage_of_thread:
                self.dropped.append(self._passage_of_thread[row.lesson_id])
            self._passage_of_thread[row.lesson_id] = number
        self.are_read.append(self.can_read(row.text))
        self.words.add(terms(f"{row.text}\n{row.situation}"))

    def drop_old_words(self, connection: Connection, standings: Standings, reworded: Collection[int]) -> None:
        """Stop searching the deleted passages of lessons that were edited, or whose file has changed."""
        theirs = set(np.flatnonzero(np.isin(np.array(self.lesson_of), list(reworded))).tolist())
        for some in in_pages(standings.lessons[it].id for it in reworded):
            kept = connection.scalars(select(passages.c.id).where(passages.c.lesson_id.in_(some)))
            theirs -= {self._numbers.get(it) for it in kept}
        self.dropped += theirs - set(self.dropped)

    def follow_purge(self, connection: Connection, standings: Standings, *, seen: int) -> bool:
        """Erase the passages that are gone, and tie the rest to new standings. Return False to be built afresh instead.

        That is when most are gone, or an import has brought passages from before the revision that was `seen`.
        """
        ours = select(*passages.c["id", "lesson_id", "revision"]).filter_by(namespace=self._namespace)
        kept = {}
        for passage_id, lesson_id, revision in connection.execute(ours).all():
            if passage_id in self._numbers:
                kept[passage_id] = self._numbers[passage_id]
                self.lesson_of[kept[passage_id]] = standings.number_of(lesson_id)
            elif revision <= seen:
                return False
        if len(kept) * 2 <= len(self):
            return False
        gone = [number for passage_id, number in self._numbers.items() if passage_id not in kept]
        self.words.remove(gone)
        self.vectors.erase(gone)
        self._numbers, self.dropped = kept, list({*self.dropped, *gone})
        for number in self.dropped:  # Their lessons may have no number now.
            self.lesson_of[number] = 0
        return True
