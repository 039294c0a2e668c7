"""Find the pattern signatures that match a task, without reading them all."""

from array import array

import numpy as np
from sqlalchemy import Connection, select

from workers.judgement.embeddings import Vector
from workers.judgement.meaning import as_matrix
from workers.judgement.model_reach import can_read, standard_cosines
from workers.judgement.words import terms
from workers.lessons.recall.bm25 import Bm25
from workers.lessons.recall.patterns import PREFIX
from workers.lessons.recall.ranking import COSINE_FLOOR, HALF_THE_WORDS
from workers.lessons.recall.vectors import PassageVectors, top_k
from workers.lessons.tables import patterns
from workers.store.sql import in_pages, read_counter

# More than a briefing holds, as some may turn out to be retired.
_CANDIDATES = 20
_EVERYWHERE = 0


class SignatureIndex:
    """One namespace's signatures, by words and by meaning. Their words never change. It is not safe for threads."""

    def __init__(self, namespace: str, fingerprint: str | None, *, after: int = 0) -> None:
        self._namespace, self._fingerprint = namespace, fingerprint
        self._words, self._vectors = Bm25(), PassageVectors()
        self._ids: list[int] = []
        self._projects, self._project_numbers = array("i"), dict[str, int]()
        self._last_number = after

    def __len__(self) -> int:
        return len(self._ids)

    def catch_up(self, connection: Connection) -> None:
        """Read the signatures that were named since the last time. They are numbered in that order."""
        last = read_counter(connection, self._namespace, PREFIX)
        columns = patterns.c["id", "project", "gist", "conditions", "embedded_by", "vector"]
        for names in in_pages((f"{PREFIX}-{it + 1}" for it in range(self._last_number, last)), size=1000):
            named = select(*columns).where(patterns.c.namespace == self._namespace, patterns.c.name.in_(names))
            vectors = {}
            for row in connection.execute(named).all():
                if row.embedded_by == self._fingerprint and can_read(row.embedded_by, row.gist):
                    vectors[len(self._ids)] = row.vector
                self._ids.append(row.id)
                self._words.add(terms(f"{row.gist} {row.conditions}"))
                numbers = self._project_numbers
                self._projects.append(numbers.setdefault(row.project, len(numbers) + 1) if row.project else _EVERYWHERE)
            if vectors:
                self._vectors.set(list(vectors), as_matrix(list(vectors.values()))[:, None])
        self._last_number = last

    def search(self, text: str, vector: Vector | None, project: str | None) -> list[int]:
        """Return the row ids of the signatures that match a task, the best first, without other projects' own."""
        if not self._ids:
            return []
        projects = np.array(self._projects)
        is_visible = (projects == _EVERYWHERE) | (projects == self._project_numbers.get(project or "")) | (not project)
        asked = set(terms(text))
        shared = self._words.match(asked).shared_terms / max(len(asked), 1)
        cosine = np.zeros(len(self), dtype=np.float32)
        if vector is not None and self._fingerprint and can_read(self._fingerprint, text):
            by_words = top_k(shared, is_visible, _CANDIDATES)
            cosine = standard_cosines(self._fingerprint, self._vectors.cosines(vector, is_visible, also=by_words))
        scores = cosine + shared
        best = top_k(scores, is_visible & ((cosine >= COSINE_FLOOR) | (shared >= HALF_THE_WORDS)), _CANDIDATES)
        return [self._ids[it] for it in sorted(best, key=lambda it: (-scores[it], self._ids[it]))]
